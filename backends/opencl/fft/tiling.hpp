// Where a convolution's tiles lie in its grid, its kernel and its output, for tiles.cl.
#pragma once

#include <bit>

#include "base/edges.hpp"
#include "opencl/work.hpp"

namespace libcompute::opencl {

// The defaults change no index.
struct Edge {
  uint32_t period = 0;
  int32_t turn = INT32_MAX;
  int32_t least = INT32_MIN;
  int32_t most = INT32_MAX;
};

// The defaults are an axis of one cell.
struct Axis {
  int64_t extent = 1;
  int64_t start = 0;
  int64_t step = 1;
  int64_t tiles = 1;
  Edge edge;
};

struct Tiling {
  Axis deep, down, across;
  int64_t offset = 0;
  int64_t grid_pitch = 0;
  int64_t plane_pitch = 0;
  int64_t row_pitch = 0;
  int64_t fold = 0;
  int64_t run = 1;
  int64_t bank = 1;
  std::array<uint64_t, 2> fill{};
};

// An axis with its edge rule.
struct EdgedAxis : compute_convolve_axis {
  int64_t rule = COMPUTE_EDGE_IGNORE;

  [[nodiscard]] Edge edge() const {
    Edge found{static_cast<uint32_t>(period_of(extent, rule))};
    if (rule == COMPUTE_EDGE_REFLECT || rule == COMPUTE_EDGE_MIRROR)
      found.turn = static_cast<int32_t>(found.period) - (rule == COMPUTE_EDGE_REFLECT ? 1 : 0);
    if (rule == COMPUTE_EDGE_NEAREST) found = {0, INT32_MAX, 0, static_cast<int32_t>(extent - 1)};
    return found;
  }
};

// Deep, down and across. Their `roots` last only while planning.
inline std::array<EdgedAxis, 3> three_axes(const compute_convolve_work& work) {
  std::array<EdgedAxis, 3> axes{};
  axes.fill({{.extent = 1, .taps = 1, .outputs = 1, .tiles = 1, .step = 1, .length = 1}});
  for (int64_t n = 0; n < work.rank; ++n) {
    axes[3 - work.rank + n] = {
        work.axes[n], work.axes[n].periodic != 0 ? int64_t{COMPUTE_EDGE_WRAP} : work.edges[n]};
  }
  return axes;
}

// Whether the kernels need the code of EDGED.
inline bool is_edged(const compute_convolve_work& work) {
  return std::ranges::max(work.edges) != 0;
}

inline int64_t kernels_of(const compute_convolve_work& work) {
  return std::max<int64_t>(work.kernels, 1);
}

// How many in a row share a kernel, where each output of the batch has `each`. 0 if all do.
inline int64_t per_kernel(const compute_convolve_work& work, int64_t each) {
  return work.kernels > 1 ? work.batch / work.kernels * each : 0;
}

template <class AxisOf>
Tiling tiling_by(const compute_convolve_work& work, int64_t offset, int64_t fold,
                 const AxisOf& axis_of) {
  const auto axes = three_axes(work);
  Tiling tiling{axis_of(axes[0]), axis_of(axes[1]), axis_of(axes[2]), offset};
  tiling.grid_pitch = tiling.across.extent;
  tiling.fold = fold;
  if (fold != 0) return tiling;
  tiling.row_pitch = tiling.across.extent;
  tiling.plane_pitch = tiling.down.extent * tiling.row_pitch;
  tiling.grid_pitch = tiling.deep.extent * tiling.plane_pitch;
  return tiling;
}

inline Tiling input_tiling(const Planner& planner, const compute_convolve_work& work,
                           int64_t fold) {
  Tiling tiling = tiling_by(work, planner.offset(0), fold, [](const EdgedAxis& axis) {
    const int64_t period = axis.edge().period;
    return Axis{axis.extent, period == 0 ? axis.start : (axis.start % period + period) % period,
                axis.step, axis.tiles, axis.edge()};
  });
  tiling.run = work.batch / kernels_of(work);
  tiling.bank = work.bank;
  std::ranges::transform(work.edge_value, tiling.fill.begin(), [&](double part) {
    return is_double(planner.operand(0).dtype) ? std::bit_cast<uint64_t>(part)
                                               : std::bit_cast<uint32_t>(static_cast<float>(part));
  });
  return tiling;
}

inline Tiling output_tiling(const Planner& planner, const compute_convolve_work& work,
                            int64_t fold) {
  return tiling_by(work, planner.offset(1), fold, [](const EdgedAxis& axis) {
    return Axis{axis.outputs, 0, axis.step, axis.tiles};
  });
}

// A kernel, rotated, is a periodic tile whose period is longer than its data.
inline Tiling kernel_tiling(const compute_convolve_work& work) {
  return tiling_by(work, 0, 0, [](const EdgedAxis& axis) {
    return Axis{axis.taps, axis.rotation, 1, 1, {static_cast<uint32_t>(axis.length)}};
  });
}

// In the grid's precision.
inline Memory upload_reals(Planner& planner, std::span<const double> values) {
  if (is_double(planner.operand(0).dtype))
    return planner.upload(values.data(), 8 * std::ssize(values));
  const std::vector<float> narrow(values.begin(), values.end());
  return planner.upload(narrow.data(), 4 * std::ssize(narrow));
}

}  // namespace libcompute::opencl
