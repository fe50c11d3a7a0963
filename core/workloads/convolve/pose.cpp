#include "workloads/convolve/pose.hpp"

#include <fmt/ranges.h>

#include <numeric>

namespace libcompute::core {
namespace {

// Kernels index cells along an axis in 32 bits, with room for three periods.
constexpr int64_t max_extent = int64_t{1} << 29;

Shape last_axes(int64_t count, int64_t rank) {
  Shape axes(count);
  std::iota(axes.begin(), axes.end(), rank - count);
  return axes;
}

// In the order in which the options list them.
Shape convolved_axes(const compute_convolve_options& options, const Argument& grid,
                     const Argument& kernel) {
  const int rank = std::max(grid.layout.rank(), kernel.layout.rank());
  if (options.axis_count == 0) {
    const int count = kernel.layout.rank();
    if (count < 1 || count > 3)
      kernel.reject_shape(
          "it must have one, two or three dimensions, unless axes names those to convolve");
    if (grid.layout.rank() < count) {
      grid.reject_shape(fmt::format("it must have at least the kernel's {} dimension{}{}", count,
                                    count > 1 ? "s" : "",
                                    count > 1 ? ", unless axes names those to convolve" : ""));
    }
    return last_axes(count, rank);
  }
  if (options.axis_count < 0 || options.axis_count > 3)
    reject("axes has {} entries; the most is 3", options.axis_count);
  Shape axes;
  for (const int64_t axis : std::span(options.axes, options.axis_count)) {
    if (axis < -rank || axis >= rank)
      reject("axes has {}; the arrays have {} dimensions", axis, rank);
    if (std::ranges::count(axes, (axis + rank) % rank) > 0) reject("axes has axis {} twice", axis);
    axes.push_back((axis + rank) % rank);
  }
  return axes;
}

int32_t edge_of(const compute_convolve_options& options) {
  if (options.edge != COMPUTE_EDGE_IGNORE && options.shape != COMPUTE_SHAPE_SAME)
    reject("edge applies only to the shape same");
  return options.shape == COMPUTE_SHAPE_CIRCULAR ? int32_t{COMPUTE_EDGE_WRAP} : options.edge;
}

// The index of the centre in the kernel as it is convolved with, which a correlation reverses.
int64_t origin_of(const compute_convolve_options& options, size_t n, int64_t taps,
                  const Argument& kernel) {
  if (options.origin_rank == 0) return (taps - 1) / 2;
  if (options.origin[n] < 0 || options.origin[n] >= taps) {
    reject("origin[{}] lies outside {}, which has shape {}", n, kernel.title(),
           shape_text(kernel.layout.shape));
  }
  return options.correlate != 0 ? taps - 1 - options.origin[n] : options.origin[n];
}

ConvolveAxis pose_axis(int32_t shape, int32_t edge, int64_t extent, int64_t taps, int64_t origin) {
  ConvolveAxis axis{{.extent = extent, .taps = taps, .outputs = extent, .shift = origin}, edge};
  axis.periodic = edge == COMPUTE_EDGE_WRAP ? 1 : 0;
  if (shape == COMPUTE_SHAPE_FULL) {
    axis.outputs = extent + taps - 1;
    axis.shift = 0;
  } else if (shape == COMPUTE_SHAPE_VALID) {
    axis.outputs = std::abs(extent - taps) + 1;
    axis.shift = std::min(extent, taps) - 1;
  }
  if (extent == 0 || taps == 0) axis.outputs = 0;
  return axis;
}

void require_one_larger(const ConvolveAxes& axes, const Argument& grid, const Argument& kernel) {
  const auto is_longer = [](const ConvolveAxis& axis) { return axis.taps > axis.extent; };
  const auto is_shorter = [](const ConvolveAxis& axis) { return axis.taps < axis.extent; };
  if (grid.layout.count() > 0 && kernel.layout.count() > 0 &&
      std::ranges::any_of(axes, is_longer) && std::ranges::any_of(axes, is_shorter)) {
    kernel.reject_shape(fmt::format(
        "the shape `valid` needs it no longer than {}, of shape {}, or else no shorter on any axis",
        grid.title(), shape_text(grid.layout.shape)));
  }
}

}  // namespace

Batch Pose::batch() const {
  Batch batch;
  for (const int64_t axis : std::span(order).first(order.size() - rank)) {
    batch.count *= out[axis];
    batch.kernels *= kernel[axis];
    if (grid[axis] == 1) batch.bank *= kernel[axis];
  }
  return batch;
}

Layout Pose::dense(Dtype dtype, const Shape& shape) const {
  const int64_t lacking = std::ssize(order) - std::ssize(shape);
  Shape own;
  for (const int64_t axis : order) {
    if (axis >= lacking) own.push_back(axis - lacking);
  }
  return Layout::ordered(dtype, shape, own);
}

Layout Pose::aligned(const Layout& given) const {
  Layout layout{given.dtype, kernel, Shape(kernel.size())};
  for (size_t n = 0; n < kernel_axes.size(); ++n) layout.strides[kernel_axes[n]] = given.strides[n];
  return layout;
}

Pose pose_of(const compute_convolve_options& options, const Argument& grid,
             const Argument& kernel) {
  const Shape listed = convolved_axes(options, grid, kernel);
  const int rank = std::max(grid.layout.rank(), kernel.layout.rank());
  Pose pose{.rank = std::ssize(listed), .grid = grid.layout.shape, .kernel = Shape(rank, 1)};
  pose.grid.insert(pose.grid.begin(), rank - grid.layout.rank(), 1);
  const bool has_only_those = kernel.layout.rank() == pose.rank && pose.rank < rank;
  pose.kernel_axes = has_only_those ? listed : last_axes(kernel.layout.rank(), rank);
  std::ranges::sort(pose.kernel_axes);
  for (size_t n = 0; n < pose.kernel_axes.size(); ++n)
    pose.kernel[pose.kernel_axes[n]] = kernel.layout.shape[n];
  if (options.origin_rank != 0) {
    if (options.shape != COMPUTE_SHAPE_SAME && options.shape != COMPUTE_SHAPE_CIRCULAR)
      reject("origin applies only to the shapes same and circular");
    if (options.origin_rank != pose.rank) {
      reject("origin has {} indices; the kernel has {} dimensions{}", options.origin_rank,
             pose.rank, options.axis_count > 0 ? " that are convolved" : "");
    }
  }

  const auto place_of = [&](int64_t axis) {
    if (std::ranges::count(listed, axis) > 0) return 3;
    return pose.kernel[axis] == 1 ? 2 : pose.grid[axis] == 1 ? 1 : 0;
  };
  pose.order = last_axes(rank, rank);
  std::ranges::stable_sort(pose.order, {}, place_of);
  pose.out = pose.grid;
  for (const int64_t axis : pose.order) {
    if (place_of(axis) == 1) pose.out[axis] = pose.kernel[axis];
    if (place_of(axis) != 0 || pose.kernel[axis] == pose.grid[axis]) continue;
    kernel.reject_shape(fmt::format(
        "axis {} is not convolved, so there it must have length 1, or {} as in {}, of shape {}",
        axis, pose.grid[axis], grid.title(), shape_text(grid.layout.shape)));
  }
  const int32_t edge = edge_of(options);
  for (size_t n = 0; n < 3; ++n) {
    const int64_t axis = pose.axis_of(n);
    pose.axes[n] = pose_axis(options.shape, edge, 1, 1, 0);
    if (axis < 0) continue;
    const int64_t extent = pose.grid[axis];
    const int64_t taps = pose.kernel[axis];
    if (std::max(extent, taps) > max_extent)
      (extent > taps ? grid : kernel).reject_shape("a convolved axis can have 2^29 cells at most");
    const size_t place = std::ranges::find(listed, axis) - listed.begin();
    pose.axes[n] =
        pose_axis(options.shape, edge, extent, taps, origin_of(options, place, taps, kernel));
    pose.out[axis] = pose.axes[n].outputs;
  }
  if (options.shape == COMPUTE_SHAPE_VALID) require_one_larger(pose.axes, grid, kernel);
  return pose;
}

}  // namespace libcompute::core
