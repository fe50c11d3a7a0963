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

// Lengths to pad to. From 64 on, each is at most a fifth longer than the one before. The longest
// fits, in double precision, in the 32 KiB of local memory that OpenCL guarantees.
constexpr auto padded_lengths = std::to_array<int64_t>(
    {16,  32,   48,   64,   72,   80,   96,   100,  120,  128,  144,  160, 192,
     216, 240,  256,  288,  320,  360,  384,  432,  480,  512,  576,  640, 768,
     864, 1024, 1152, 1280, 1536, 1728, 2048, 2304, 2560, 3072, 3600, 4096});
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

// Only where the grid `has_ends`, with zeros beyond both, can one tile's ends share their padding.
compute_convolve_axis cheapest(const compute_convolve_axis& axis, int64_t longest, bool has_ends) {
  if (axis.periodic != 0 && radices_for(axis.extent)) return as_one_tile(axis, axis.extent);
  const int64_t one_tile = std::max({axis.extent + axis.taps - 1 - axis.shift,
                                     axis.outputs + axis.shift, axis.extent, axis.taps});
  std::optional<compute_convolve_axis> best;
  const auto consider = [&](const compute_convolve_axis& route) {
    if (!best || cost(route) < cost(*best)) best = route;
  };
  for (const int64_t length : padded_lengths) {
    if (length > longest) break;
    if (has_ends && axis.periodic == 0 && length >= one_tile) consider(as_one_tile(axis, length));
    if (length >= axis.taps) {
      const compute_convolve_axis route = as_tiles(axis, length, 1);
      if (route.tiles == 1 || length >= least_tile) consider(route);
    }
  }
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

// Beyond these the sum's loads, or its products, take longer than three passes over memory.
bool is_small(const std::vector<compute_convolve_axis>& axes) {
  int64_t taps = 1;
  for (const compute_convolve_axis& axis : axes) taps *= axis.taps;
  const int64_t height = axes.size() > 1 ? axes[axes.size() - 2].taps : 1;
  return taps <= 64 && taps / height <= 16;
}

// A line whose kernel is too long for one transform becomes a grid of rows, and the kernel too.
// That doubles the cells, where a kernel in pieces would make the time quadratic.
void fold_line(Route& route) {
  compute_convolve_axis across = route.axes[0];
  route.fold = across.taps > (1 << 17) ? 2048 : 512;
  const int64_t rows = divide_up(across.outputs, route.fold);
  const compute_convolve_axis down{
      .extent = rows, .taps = divide_up(across.taps, route.fold), .outputs = rows};
  across.taps = across.piece_taps = across.step = route.fold;
  across.pieces = across.tiles = 1;
  across.rotation = route.fold - 1;
  across.start = across.shift - across.rotation;
  across.length = 2 * route.fold;
  route.axes = {cheapest(down, padded_lengths.back(), false), across};
}

void choose_transforms(Route& route) {
  const compute_convolve_axis line = route.axes[0];
  for (compute_convolve_axis& axis : route.axes) {
    // A tile in 3-D must fit in memory.
    const int64_t longest = route.axes.size() < 3 ? padded_lengths.back()
                            : axis.taps <= 128    ? 512
                                                  : 1024;
    axis = cheapest(axis, longest, true);
  }
  if (route.axes.size() == 1 && route.axes[0].pieces > 1) {
    route.axes = {line};
    fold_line(route);
  }
  for (compute_convolve_axis& axis : route.axes) {
    const Radices chosen = *radices_for(axis.length);
    std::copy(chosen.begin(), chosen.end(), axis.radices);
  }
}

}  // namespace

Route derive_route(int64_t batch, std::span<const compute_convolve_axis> axes, int32_t method,
                   int32_t mode) {
  Route route{batch};
  for (const compute_convolve_axis& axis : axes) {
    if (axis.taps > 1 || (axis.extent > 1 && !route.axes.empty())) {
      route.axes.push_back(axis);
    } else {
      route.batch *= axis.extent;
    }
  }
  if (route.axes.empty()) {
    route.axes = {axes.back()};
    route.batch /= axes.back().extent;
  }
  if (mode == COMPUTE_MODE_LIBRARY) return route;
  route.direct =
      method == COMPUTE_METHOD_AUTO ? is_small(route.axes) : method == COMPUTE_METHOD_DIRECT;
  if (!route.direct) choose_transforms(route);
  return route;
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
