#include "workloads/convolve/arithmetic.hpp"

#include <algorithm>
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

ConvolveAxis as_one_tile(ConvolveAxis axis, int64_t length) {
  axis.length = length;
  axis.tiles = 1;
  axis.step = axis.outputs;
  axis.start = 0;
  axis.rotation = axis.shift;
  return axis;
}

// That needs less padding than overlap-save, because both ends share the same zeros.
int64_t one_tile_length(const ConvolveAxis& axis) {
  return std::max({axis.extent + axis.taps - 1 - axis.shift, axis.outputs + axis.shift, axis.extent,
                   axis.taps});
}

// Overlap-save.
ConvolveAxis as_tiles(ConvolveAxis axis, int64_t length) {
  axis.length = length;
  axis.step = std::min(length - axis.taps + 1, axis.outputs);
  if (axis.step < axis.outputs && axis.step >= 64) axis.step -= axis.step % 8;  // aligned stores
  axis.tiles = divide_up(axis.outputs, axis.step);
  axis.rotation = axis.taps - 1;
  axis.start = axis.shift - axis.rotation;
  return axis;
}

// Proportional to time: memory traffic mostly, and somewhat more for longer and uneven transforms.
int64_t cost(const ConvolveAxis& axis) {
  const auto length = static_cast<uint64_t>(axis.length);
  const auto weight = 16 + std::bit_width(length) + (std::has_single_bit(length) ? 0 : 2);
  return axis.tiles * static_cast<int64_t>(length * weight);
}

// Nothing, if the kernel is too long. A folded line's rows do not end in zeros.
std::optional<ConvolveAxis> cheapest(const ConvolveAxis& axis, int64_t longest,
                                     bool ends_in_zeros) {
  if (axis.periodic != 0 && radices_for(axis.extent)) return as_one_tile(axis, axis.extent);
  std::optional<ConvolveAxis> best;
  const auto consider = [&](const ConvolveAxis& route) {
    if (!best || cost(route) < cost(*best)) best = route;
  };
  for (const int64_t length : padded_lengths) {
    if (length > longest) break;
    if (ends_in_zeros && length >= one_tile_length(axis)) consider(as_one_tile(axis, length));
    if (length >= axis.taps) {
      const ConvolveAxis route = as_tiles(axis, length);
      if (route.tiles == 1 || length >= least_tile) consider(route);
    }
  }
  return best;
}

// cos x + i sin x by Taylor series, for x up to pi / 2, where 17 terms of each leave less than
// 2^-100.
std::array<DoubleDouble, 2> cosine_and_sine(DoubleDouble x) {
  std::array<DoubleDouble, 2> sums{};
  DoubleDouble term{1};
  for (int n = 0; n < 34; ++n) {
    sums[n % 2] = sums[n % 2] + (n % 4 < 2 ? term : -term);
    term = term * x / (n + 1);
  }
  return sums;
}

// Beyond these the sum's loads, or its products, take longer than three passes over memory.
bool is_small(const std::vector<ConvolveAxis>& axes) {
  int64_t taps = 1;
  for (const ConvolveAxis& axis : axes) taps *= axis.taps;
  const int64_t height = axes.size() > 1 ? axes[axes.size() - 2].taps : 1;
  return taps <= 64 && taps / height <= 16;
}

std::optional<Route> in_tiles(Route route) {
  // A real line of one tile has no second tile to share a transform with.
  const auto has_halves = [&](int64_t length) {
    return route.axes.size() == 1 && !route.is_complex && length % 2 == 0 &&
           radices_for(length / 2);
  };
  for (ConvolveAxis& axis : route.axes) {
    if (axis.periodic != 0 && has_halves(axis.extent)) axis = as_one_tile(axis, axis.extent);
    if (axis.length == 0) {
      // A tile in 3-D must fit in memory.
      const int64_t longest = route.axes.size() < 3 ? padded_lengths.back()
                              : axis.taps <= 128    ? 512
                                                    : 1024;
      const auto best =
          cheapest(axis, longest, axis.edge == COMPUTE_EDGE_IGNORE && route.fold == 0);
      if (!best) return std::nullopt;
      axis = *best;
    }
    route.in_halves = axis.tiles == 1 && has_halves(axis.length);
    std::ranges::copy(*radices_for(axis.length / (route.in_halves ? 2 : 1)), axis.radices);
  }
  return route;
}

// A line whose kernel is too long for one transform becomes a grid of rows, and the kernel too.
std::optional<Route> folded(Route route) {
  if (route.axes.size() > 1) return std::nullopt;
  ConvolveAxis across = route.axes[0];
  route.fold = across.taps > (1 << 17) ? 2048 : 512;
  if (across.taps <= 4 * route.fold) return std::nullopt;
  const int64_t rows = divide_up(across.outputs, route.fold);
  const ConvolveAxis down{
      {.extent = rows, .taps = divide_up(across.taps, route.fold), .outputs = rows}};
  across.taps = route.fold;
  across = as_tiles(across, 2 * route.fold);
  across.step = route.fold;
  across.tiles = 1;
  route.axes = {down, across};
  return in_tiles(route);
}

