#include "convolve/arithmetic.hpp"

#include <array>
#include <bit>
#include <optional>
#include <tuple>

#include "base/double_double.hpp"
#include "base/support.hpp"

namespace libcompute::core {
namespace {

using Radices = std::array<int64_t, 3>;

constexpr std::array<int64_t, 8> radices{16, 15, 12, 10, 8, 6, 5, 4};

// Lengths to pad to. Each costs a compile, so there are few. The longest fits, in double
// precision, in the 32 KiB of local memory that OpenCL guarantees.
constexpr std::array<int64_t, 17> padded_lengths{16,  32,   64,   128,  256,  320,  384,  512, 640,
                                                 768, 1024, 1280, 1536, 2048, 2560, 3072, 4096};
// The rows of shorter tiles are too short to be read efficiently.
constexpr int64_t least_tile = 256;

// The fewest stages, then the most even radices, largest first.
std::optional<Radices> radices_for(int64_t length) {
  if (length % 2 != 0) return std::nullopt;
  std::optional<Radices> best;
  const auto merit = [](const Radices& r) { return std::tuple(r[1] == 1, r[2], -r[0]); };
  const auto consider = [&](const Radices& r) {
    if (r[0] * r[1] * r[2] == length && (!best || merit(r) > merit(*best))) best = r;
  };
  for (const int64_t first : radices) {
    for (const int64_t last : radices) {
      if (last > first) continue;
      consider({first, 1, last});
      for (const int64_t middle : radices) {
        if (middle <= first && middle >= last) consider({first, middle, last});
      }
    }
  }
  return best;
}

compute_convolve_axis as_one_tile(compute_convolve_axis axis, int64_t length) {
  axis.length = length;
  axis.pieces = axis.tiles = 1;
  axis.piece_taps = axis.taps;
  axis.step = axis.outputs;
  axis.start = 0;
  axis.rotation = axis.shift;
  return axis;
}

// Overlap-save.
compute_convolve_axis as_tiles(compute_convolve_axis axis, int64_t length, int64_t pieces) {
  axis.length = length;
  axis.piece_taps = divide_up(axis.taps, pieces);
  axis.pieces = divide_up(axis.taps, axis.piece_taps);
  axis.step = std::min(length - axis.piece_taps + 1, axis.outputs);
  if (axis.step < axis.outputs && axis.step >= 64) axis.step -= axis.step % 8;  // aligned stores
  axis.tiles = divide_up(axis.outputs, axis.step);
  axis.rotation = axis.piece_taps - 1;
  axis.start = axis.shift - axis.rotation;
  return axis;
}

// Proportional to time: memory traffic mostly, and somewhat more for longer and uneven transforms.
// It is a double only because it can pass 2^63; products of integers round alike on every host.
double cost(const compute_convolve_axis& axis) {
  const auto length = static_cast<uint64_t>(axis.length);
  const auto weight = 16 + std::bit_width(length) + (std::has_single_bit(length) ? 0 : 2);
  return static_cast<double>(axis.pieces * axis.tiles) * static_cast<double>(length * weight);
}

compute_convolve_axis cheapest(const compute_convolve_axis& axis) {
  if (axis.periodic != 0 && radices_for(axis.extent)) return as_one_tile(axis, axis.extent);
  // One tile needs less padding than overlap-save, because both ends share the same zeros.
  const int64_t one_tile = std::max({axis.extent + axis.taps - 1 - axis.shift,
                                     axis.outputs + axis.shift, axis.extent, axis.taps});
  std::optional<compute_convolve_axis> best;
  const auto consider = [&](const compute_convolve_axis& route) {
    if (!best || cost(route) < cost(*best)) best = route;
  };
  for (const int64_t length : padded_lengths) {
    if (axis.periodic == 0 && length >= one_tile) consider(as_one_tile(axis, length));
    if (length >= axis.taps) {
      const compute_convolve_axis route = as_tiles(axis, length, 1);
      if (route.tiles == 1 || length >= least_tile) consider(route);
    }
  }
  const int64_t longest = padded_lengths.back();
  if (axis.taps > longest / 2) consider(as_tiles(axis, longest, divide_up(axis.taps, longest / 2)));
  return *best;
}

// cos x + i sin x by Taylor series, for x up to pi / 2, where 17 terms of each leave less than
// 2^-100.
std::array<double, 2> cosine_and_sine(DoubleDouble x) {
  std::array<DoubleDouble, 2> sums{};
  DoubleDouble term{1};
  for (int n = 0; n < 34; ++n) {
    sums[n % 2] = sums[n % 2] + (n % 4 < 2 ? term : -term);
    term = term * x / (n + 1);
  }
  return {sums[0].hi, sums[1].hi};
}

}  // namespace

void derive_arithmetic(compute_convolve_axis& axis) {
  axis = cheapest(axis);
  const Radices chosen = *radices_for(axis.length);
  std::copy(chosen.begin(), chosen.end(), axis.radices);
}

std::vector<double> roots_of_unity(int64_t length) {
  std::vector<double> roots;
  for (int64_t n = 0; n < length; ++n) {
    const auto rest = static_cast<double>(4 * n % length);
    auto [re, im] = cosine_and_sine(pi * DoubleDouble{rest} / static_cast<double>(2 * length));
    for (int64_t quadrant = 0; quadrant < 4 * n / length; ++quadrant) {
      std::tie(re, im) = std::pair(0 - im, re);
    }
    roots.insert(roots.end(), {re, 0 - im});
  }
  return roots;
}

}  // namespace libcompute::core
