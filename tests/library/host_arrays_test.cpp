// How host arrays reach a device. CTest runs this twice: as it is, and with mocks/bus.cpp
// preloaded.
#include <dlfcn.h>
#include <sys/mman.h>

#include <cstring>
#include <numeric>
#include <thread>

#include "mocks/bus.hpp"
#include "support/support.hpp"

using namespace tests;

namespace {

constexpr int64_t mebibyte = 1 << 20;

MockBus* bus() {
  const auto get = reinterpret_cast<MockBus* (*)()>(dlsym(RTLD_DEFAULT, "mock_bus"));
  return get != nullptr ? get() : nullptr;
}

Device new_handle() { return Device(on_device().devices[0].info().name); }

// Whether `bytes` arrive at `offset` and come back, with the bytes around them untouched.
bool survives(const Device& device, int64_t offset, int64_t bytes) {
  std::vector<uint32_t> words(bytes / 4 + 2);
  std::iota(words.begin(), words.end(), static_cast<uint32_t>(bytes));
  const auto sent = std::as_bytes(std::span(words)).subspan(1, bytes);
  const std::vector<std::byte> fence(offset, std::byte{7});
  const Buffer buffer(device, bytes + 2 * offset);
  buffer.write(fence);
  buffer.write(fence, offset + bytes);
  buffer.write(sent, offset);

  std::vector<uint8_t> got(bytes + 2, 9);
  buffer.read(std::span(got).subspan(1, bytes), offset);
  bool right = got.front() == 9 && got.back() == 9 && std::memcmp(&got[1], sent.data(), bytes) == 0;
  // Small reads take the driver's own path, so two errors of position cannot cancel.
  std::vector<std::byte> part(offset);
  for (const int64_t at : {int64_t{0}, offset + bytes}) {
    buffer.read(part, at);
    right = right && part == fence;
  }
  for (int64_t at = 0; at + offset <= bytes; at += 3 * mebibyte) {
    buffer.read(part, offset + at);
    right = right && std::equal(part.begin(), part.end(), &sent[at]);
  }
  return right;
}

// A copy of an array that starts `skew` bytes into a page, and that nothing can write.
class ReadOnly {
 public:
  ReadOnly(const Array& array, int64_t skew) : raw_(array.raw()), bytes_(skew + array.bytes()) {
    raw_.data = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(raw_.data != MAP_FAILED);
    raw_.offset = skew;
    std::memcpy(static_cast<char*>(raw_.data) + skew, array.memory().data(), array.bytes());
    REQUIRE(mprotect(raw_.data, bytes_, PROT_READ) == 0);
  }
  ReadOnly(const ReadOnly&) = delete;
  ReadOnly& operator=(const ReadOnly&) = delete;
  ~ReadOnly() { munmap(raw_.data, bytes_); }

  [[nodiscard]] View view() const { return View(raw_); }

 private:
  compute_array raw_;
  int64_t bytes_;
};

int64_t running_threads() {
  const std::filesystem::directory_iterator tasks("/proc/self/task");
  return std::distance(begin(tasks), end(tasks));
}

}  // namespace

TEST_CASE("transfers of awkward sizes and offsets arrive whole") {
  const Device device = new_handle();
  for (const int64_t bytes :
       {mebibyte, mebibyte + 1, 6 * mebibyte + 5, 16 * mebibyte - 1, 16 * mebibyte,
        24 * mebibyte + 1, 48 * mebibyte, 105 * mebibyte - 3}) {
    CAPTURE(bytes);
    CHECK(survives(device, 4099, bytes));
  }
}

TEST_CASE("threads can share a handle for large transfers") {
  const Device device = new_handle();
  bool other = false;
  std::thread thread([&] { other = survives(device, 5, 57 * mebibyte); });
  CHECK(survives(device, 3, 51 * mebibyte));
  thread.join();
  CHECK(other);
}

TEST_CASE("staging pins once, does without, and outlives an error" *
          doctest::skip(bus() == nullptr)) {
  const Device device = new_handle();
  bus()->pins_left = 4;
  bus()->chunks_left = 100;
  CHECK(survives(device, 1, 17 * mebibyte));
  CHECK(bus()->pins_left == 0);
  CHECK(bus()->chunks_left == 90);
  CHECK(survives(device, 1, 41 * mebibyte));
  CHECK(bus()->chunks_left == 90);

  std::vector<std::byte> data(20 * mebibyte);
  const Buffer buffer(device, std::ssize(data));
  bus()->chunks_left = 1;
  check_error(COMPUTE_DEVICE_ERROR, "between host and device failed", [&] { buffer.write(data); });
  bus()->chunks_left = 1;
  check_error(COMPUTE_DEVICE_ERROR, "between host and device failed", [&] { buffer.read(data); });
  bus()->pins_left = bus()->chunks_left = MockBus::plenty;
  CHECK(survives(device, 1, 18 * mebibyte));
}

