#include <malloc.h>

#include "support/support.hpp"

using namespace tests;

namespace {

// On the CPU device this includes every OpenCL object and buffer.
int64_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

// The heap's growth over `cycles` calls, after others have filled the caches.
int64_t growth_over(int cycles, const std::function<void(int)>& cycle) {
  for (int n = 0; n < 100; ++n) cycle(n);
  const int64_t before = heap_bytes();
  for (int n = 0; n < cycles; ++n) cycle(n);
  return heap_bytes() - before;
}

// One block leaked by one kind of cycle in five would be at least twice this, per cycle.
constexpr int64_t noise_bytes = 3;

}  // namespace

TEST_CASE("10,000 plans are made, run and released without a leak") {
  constexpr int cycles = 10000;
  const Call call = on_device();
  const Device& device = call.devices[0];
  const std::vector<Seeded>& cases = typical_cases();
  // Where the heap does not show them, leaks of these would exhaust the device.
  const int64_t bytes =
      device.info().shares_host_memory != 0 ? 4096 : 2 * device.info().memory_bytes / cycles;
  const int64_t growth = growth_over(cycles, [&](int n) {
    const Buffer extra(device, bytes);
    extra.write(std::array{1});
    std::ignore = cases[n % cases.size()].run_planned(call);
  });
  CHECK(growth < noise_bytes * cycles);
}

TEST_CASE("nor do device handles, blocking calls and refusals leak") {
  constexpr int cycles = 2000;
  const std::string name = on_device().devices[0].info().name;
  const Array grid = random_array(COMPUTE_FLOAT32, {59, 47}, 1, 2, 1);
  int refusals = 0;
  const int64_t growth = growth_over(cycles, [&](int) {
    const Device device(name);
    stencil({.devices = {device}}, grid);
    try {
      fill({.devices = {device}, .memory_limit = 3 * grid.bytes()}, grid);
    } catch (const Error& error) {
      refusals += error.status() == COMPUTE_OUT_OF_MEMORY ? 1 : 0;
    }
  });
  CHECK(refusals > cycles);
  CHECK(growth < 5 * noise_bytes * cycles);
}

TEST_CASE("10,000 calls of changing shapes keep a bounded amount") {
  constexpr int cycles = 10000;
  const Call call = on_device();
  const std::vector<float> values(20000, 1);
  const auto cycle = [&](int n) {
    const View grid = View(std::span(values).first(size_t{8} * (n + 1)), {8, n + 1});
    if (n % 2 == 0) {
      stencil(call, grid);
    } else {
      evaluate(call, "sum(a * k)", {{"a", grid}, {"k", 1.0 + n}});
    }
  };
  // The last shapes are the first ones again, so the cache then holds as much as before.
  for (int n = 0; n < 2500; ++n) cycle(n);
  const int64_t before = heap_bytes();
  for (int n = 0; n < cycles; ++n) cycle(n % 2500);
  CHECK(heap_bytes() - before < 10 * noise_bytes * cycles);
  const int64_t kept = compute_release_kept_memory();
  CHECK(kept > 0);
  CHECK(kept < 1 << 24);
}
