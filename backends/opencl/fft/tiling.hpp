// Where a convolution's tiles lie in its grid, its kernel and its output, for tiles.cl.
#pragma once

#include "opencl/work.hpp"

namespace libcompute::opencl {

// The defaults are an axis of one cell.
struct Axis {
  int64_t extent = 1;
  int64_t period = 0;
  int64_t start = 0;
  int64_t step = 1;
  int64_t tiles = 1;
};

struct Tiling {
  Axis deep, down, across;
  int64_t offset = 0;
  int64_t grid_pitch = 0;
  int64_t plane_pitch = 0;
  int64_t row_pitch = 0;
  int64_t fold = 0;
};

// Deep, down and across. Their `roots` last only while planning.
inline std::array<compute_convolve_axis, 3> three_axes(const compute_convolve_work& work) {
  std::array<compute_convolve_axis, 3> axes{};
  axes.fill({.extent = 1, .taps = 1, .outputs = 1, .tiles = 1, .step = 1, .length = 1});
  std::copy_n(work.axes, work.rank, axes.end() - work.rank);
  return axes;
}

template <class AxisOf>
Tiling tiling_by(const compute_convolve_work& work, int64_t offset, int64_t fold,
                 const AxisOf& axis_of) {
  const auto axes = three_axes(work);
  Tiling tiling{axis_of(axes[0]),
                axis_of(axes[1]),
                axis_of(axes[2]),
                offset,
                axis_of(axes[2]).extent,
                0,
                0,
                fold};
  if (fold != 0) return tiling;
  tiling.row_pitch = tiling.across.extent;
  tiling.plane_pitch = tiling.down.extent * tiling.row_pitch;
  tiling.grid_pitch = tiling.deep.extent * tiling.plane_pitch;
  return tiling;
}

inline Tiling input_tiling(const compute_convolve_work& work, int64_t offset, int64_t fold) {
  return tiling_by(work, offset, fold, [](const compute_convolve_axis& axis) {
    if (axis.periodic == 0) return Axis{axis.extent, 0, axis.start, axis.step, axis.tiles};
    return Axis{axis.extent, axis.extent, (axis.start % axis.extent + axis.extent) % axis.extent,
                axis.step, axis.tiles};
  });
}

inline Tiling output_tiling(const compute_convolve_work& work, int64_t offset, int64_t fold) {
  return tiling_by(work, offset, fold, [](const compute_convolve_axis& axis) {
    return Axis{axis.outputs, 0, 0, axis.step, axis.tiles};
  });
}

// The kernel, rotated, is a periodic tile whose period is longer than its data.
inline Tiling kernel_tiling(const compute_convolve_work& work) {
  return tiling_by(work, 0, 0, [](const compute_convolve_axis& axis) {
    return Axis{axis.taps, axis.length, axis.rotation};
  });
}

// In the grid's precision.
inline Memory upload_reals(Planner& planner, std::span<const double> values) {
  if (is_double(planner.operand(0).dtype))
    return planner.upload(values.data(), 8 * std::ssize(values));
  const std::vector<float> narrow(values.begin(), values.end());
  return planner.upload(narrow.data(), 4 * std::ssize(narrow));
}

inline Memory upload_kernel(Planner& planner, const compute_convolve_work& work) {
  return planner.upload(work.kernel,
                        kernel_tiling(work).grid_pitch * element_bytes(planner.operand(0).dtype));
}

}  // namespace libcompute::opencl
