#include "workloads/convolve/job.hpp"

#include <cmath>

namespace libcompute::core {
namespace {

// Kernels index cells along an axis in 32 bits, with room for three periods.
constexpr int64_t max_extent = int64_t{1} << 29;
// One work-item sums all of an output's taps, and must end well within a display's watchdog.
constexpr int64_t max_direct_taps = int64_t{1} << 22;

void require_shapes(const compute_convolve_options& options, const Argument& grid,
                    const Argument& kernel) {
  const int rank = kernel.layout.rank();
  if (rank < 1 || rank > 3) kernel.reject_shape("it must have one, two or three dimensions");
  if (grid.layout.rank() < rank) {
    grid.reject_shape(fmt::format("it must have at least the kernel's {} dimension{}", rank,
                                  rank > 1 ? "s" : ""));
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
  const double largest = extremes_of<double>(taps).magnitude();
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
  std::array<std::vector<double>, 3> roots;
};

}  // namespace

ConvolveJob::ConvolveJob(int32_t precision, const compute_convolve_options& options, Argument grid,
                         const Argument& kernel)
    : method_(options.method), rank_(kernel.layout.shape.size()) {
  grid.require_real();
  kernel.require_real();
  require_shapes(options, grid, kernel);
  Shape shape = grid.layout.shape;
  const size_t rank = kernel.layout.shape.size();
  const size_t leading = shape.size() - rank;
  axes_.fill(pose_axis(options.shape, 1, 1, 0));
  for (size_t n = 0; n < leading; ++n) batch_ *= shape[n];
  for (size_t n = 0; n < rank; ++n) {
    const int64_t extent = shape[leading + n];
    const int64_t taps = kernel.layout.shape[n];
    if (std::max(extent, taps) > max_extent) {
      (extent > taps ? grid : kernel).reject_shape("a convolved axis can have 2^29 cells at most");
    }
    compute_convolve_axis& axis = axes_[axes_.size() - rank + n];
    axis = pose_axis(options.shape, extent, taps,
                     options.origin_rank > 0 ? options.origin[n] : (taps - 1) / 2);
    if (options.shape == COMPUTE_SHAPE_VALID && taps > extent && extent > 0) {
      kernel.reject_shape(fmt::format("the shape `valid` needs it no longer than {}, of shape {}",
                                      grid.title(), shape_text(grid.layout.shape)));
    }
    shape[leading + n] = axis.outputs;
  }
  if (method_ == COMPUTE_METHOD_DIRECT && kernel.layout.count() > max_direct_taps) {
    kernel.reject_shape("the direct method takes 2^22 taps at most; use the method fft");
  }

  const Dtype dtype = compute_type(precision, {grid.layout.dtype, kernel.layout.dtype});
  kernel_ = Array(Layout::dense(dtype, kernel.layout.shape));
  copy(kernel.host(), kernel_);
  taps_ = Guard::measure(kernel_);
  if (!taps_.finite) kernel.require_finite(kernel_);
  if (is_double(kernel.layout.dtype) && !is_double(dtype)) {
    const Array wide(Layout::dense(COMPUTE_FLOAT64, kernel.layout.shape));
    copy(kernel.host(), wide);
    wide_kernel_ = Argument::of(kernel.name, wide);
    wide_kernel_->label = kernel.label;
  }
  add_output("out", dtype, shape, grid.layout.order(), Order::c);
  add_input(std::move(grid), dtype);
}

ConvolveJob::Axes ConvolveJob::working_axes() const {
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
  }
  return axes;
}

// A tap beyond the working kernel folds onto it if the axis is periodic, and is dropped if not.
Array ConvolveJob::working_kernel(int64_t count) const {
  const Axes axes = working_axes();
  Array taps(Layout::dense(COMPUTE_FLOAT64, {count}));
  const auto sums = taps.values<double>();
  std::fill(sums.begin(), sums.end(), 0.0);
  const auto kept = [&](size_t n) { return axes[n].periodic != 0 ? axes_[n].taps : axes[n].taps; };
  const int64_t width = axes[2].taps;
  visit_real(kernel_.dtype(), [&]<class Real>(Real) {
    for (int64_t z = 0; z < kept(0); ++z) {
      for (int64_t y = 0; y < kept(1); ++y) {
        const int64_t from = (z + first_tap(axes_[0])) * axes_[1].taps + y + first_tap(axes_[1]);
        const auto row = kernel_.values<const Real>().subspan(
            from * axes_[2].taps + first_tap(axes_[2]), kept(2));
        const auto sum = sums.subspan((z % axes[0].taps * axes[1].taps + y % axes[1].taps) * width);
        for (int64_t first = 0; first < std::ssize(row); first += width) {
          const int64_t end = std::min(width, std::ssize(row) - first);
          for (int64_t x = 0; x < end; ++x) sum[x] += row[first + x];
        }
      }
    }
  });
  return taps;
}

const Route& ConvolveJob::own_route() const {
  std::call_once(derived_route_, [&] {
    route_ = derive_route(batch_, working_axes(), method_, COMPUTE_MODE_REPRODUCIBLE);
  });
  return route_;
}

Route ConvolveJob::route_for(int32_t mode) const {
  return mode == COMPUTE_MODE_LIBRARY ? derive_route(batch_, working_axes(), method_, mode)
                                      : own_route();
}

std::shared_ptr<const void> ConvolveJob::descriptor(int32_t mode) const {
  if (fixed_work_) return fixed_work_;
  if (mode == COMPUTE_MODE_LIBRARY && method_ == COMPUTE_METHOD_DIRECT) {
    fail(COMPUTE_UNSUPPORTED, "library mode has no direct method; it always transforms");
  }
  const auto made = std::make_shared<Descriptor>();
  const Route route = route_for(mode);
  int64_t count = 1;
  for (const compute_convolve_axis& axis : route.axes) count *= axis.taps;
  const Array taps = working_kernel(count);
  const double gain =
      route.kind == COMPUTE_ROUTE_DIRECT ? 1 : normalise(taps.values<double>(), kernel_.dtype());
  made->kernel = taps.as(kernel_.dtype());
  if (first_non_finite(made->kernel)) {
    reject("the kernel, folded onto the grid, is beyond the range of {}; rescale it",
           dtype_name(kernel_.dtype()));
  }

  made->work = {.size = sizeof made->work,
                .batch = route.batch,
                .rank = std::ssize(route.axes),
                .kernel = made->kernel.data(),
                .gain = gain,
                .route = route.kind,
                .fold = route.fold};
  for (size_t n = 0; n < route.axes.size(); ++n) {
    made->work.axes[n] = route.axes[n];
    made->roots[n] = roots_of_unity(route.axes[n].length);
    made->work.axes[n].roots = made->roots[n].data();
  }
  return {made, &made->work};
}

Extremes ConvolveJob::checked_extremes(const Array& grid) const {
  const Extremes cells = Guard::extremes(grid);
  if (!cells.finite) inputs[0].given.require_finite(grid);
  if (is_double(grid.dtype())) return cells;
  const ConvolveJob& whole = whole_ != nullptr ? *whole_ : *this;
  const auto taps = static_cast<double>(whole.kernel_.count());
  if (wide_kernel_) wide_kernel_->require_no_underflow(cells.magnitude() * taps);
  inputs[0].given.require_no_underflow(whole.taps_.magnitude() * taps);
  return cells;
}

bool ConvolveJob::may_mend(int32_t mode) const {
  return method_ == COMPUTE_METHOD_AUTO && mode != COMPUTE_MODE_LIBRARY &&
         outputs[0].dense.count() > 0 && guard() != nullptr;
}

bool ConvolveJob::run_checked(Inputs arrays, const Array& out, const std::function<void()>& launch,
                              const Helpers& helpers) const {
  if (!may_mend(helpers.mode)) return Job::run_checked(arrays, out, launch, helpers);
  const Extremes cells = checked_extremes(arrays[0]);
  launch();
  const auto last_axes = [&](const Shape& origin) {
    Size place{};
    if (whole_ != nullptr) std::copy(origin.end() - rank_, origin.end(), place.end() - rank_);
    return place;
  };
  const Guard::Part part{whole_ != nullptr ? axes_ : working_axes(),
                         last_axes(outputs[0].given.origin), last_axes(inputs[0].given.origin)};
  return guard()->apply(
      part, arrays[0], cells, out, [&] { check_output(arrays, out); }, helpers);
}

std::optional<Screen> ConvolveJob::screen(int32_t mode) const {
  if (wide_kernel_) return std::nullopt;
  if (may_mend(mode)) return guard()->screen(working_axes(), batch_, kernel_.dtype());
  return Screen{[](Screen::Surveyed, Screen::Surveyed, double) { return true; },
                Screen::one_unit(outputs[0].dense)};
}

std::optional<Layout> ConvolveJob::tally(int32_t mode) const {
  if (mode != COMPUTE_MODE_LIBRARY) return std::nullopt;
  // CLBlast writes each checksum as a complex number.
  const int64_t grids = outputs[0].dense.count() == 0 ? 0 : route_for(mode).batch;
  return Layout::dense(complex_of(kernel_.dtype()), {grids});
}

void ConvolveJob::read_tally(const Array& tally, compute_report& report) const {
  for (int64_t i = 0; i < tally.count(); ++i)
    add_figure(report, spectrum_checksum, tally.value_at(i).real());
}

}  // namespace libcompute::core
