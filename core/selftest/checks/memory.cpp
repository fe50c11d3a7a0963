// The two lowest layers: the driver starts and compiles, and memory keeps what it is given.
#include <chrono>

#include "kernel_sources.hpp"
#include "selftest/check.hpp"

namespace libcompute::core {
namespace {

constexpr int64_t mebibyte = 1 << 20;
constexpr int64_t gibibyte = 1 << 30;

// As in probe_memory.cl.
uint32_t pattern(uint64_t index, uint32_t seed) {
  const uint32_t mixed = (static_cast<uint32_t>(index) ^ seed) * 0x9e3779b1U;
  return (mixed ^ (mixed >> 15)) + static_cast<uint32_t>(index >> 29) * 0x85ebca6bU;
}

Array pattern_words(int64_t first, int64_t count, uint32_t seed) {
  Array words(Layout::dense(COMPUTE_UINT32, {count}));
  const auto values = words.values<uint32_t>();
  for (int64_t i = 0; i < count; ++i) values[i] = pattern(first + i, seed);
  return words;
}

void require_pattern(Buffer& buffer, int64_t first, int64_t count, uint32_t seed) {
  const Array expected = pattern_words(first, count, seed);
  const Array got(expected.layout());
  buffer.read(4 * first, got.data(), 4 * count);
  require_agreement(got, expected, {}, fmt::format("In the words from byte {:#x} on", 4 * first));
}

Finding first_kernel(const Subject& subject) {
  const Array expected = pattern_words(0, 64, 0);
  require_agreement(
      run_probe(subject, {"probe_memory", "first_words", "", 64, 1}, {}, expected.layout()),
      expected, {}, "From the simplest kernel");
  return {fmt::format("{} {} builds and runs a kernel", subject.device->info().platform,
                      subject.device->info().driver)};
}

Finding transfer(const Subject& subject) {
  constexpr int64_t count = 4 * mebibyte + 1;
  Buffer first(subject.device, 4 * count);
  Buffer second(subject.device, 4 * count);
  for (const uint32_t seed : {0U, ~0U}) {
    first.write(0, pattern_words(0, count, seed).data(), 4 * count);
    require_pattern(first, 0, count, seed);
    first.copy_to(0, second, 0, 4 * count);
    require_pattern(second, 0, count, seed);
  }
  return {"16 MiB written, copied and read back"};
}

// Kernels write a buffer and then check it, in launches short enough for a watchdog.
class Sweep {
 public:
  Sweep(const Subject& subject, int64_t bytes)
      : device_(subject.device),
        write_(device_, kernel_source("probe_memory"), "write_words"),
        verify_(device_, kernel_source("probe_memory"), "find_wrong_word"),
        buffer_(device_, checked(bytes)),
        wrong_(device_, 4) {}

  void pass(uint32_t seed) {
    const int64_t words = buffer_.bytes() / 4;
    for (int64_t first = 0; first < words; first += piece) launch(write_, first, seed);
    for (int64_t first = 0; first < words; first += piece) {
      const uint32_t wrong = launch(verify_, first, seed);
      if (wrong == UINT32_MAX) continue;
      require_pattern(buffer_, first + wrong, 1, seed);
      throw Fault("wrong-values",
                  fmt::format("A kernel misread the word at byte {:#x}", 4 * (first + wrong)));
    }
    // The host looks too, since two kernels can share a fault. Addresses wrap at powers of two.
    for (int64_t middle = 256; middle < words; middle *= 2)
      require_pattern(buffer_, middle - 256, 512, seed);
    require_pattern(buffer_, words - 256, 256, seed);
  }

 private:
  static constexpr int64_t piece = int64_t{1} << 26;

  [[nodiscard]] int64_t checked(int64_t bytes) const {
    const compute_device_info& info = device_->info();
    if (bytes > std::min(info.max_buffer_bytes, info.memory_bytes / 4 * 3)) {
      fail(COMPUTE_UNSUPPORTED, "the device has no room for a buffer of {} MiB", bytes / mebibyte);
    }
    return bytes;
  }

  // The first word, counted from `first`, that the kernel found wrong.
  uint32_t launch(SourceKernel& kernel, int64_t first, uint32_t seed) {
    uint32_t wrong = UINT32_MAX;
    wrong_.write(0, &wrong, sizeof wrong);
    kernel.launch(
        {std::min(piece, buffer_.bytes() / 4 - first)},
        {device_->info().max_group_size >= 256 ? 256 : 1},
        {{&buffer_}, {nullptr, &first, sizeof first}, {nullptr, &seed, sizeof seed}, {&wrong_}});
    wrong_.read(0, &wrong, sizeof wrong);
    return wrong;
  }

  std::shared_ptr<Device> device_;
  SourceKernel write_;
  SourceKernel verify_;
  Buffer buffer_;
  Buffer wrong_;
};

Finding addresses(const Subject& subject, int64_t bytes) {
  if (subject.device->info().kind == COMPUTE_KIND_SIMULATOR) {
    if (bytes > gibibyte) fail(COMPUTE_UNSUPPORTED, "this is too large for a simulator");
    bytes = mebibyte;
  }
  Sweep sweep(subject, bytes);
  for (const uint32_t seed : {0U, ~0U}) sweep.pass(seed);
  return {fmt::format("{} MiB hold two address-dependent patterns", bytes / mebibyte)};
}

Finding sustained(const Subject& subject) {
  const compute_device_info& info = subject.device->info();
  const int64_t room =
      std::min({gibibyte, info.max_buffer_bytes, info.memory_bytes / 4}) / mebibyte;
  const int64_t bytes = (info.kind == COMPUTE_KIND_SIMULATOR ? 1 : room) * mebibyte;
  Sweep sweep(subject, bytes);
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> elapsed{};
  uint32_t passes = 0;
  for (; elapsed.count() < 10; elapsed = std::chrono::steady_clock::now() - start) {
    sweep.pass(pattern(++passes, 1));
  }
  return {fmt::format("{} MiB written and verified in {:.0f} s", passes * bytes / mebibyte,
                      elapsed.count())};
}

}  // namespace

std::vector<Check> driver_checks() { return {{"driver/first-kernel", first_kernel}}; }

std::vector<Check> memory_checks() {
  const auto over = [](int64_t bytes) {
    return [=](const Subject& subject) { return addresses(subject, bytes + 64 * mebibyte); };
  };
  return {{"memory/transfer", transfer},
          {"memory/addresses", over(0)},
          {"memory/across-2GiB", over(2 * gibibyte), false, true},
          {"memory/across-4GiB", over(4 * gibibyte), false, true},
          {"memory/sustained", sustained, false, true}};
}

}  // namespace libcompute::core