TEST_CASE("a large call names the first bad value, and leaves no thread behind") {
  const int64_t count = 5 * mebibyte + 3;
  std::vector<float> values(count, -1.5);
  std::vector<float> over(count, 0x1p-149F);
  const float by = 0x1p-140F;
  const auto run = [&] { return scale(on_device(), values, View::scalar(by), View(over)); };
  CHECK(vector_of<float>(run()) == std::vector<float>(count, -768));
  const int64_t threads = running_threads();
  run();
  // A joined thread stays listed until the kernel has reaped it.
  for (int tries = 0; tries < 1000 && running_threads() > threads; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  CHECK(running_threads() <= threads);

  for (const int64_t at : {count - 1, 3 * mebibyte, 3 * mebibyte - 1, int64_t{0}}) {
    over[at] = at % 2 == 0 ? -0.0F : 0.0F;
    check_refused(fmt::format("over[{}] is", at), run);
  }
  for (const int64_t at : {count - 1, mebibyte + 1, mebibyte - 1}) {
    values[at] = at % 2 == 0 ? -INFINITY : NAN;
    check_refused(fmt::format("blocks[{}] is", at), run);
  }
  std::vector<double> wide(count, std::numeric_limits<double>::max());
  wide[count - 2] = INFINITY;
  check_refused(fmt::format("blocks[{}] is inf", count - 2),
                [&] { scale(on_device(), wide, View::scalar(by)); });
}

TEST_CASE("arrays may be read-only and have any alignment") {
  const Array grid = random_array(COMPUTE_FLOAT32, {160, 128}, 1, 2, 1);
  const Array kernel = random_array(COMPUTE_FLOAT32, {3, 3}, 0, 1, 2);
  const Array by = random_array(COMPUTE_FLOAT32, {128}, 1, 2, 3);
  using Run = std::function<void(const Call&, const View&, const MutableView&)>;
  const std::vector<Run> runs{
      [&](auto& call, auto& in, auto& out) { scale_into(call, in, by, {}, out); },
      [&](auto& call, auto& in, auto& out) { stencil_into(call, in, out); },
      [&](auto& call, auto& in, auto& out) { fill_into(call, in, out); },
      [&](auto& call, auto& in, auto& out) { convolve_into(call, in, kernel, out); }};
  for (size_t n = 0; n < runs.size(); ++n) {
    // One byte off, an array is copied on any device.
    const Array expected(COMPUTE_FLOAT32, grid.shape());
    runs[n](on_device(), ReadOnly(grid, 1).view(), expected);
    // The GPU variants of the first two use aligned vectors where they can.
    for (const char* profile : {"", n < 2 ? "nvidia" : ""}) {
      for (const int64_t skew : {0, 1, 4}) {
        CAPTURE(n);
        CAPTURE(skew);
        alignas(128) std::array<float, 160 * 128 + 8> memory{};
        const auto out = std::span(memory).subspan(skew, grid.count());
        runs[n](on_device(profile), ReadOnly(grid, 4 * skew).view(), {out, grid.shape()});
        CHECK(std::memcmp(out.data(), expected.memory().data(), out.size_bytes()) == 0);
        std::fill(out.begin(), out.end(), 0);
        CHECK(std::count(memory.begin(), memory.end(), 0) == std::ssize(memory));
      }
    }
  }
}

TEST_CASE("inputs may be the same or overlapping memory, and the output one of them") {
  const Array memory = random_array(COMPUTE_FLOAT32, {40002}, 1, 2, 1);
  const auto all = memory.values<float>();
  const auto first = all.first(40000);
  const auto shifted = all.last(40000);
  const Result expected = scale(on_reference(), first, first, View(shifted));
  CHECK(same_bits(scale(on_device(), first, first, View(shifted)), expected));
  scale_into(on_device(), first, first, View(shifted), {first, {40000}});
  CHECK(std::equal(first.begin(), first.end(), expected.values<float>().begin()));
}

TEST_CASE("only the CPU device writes straight into the caller's array, given room before it") {
  constexpr int64_t count = 1 << 16;
  const float by = 2;
  // One allocation, because a heap may put two arrays side by side or far apart.
  for (const int64_t gap : {0, 32}) {
    CAPTURE(gap);
    std::vector<float> memory(2 * count + gap + 1, 3);
    const auto values = std::span(memory).subspan(1, count);
    const auto out = std::span(memory).last(count);
    Call call = on_device();
    const DeviceInfo info = call.devices[0].info();
    const auto run = [&] { scale_into(call, values, View::scalar(by), {}, {out, {count}}); };
    call.progress = [](double done) { return done < 1; };
    check_error(COMPUTE_CANCELLED, "cancelled", run);
    const bool direct = gap > 0 && info.kind == COMPUTE_KIND_CPU && info.shares_host_memory != 0;
    CHECK(std::count(out.begin(), out.end(), direct ? 6 : 3) == count);
    call.progress = nullptr;
    run();
    CHECK(std::count(out.begin(), out.end(), 6) == count);
  }
}

TEST_CASE("the reported scratch memory is what the memory limit must leave") {
  const Array grid = random_array(COMPUTE_FLOAT32, {160, 128}, 1, 2, 1);
  Call call = on_device();
  CHECK(stencil(call, grid).report.scratch_bytes == 0);
  const View with_gaps = View::strided<float>(nullptr, grid.shape(), {1024, 4});
  CHECK(plan_stencil(call, with_gaps, grid).report().scratch_bytes >= grid.bytes());

  const Array kernel = random_array(COMPUTE_FLOAT32, {3, 3}, 0, 1, 2);
  const int64_t scratch = convolve(call, grid, kernel).report.scratch_bytes;
  CHECK(plan_convolve(call, grid, kernel, grid).report().scratch_bytes == scratch);
  call.memory_limit = 2 * grid.bytes() + scratch;
  CHECK(convolve(call, grid, kernel).report.scratch_bytes == scratch);
  --call.memory_limit;
  CHECK(convolve(call, grid, kernel).report.pieces > 1);
  call.memory_limit = scratch - 1;
  check_error(COMPUTE_OUT_OF_MEMORY, "beside its arrays",
              [&] { plan_convolve(call, grid, kernel, grid); });
}
