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
  const Array grid = random_array(COMPUTE_FLOAT32, {59, 47}, 1, 2, 1);
  const View by(COMPUTE_FLOAT32, {47});
  const View points(COMPUTE_FLOAT32, {47, 3});
  const Array kernel = random_array(COMPUTE_FLOAT32, {6, 7}, 1, 2, 2);
  const Buffer in(device, grid.memory());
  // Where the heap does not show them, leaks of these would exhaust the device.
  const int64_t out_bytes = device.info().shares_host_memory != 0
                                ? grid.bytes()
                                : 2 * device.info().memory_bytes / cycles;
  const int64_t growth = growth_over(cycles, [&](int n) {
    const Buffer out(device, out_bytes);
    switch (n % 5) {
      case 0: plan_stencil(call, grid, grid).run({in, out}); break;
      case 1: plan_fill(call, grid, grid).run({in, out}); break;
      case 2: plan_scale(call, grid, by, by, grid).run({in, in, in, out}); break;
      case 3:
        plan_convolve(call, grid, kernel, grid, {.method = ConvolveMethod::fft}).run({in, out});
        break;
      default:
        plan_field(call, points, points, by, View(COMPUTE_COMPLEX64, {47}), {3})
            .run({in, in, in, out});
    }
    device.finish();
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
