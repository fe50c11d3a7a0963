#include "convolve/job.hpp"

#include <cmath>

#include "convolve/arithmetic.hpp"

namespace libcompute::core {
namespace {

// Kernels index cells along an axis in 32 bits, with room for three periods.
constexpr int64_t max_extent = int64_t{1} << 29;

void require_shapes(const compute_convolve_options& options, const Argument& grid,
                    const Argument& kernel) {
  const int rank = kernel.layout.rank();
  if (rank == 1 || rank == 3) {
    fail(COMPUTE_UNSUPPORTED, "{} has shape {}; only 2-D kernels are supported", kernel.title(),
         shape_text(kernel.layout.shape));
  }
  if (rank != 2) kernel.reject_shape("it must have two dimensions");
  if (grid.layout.rank() < rank)
    grid.reject_shape("it must have at least the kernel's 2 dimensions");
  if (options.method == COMPUTE_METHOD_DIRECT) {
    fail(COMPUTE_UNSUPPORTED, "the direct method is not supported");
  }
  if (options.origin_rank == 0) return;
  if (options.shape != COMPUTE_SHAPE_SAME && options.shape != COMPUTE_SHAPE_CIRCULAR) {
    reject("origin applies only to the shapes same and circular");
  }
  if (options.origin_rank != rank) {
    reject("origin has {} indices; the kernel has {} dimensions", options.origin_rank, rank);
  }
  for (int n = 0; n < rank; ++n) {
    if (options.origin[n] < 0 || options.origin[n] >= kernel.layout.shape[n]) {
      reject("origin[{}] is {}; it must be a cell of {}, which has shape {}", n, options.origin[n],
             kernel.title(), shape_text(kernel.layout.shape));
    }
  }
}

compute_convolve_axis pose_axis(int32_t shape, int64_t extent, int64_t taps, int64_t origin) {
  compute_convolve_axis axis{.extent = extent, .taps = taps, .outputs = extent, .shift = origin};
  axis.periodic = shape == COMPUTE_SHAPE_CIRCULAR ? 1 : 0;
  if (shape == COMPUTE_SHAPE_FULL) {
    axis.outputs = extent + taps - 1;
    axis.shift = 0;
  } else if (shape == COMPUTE_SHAPE_VALID) {
    axis.outputs = extent - taps + 1;
    axis.shift = taps - 1;
  }
  if (extent == 0 || taps == 0) axis.outputs = 0;
  return axis;
}

// The taps before this one never meet the grid.
int64_t first_tap(const compute_convolve_axis& axis) {
  return axis.periodic != 0 ? 0 : std::max<int64_t>(axis.shift - (axis.extent - 1), 0);
}

// Divides by the power of two that brings the largest tap near 1, so that the kernel's spectrum
// neither overflows nor loses digits to underflow. Returns that power.
double normalise(std::span<double> taps, Dtype dtype) {
  double largest = 0;
  for (const double tap : taps) largest = std::max(largest, std::abs(tap));
  int exponent = 0;
  std::frexp(largest, &exponent);
  const int limit = is_double(dtype) ? 1022 : 126;
  exponent = std::clamp(exponent, -limit, limit);
  const double factor = std::ldexp(1.0, -exponent);
  for (double& tap : taps) tap *= factor;
  return std::ldexp(1.0, exponent);
}

struct Descriptor {
  compute_convolve_work work{};
  Array kernel;
  std::array<std::vector<double>, 2> roots;
};

}  // namespace

ConvolveJob::ConvolveJob(int32_t precision, const compute_convolve_options& options, Argument grid,
                         const Argument& kernel) {
  grid.require_real();
  kernel.require_real();
  require_shapes(options, grid, kernel);
  Shape shape = grid.layout.shape;
  const size_t leading = shape.size() - axes_.size();
  for (size_t n = 0; n < leading; ++n) batch_ *= shape[n];
  for (size_t n = 0; n < axes_.size(); ++n) {
    const int64_t extent = shape[leading + n];
    const int64_t taps = kernel.layout.shape[n];
    if (std::max(extent, taps) > max_extent) {
      (extent > taps ? grid : kernel).reject_shape("a convolved axis can have 2^29 cells at most");
    }
    axes_[n] = pose_axis(options.shape, extent, taps,
                         options.origin_rank > 0 ? options.origin[n] : (taps - 1) / 2);
    if (options.shape == COMPUTE_SHAPE_VALID && taps > extent && extent > 0) {
      kernel.reject_shape(fmt::format("the shape `valid` needs it no longer than {}, of shape {}",
                                      grid.title(), shape_text(grid.layout.shape)));
    }
    shape[leading + n] = axes_[n].outputs;
  }

  const Dtype dtype = compute_type(precision, {grid.layout.dtype, kernel.layout.dtype});
  kernel_ = Array(Layout::dense(dtype, kernel.layout.shape));
  copy(kernel.host(), kernel_);
  kernel.require_finite(kernel_);
  set_output(dtype, shape, grid.layout.order(), Order::c);
  add_input(std::move(grid), dtype);
}

std::array<compute_convolve_axis, 2> ConvolveJob::working_axes() const {
  auto axes = axes_;
  for (compute_convolve_axis& axis : axes) {
    if (axis.periodic != 0) {
      axis.taps = std::min(axis.taps, axis.extent);
      axis.shift %= axis.extent;
    } else {
      const int64_t first = first_tap(axis);
      axis.taps = std::min(axis.taps, axis.shift + axis.outputs) - first;
      axis.shift -= first;
    }
    derive_arithmetic(axis);
  }
  return axes;
}

std::shared_ptr<const void> ConvolveJob::descriptor(int32_t /*mode*/) const {
  const auto made = std::make_shared<Descriptor>();
  const auto axes = working_axes();
  const compute_convolve_axis& down = axes[0];
  const compute_convolve_axis& across = axes[1];

  // A tap beyond the working kernel folds onto it if the axis is periodic, and is dropped if not.
  const Array taps(Layout::dense(COMPUTE_FLOAT64, {down.taps, across.taps}));
  const auto sums = taps.values<double>();
  std::fill(sums.begin(), sums.end(), 0.0);
  const int64_t rows = down.periodic != 0 ? axes_[0].taps : down.taps;
  const int64_t columns = across.periodic != 0 ? axes_[1].taps : across.taps;
  visit_real(kernel_.dtype(), [&]<class Real>(Real) {
    for (int64_t y = 0; y < rows; ++y) {
      const auto row = kernel_.values<const Real>().subspan(
          (y + first_tap(axes_[0])) * axes_[1].taps + first_tap(axes_[1]));
      const auto sum = sums.subspan(y % down.taps * across.taps);
      for (int64_t x = 0; x < columns; ++x) sum[x < across.taps ? x : x % across.taps] += row[x];
    }
  });
  const double gain = normalise(sums, kernel_.dtype());
  made->kernel = taps.as(kernel_.dtype());

  made->work = {.size = sizeof made->work,
                .batch = batch_,
                .rank = 2,
                .axes = {down, across},
                .kernel = made->kernel.data(),
                .gain = gain};
  for (size_t n = 0; n < made->roots.size(); ++n) {
    made->roots[n] = roots_of_unity(made->work.axes[n].length);
    made->work.axes[n].roots = made->roots[n].data();
  }
  return {made, &made->work};
}

std::optional<Layout> ConvolveJob::tally(int32_t mode) const {
  if (mode != COMPUTE_MODE_LIBRARY) return std::nullopt;
  // CLBlast writes each checksum as a complex number.
  return Layout::dense(complex_of(kernel_.dtype()), {batch_});
}

void ConvolveJob::read_tally(const Array& tally, compute_report& report) const {
  for (int64_t i = 0; i < batch_; ++i) report.spectrum_checksum += tally.value_at(i).real();
}

}  // namespace libcompute::core
