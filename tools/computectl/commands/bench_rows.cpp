#include "commands/bench_rows.hpp"

#include <fmt/core.h>

#include <random>

#include "commands/terrain.hpp"

namespace computectl {
namespace {

using namespace libcompute;

template <class Real>
Array random_array(compute_dtype dtype, const Shape& shape, double low, double high, unsigned seed,
                   Order order = Order::c) {
  // A 64-bit congruential generator (Knuth's constants), because gigabytes are needed quickly.
  std::linear_congruential_engine<uint64_t, 6364136223846793005U, 1442695040888963407U, 0> bits(
      seed);
  Array array(dtype, shape, order);
  const std::span<std::byte> memory = array.memory();
  for (Real& value :
       std::span(reinterpret_cast<Real*>(memory.data()), memory.size() / sizeof(Real))) {
    value = static_cast<Real>(low + (high - low) * 0x1p-53 * static_cast<double>(bits() >> 11));
  }
  return array;
}

Array floats(const Shape& shape, double low, double high, unsigned seed, Order order = Order::c) {
  return random_array<float>(COMPUTE_FLOAT32, shape, low, high, seed, order);
}

BenchWork copy_work(bool reduced) {
  const Array data = floats({int64_t{1} << (reduced ? 24 : 28)}, -1, 1, 1);
  return {fmt::format("{} MiB, device to device", data.bytes() >> 20), {data}, data, nullptr, true};
}

template <class Real>
BenchWork field_work(bool reduced) {
  using Complex = std::complex<Real>;
  const int targets_log2 = reduced ? 14 : 20;
  const int sources_log2 = reduced ? 12 : 14;
  const Array targets = random_array<Real>(dtype_of<Real>(), {1 << targets_log2, 3}, -500, 500, 1);
  for (int64_t i = 2; i < targets.count(); i += 3) targets.values<Real>()[i] += 10000;
  const Array sources = random_array<Real>(dtype_of<Real>(), {1 << sources_log2, 3}, -5, 5, 2);
  const Array weights = random_array<Real>(dtype_of<Complex>(), {1 << sources_log2}, -1, 1, 3);
  const View out(dtype_of<Complex>(), {1 << targets_log2});
  const auto error = [=](const Array& field) {
    constexpr int64_t sample = 256;
    const Result exact = libcompute::field(
        {.devices = {Device("reference")}, .precision = Precision::float64},
        View(targets.values<Real>().first(3 * sample), {sample, 3}), sources, weights, {1});
    double errors = 0;
    double squares = 0;
    for (int64_t i = 0; i < sample; ++i) {
      const std::complex<double> expected = exact.values<std::complex<double>>()[i];
      errors += std::norm(std::complex<double>(field.values<Complex>()[i]) - expected);
      squares += std::norm(expected);
    }
    return std::sqrt(errors / squares);
  };
  return {fmt::format("2^{} targets, 2^{} sources, 1e4/k away", targets_log2, sources_log2),
          {targets, sources, weights},
          out,
          [=](const Call& call) { return plan_field(call, targets, sources, weights, out, {1}); },
          false,
          error};
}

// A `size` of 0 is the 8 neighbours.
BenchWork stencil_work(bool reduced, int64_t size) {
  const int64_t side = reduced ? 4096 : 16384;
  const Array grid = floats({side, side}, 0, 3000, 1);
  return {fmt::format("{}, {}^2", size == 0 ? "8 neighbours" : fmt::format("{0}x{0}", size), side),
          {grid},
          grid,
          [=](const Call& call) {
            return plan_stencil(call, grid, grid, {.window = {size, size}});
          },
          true};
}

BenchRow stencil_row(int64_t size) {
  return {size == 0 ? "stencil" : fmt::format("stencil-{}", size), false, false,
          [=](bool reduced) { return stencil_work(reduced, size); }};
}

BenchRow fill_row(const std::string& name, const char* terrain, Array (*make)(int64_t),
                  int64_t full_side) {
  return {name, false, false, [=](bool reduced) {
            const int64_t side = reduced ? std::min<int64_t>(full_side, 8192) : full_side;
            const Array grid = make(side);
            return BenchWork{
                fmt::format("{}, {}^2", terrain, side), {grid}, grid, [=](const Call& call) {
                  return plan_fill(call, grid, grid);
                }};
          }};
}

BenchWork scale_work(bool reduced) {
  const int batch_log2 = reduced ? 20 : 24;
  const Array blocks = floats({4, 4, 1 << batch_log2}, -1, 1, 1, Order::fortran);
  const Array by = floats({1 << batch_log2}, 1e7, 1e9, 2);
  const Array over = floats({1 << batch_log2}, 0.5, 8, 3);
  return {fmt::format("4x4x2^{}", batch_log2),
          {blocks, by, over},
          blocks,
          [=](const Call& call) { return plan_scale(call, blocks, by, over, blocks); },
          true};
}

BenchWork convolve_work(ConvolveShape shape, const Shape& cells, const Shape& taps) {
  const Array grid = floats(cells, -1, 1, 1);
  const Array kernel = floats(taps, -1, 1, 2);
  return {fmt::format("{}, {}x{} with {}x{}", shape == ConvolveShape::same ? "same" : "circular",
                      cells[0], cells[1], taps[0], taps[1]),
          {grid},
          grid,
          [=](const Call& call) { return plan_convolve(call, grid, kernel, grid, {shape}); }};
}

BenchRow circular_row(int64_t side) {
  return {fmt::format("convolve-{}", side), true, false, [=](bool /*reduced*/) {
            return convolve_work(ConvolveShape::circular, {side, side}, {side, side});
          }};
}

}  // namespace

std::vector<BenchRow> bench_rows() {
  return {{"copy", true, false, copy_work},
          {"field", false, false, field_work<float>},
          {"field-double", false, true, field_work<double>},
          stencil_row(0),
          stencil_row(31),
          stencil_row(255),
          fill_row("fill-4096", "fractal terrain", fractal_terrain, 4096),
          fill_row("fill-16384", "fractal terrain", fractal_terrain, 16384),
          fill_row("fill-spiral", "one winding channel", spiral_terrain, 4096),
          {"scale", true, false, scale_work},
          circular_row(1024),
          circular_row(4096),
          {"convolve-same", true, false, [](bool /*reduced*/) {
             return convolve_work(ConvolveShape::same, {4000, 3000}, {129, 129});
           }}};
}

}  // namespace computectl