// The least number from `least` on with no prime factor above 5.
int64_t smooth_from(int64_t least) {
  int64_t best = 2 * least;
  for (int64_t fives = 1; fives < best; fives *= 5) {
    for (int64_t odd = fives; odd < best; odd *= 3) {
      best = std::min(best, odd * static_cast<int64_t>(
                                      std::bit_ceil(static_cast<uint64_t>(divide_up(least, odd)))));
    }
  }
  return best;
}

Route as_a_whole(Route route) {
  route.kind = COMPUTE_ROUTE_WHOLE;
  for (ConvolveAxis& axis : route.axes) {
    // Along the last axis, two real cells are one value.
    const int64_t cells = &axis == &route.axes.back() && !route.is_complex ? 2 : 1;
    const auto from = [&](int64_t least) { return cells * smooth_from(divide_up(least, cells)); };
    if (axis.edge == COMPUTE_EDGE_IGNORE) {
      axis = as_one_tile(axis, from(one_tile_length(axis)));
    } else if (axis.periodic != 0 && from(axis.extent) == axis.extent) {
      axis = as_one_tile(axis, axis.extent);
    } else {
      axis = as_tiles(axis, from(axis.outputs + axis.taps - 1));
    }
    int64_t* next = axis.radices;
    int64_t rest = axis.length / cells;
    for (const int64_t radix : {16, 15, 12, 10, 8, 6, 5, 4, 3, 2}) {
      for (; rest % radix == 0; rest /= radix) *next++ = radix;
    }
  }
  return route;
}

// The cells that all passes over memory touch, counting each stage of the whole route as one. It is
// a double only because it can pass 2^63; products of integers round alike on every host.
double traffic(const Route& route) {
  double cells = 1;
  int64_t passes = route.kind == COMPUTE_ROUTE_WHOLE ? 5 : 2 * std::ssize(route.axes) - 1;
  for (const ConvolveAxis& axis : route.axes) {
    cells *= static_cast<double>(axis.tiles * axis.length);
    if (route.kind == COMPUTE_ROUTE_WHOLE)
      passes += 2 * std::ranges::count_if(axis.radices, [](int64_t r) { return r > 0; });
  }
  // A launch takes as long as about a million cells do.
  return (cells + 0x1p20) * static_cast<double>(passes);
}

}  // namespace

compute_convolve_work Route::work() const {
  compute_convolve_work work{.size = sizeof work,
                             .batch = batch,
                             .rank = std::ssize(axes),
                             .route = kind,
                             .fold = fold,
                             .is_complex = is_complex ? 1 : 0,
                             .in_halves = in_halves ? 1 : 0};
  for (size_t n = 0; n < axes.size(); ++n) {
    work.axes[n] = static_cast<const compute_convolve_axis&>(axes[n]);
    work.edges[n] = axes[n].is_edged() ? axes[n].edge : 0;
  }
  return work;
}

Route derive_route(int64_t batch, std::span<const ConvolveAxis> axes, bool is_complex,
                   int32_t method, int32_t mode) {
  Route route{.batch = batch, .is_complex = is_complex};
  for (const ConvolveAxis& axis : axes) {
    if (axis.taps > 1 || (axis.extent > 1 && !route.axes.empty())) {
      route.axes.push_back(axis);
      route.origins.push_back(&axis - axes.data());
    } else {
      route.batch *= axis.extent;
    }
  }
  if (route.axes.empty()) {
    route.axes = {axes.back()};
    route.origins = {axes.size() - 1};
    route.batch /= axes.back().extent;
  }
  if (mode == COMPUTE_MODE_LIBRARY) return route;
  if (method == COMPUTE_METHOD_AUTO ? is_small(route.axes) : method == COMPUTE_METHOD_DIRECT) {
    route.kind = COMPUTE_ROUTE_DIRECT;
    return route;
  }
  Route best = as_a_whole(route);
  for (const std::optional<Route>& other : {folded(route), in_tiles(route)}) {
    if (other && traffic(*other) <= traffic(best)) best = *other;
  }
  return best;
}

std::vector<double> roots_of_unity(int64_t length) {
  // An angle in the first quadrant is the sum of a coarse one and a fine one.
  constexpr int64_t fine_steps = 64;
  std::vector<std::array<DoubleDouble, 2>> coarse;
  std::vector<std::array<DoubleDouble, 2>> fine;
  const auto turned = [&](int64_t steps) {
    return cosine_and_sine(pi * DoubleDouble{static_cast<double>(steps)} /
                           static_cast<double>(2 * length));
  };
  for (int64_t n = 0; n < length; n += fine_steps) coarse.push_back(turned(n));
  for (int64_t n = 0; n < std::min(length, fine_steps); ++n) fine.push_back(turned(n));

  std::vector<double> roots;
  roots.reserve(2 * length);
  for (int64_t n = 0; n < length; ++n) {
    const auto& a = coarse[4 * n % length / fine_steps];
    const auto& b = fine[4 * n % length % fine_steps];
    double re = (a[0] * b[0] + -(a[1] * b[1])).hi;
    double im = (a[0] * b[1] + a[1] * b[0]).hi;
    for (int64_t quadrant = 0; quadrant < 4 * n / length; ++quadrant) {
      std::tie(re, im) = std::pair(0 - im, re);
    }
    roots.insert(roots.end(), {re, 0 - im});
  }
  return roots;
}

}  // namespace libcompute::core
