// From a convolution's shapes and options to its axes and its batch.
#pragma once

#include "job/job.hpp"
#include "workloads/convolve/window.hpp"

namespace libcompute::core {

// The outputs are [kernels / bank][bank][count / kernels], and the grids lack the middle axis.
struct Batch {
  int64_t count = 1;
  int64_t kernels = 1;
  int64_t bank = 1;

  [[nodiscard]] int64_t kernel_for(int64_t output) const { return output / (count / kernels); }
  [[nodiscard]] int64_t grid_for(int64_t output) const {
    const int64_t run = count / kernels;
    return output / (bank * run) * run + output % run;
  }
};

// All shapes here have the output's axes, with 1 for those that an array lacks.
struct Pose {
  ConvolveAxes axes;  // The convolved ones, after leading ones of a single cell.
  int64_t rank = 0;   // How many are convolved.
  // The axes in memory: those of the batch in Batch's order, then the convolved ones.
  Shape order;
  Shape out, grid, kernel;
  Shape kernel_axes;  // Where each axis of the caller's kernel is.

  [[nodiscard]] Batch batch() const;
  // The output's axis that `axes[n]` is, or -1.
  [[nodiscard]] int64_t axis_of(size_t n) const {
    return std::cmp_less(n + rank, 3) ? -1 : order[order.size() + n - 3];
  }
  // A dense layout in this order, of an array that has the output's last axes.
  [[nodiscard]] Layout dense(Dtype dtype, const Shape& shape) const;
  // The caller's kernel with the output's axes.
  [[nodiscard]] Layout aligned(const Layout& given) const;
};

// Refuses shapes and options that do not go together.
Pose pose_of(const compute_convolve_options& options, const Argument& grid, const Argument& kernel);

}  // namespace libcompute::core
