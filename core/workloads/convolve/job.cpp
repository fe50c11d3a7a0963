// A convolution's arrays and their checks.
#include "workloads/convolve/job.hpp"

#include <cmath>

namespace libcompute::core {
namespace {

// One work-item sums all of an output's taps, and must end well within a display's watchdog.
constexpr int64_t max_direct_taps = int64_t{1} << 22;

// The caller's kernel as it is convolved with, in a new array of [kernels][taps].
Array arranged(const Argument& kernel, const Pose& pose, bool correlates, Dtype dtype) {
  const int64_t kernels = pose.batch().kernels;
  Array rows(Layout::dense(dtype, {kernels, cells_in(pose.axes.taps())}));
  const Array given = kernel.host();
  copy({pose.aligned(given.layout()), given.data()}, {pose.dense(dtype, pose.kernel), rows.data()});
  if (!correlates) return rows;
  visit_floating(dtype, [&]<class T>(T) {
    for (int64_t n = 0; n < kernels; ++n) {
      const auto taps =
          rows.values<T>().subspan(n * rows.layout().shape[1], rows.layout().shape[1]);
      std::ranges::reverse(taps);
      for (T& tap : taps) tap = number_as<T>(std::conj(tap));
    }
  });
  return rows;
}

}  // namespace

ConvolveJob::ConvolveJob(int32_t precision, const compute_convolve_options& options, Argument grid,
                         const Argument& kernel)
    : method_(options.method),
      correlates_(options.correlate != 0),
      pose_(pose_of(options, grid, kernel)),
      batch_(pose_.batch()) {
  const bool complex = is_complex(grid.layout.dtype) || is_complex(kernel.layout.dtype) ||
                       (options.edge == COMPUTE_EDGE_CONSTANT && options.edge_value[1] != 0);
  const Dtype real = compute_type(precision, {grid.layout.dtype, kernel.layout.dtype});
  const Dtype dtype = complex ? complex_of(real) : real;
  if (options.missing == COMPUTE_MISSING_SKIP) {
    if (complex) reject("missing cells can be skipped only in real arrays");
    if (method_ == COMPUTE_METHOD_FFT)
      reject("missing cells are skipped by the direct sum, so the method cannot be fft");
    method_ = COMPUTE_METHOD_DIRECT;
    cells_.emplace(grid, precision_of(real),
                   options.has_nodata != 0 ? std::optional(options.nodata) : std::nullopt);
  } else if (options.has_nodata != 0) {
    reject("nodata needs missing to be skip");
  }
  if (method_ == COMPUTE_METHOD_DIRECT && cells_in(pose_.axes.taps()) > max_direct_taps) {
    kernel.reject_shape(cells_ ? "to skip missing cells, it can have 2^22 taps at most"
                               : "the direct method takes 2^22 taps at most; use the method fft");
  }
  take_edge_value(options, dtype);
  take_kernel(kernel, dtype);
  outputs.push_back({{"out", "", Layout::dense(dtype, pose_.out, grid.layout.order())},
                     pose_.dense(dtype, pose_.out)});
  const Layout dense = pose_.dense(dtype, grid.layout.shape);
  inputs.push_back({std::move(grid), dense});
}

void ConvolveJob::take_edge_value(const compute_convolve_options& options, Dtype dtype) {
  if (options.edge != COMPUTE_EDGE_CONSTANT) return;
  const std::complex given(options.edge_value[0], options.edge_value[1]);
  const std::complex<double> value =
      is_double(dtype) ? given : std::complex<double>(std::complex<float>(given));
  if (!std::isfinite(value.real()) || !std::isfinite(value.imag()))
    reject("the edge value must be a finite number of type {}", dtype_name(dtype));
  pose_.axes.value = value;
}

void ConvolveJob::take_kernel(const Argument& kernel, Dtype dtype) {
  kernels_ = arranged(kernel, pose_, correlates_, dtype);
  measures_ = Guard::measure(kernels_);
  for (const Guard::Kernel& measure : measures_) taps_.add(measure);
  if (!taps_.finite) kernel.require_finite(kernel.host().as(dtype));
  const auto has_weights = [](const Extremes& taps) {
    return taps.has_one_sign() && taps.magnitude() > 0;
  };
  if (cells_ && kernels_.count() > 0 && !std::ranges::all_of(measures_, has_weights)) {
    reject(
        "to skip missing cells, {} must have taps of one sign, and not only zeros: other weights "
        "could add up to nothing",
        kernel.title());
  }
  if (!is_double(kernel.layout.dtype) || is_double(dtype)) return;
  const Array wide(Layout::dense(kernel.layout.dtype, kernel.layout.shape));
  copy(kernel.host(), wide);
  wide_kernel_ = Argument::of(kernel.name, wide);
  wide_kernel_->label = kernel.label;
  wide_kernels_ = arranged(kernel, pose_, correlates_, widest_like(dtype));
}

double ConvolveJob::nodata() const {
  if (!cells_ || cells_->described.has_nodata == 0) return NAN;
  return visit_real(kernels_.dtype(), [&]<class Real>(Real) -> double {
    return cell_from<Real>(cells_->described.nodata_bits);
  });
}

Extremes ConvolveJob::checked_extremes(const Array& grid) const {
  Extremes cells;
  if (cells_) {
    cells_->check_narrowing(inputs[0].given, grid);
    visit_real(grid.dtype(), [&]<class Real>(Real) {
      for (const Real& cell : grid.values<const Real>()) {
        if (is_missing(cell, cells_->described)) continue;
        if (std::isinf(cell))
          inputs[0].given.reject_value(grid, &cell - grid.values<const Real>().data(),
                                       "a cell must be finite or missing");
        cells.add({std::min<double>(cell, 0), std::max<double>(cell, 0)});
      }
    });
  } else {
    cells = Guard::extremes(grid);
    const auto position = cells.finite ? std::nullopt : first_non_finite(grid);
    if (position) {
      const bool may_skip =
          !is_complex(grid.dtype()) && std::isnan(grid.value_at(*position).real());
      inputs[0].given.reject_value(grid, *position,
                                   may_skip ? "every value must be finite, unless missing is skip"
                                            : "every value must be finite");
    }
  }
  cells.add(pose_.axes.value_extremes());
  if (is_double(grid.dtype())) return cells;
  const ConvolveJob& whole = whole_ != nullptr ? *whole_ : *this;
  const auto taps = static_cast<double>(whole.kernels_.layout().shape[1]);
  if (wide_kernel_) wide_kernel_->require_no_underflow(cells.magnitude() * taps);
  inputs[0].given.require_no_underflow(whole.taps_.magnitude() * taps);
  return cells;
}

bool ConvolveJob::may_mend(int32_t mode) const {
  return method_ == COMPUTE_METHOD_AUTO && mode != COMPUTE_MODE_LIBRARY &&
         outputs[0].dense.count() > 0 && guard() != nullptr;
}

Guard::Part ConvolveJob::guarded_part() const {
  if (whole_ == nullptr) return {working_axes(), batch_};
  const auto place = [&](const Shape& origin) {
    return size_by([&](int n) {
      const int64_t axis = pose_.axis_of(n) - (std::ssize(pose_.out) - std::ssize(origin));
      return axis < 0 ? 0 : origin[axis];
    });
  };
  return {pose_.axes, batch_, kernel_numbers_, place(outputs[0].given.origin),
          place(inputs[0].given.origin)};
}

bool ConvolveJob::run_checked(Inputs arrays, const Array& out, const std::function<void()>& launch,
                              const Helpers& helpers) const {
  if (!may_mend(helpers.mode)) return Job::run_checked(arrays, out, launch, helpers);
  const Extremes cells = checked_extremes(arrays[0]);
  launch();
  return guard()->apply(
      guarded_part(), arrays[0], cells, out, [&] { check_output(arrays, out); }, helpers);
}

std::optional<Screen> ConvolveJob::screen(int32_t mode) const {
  if (wide_kernel_) return std::nullopt;
  if (may_mend(mode)) return guard()->screen(guarded_part(), kernels_.dtype());
  return Screen{[](Screen::Surveyed, Screen::Surveyed, double) { return true; },
                Screen::one_unit(outputs[0].dense)};
}

std::optional<Layout> ConvolveJob::tally(int32_t mode) const {
  if (mode != COMPUTE_MODE_LIBRARY) return std::nullopt;
  // CLBlast writes each checksum as a complex number.
  const int64_t grids = outputs[0].dense.count() == 0 ? 0 : route_for(mode).batch;
  return Layout::dense(complex_of(kernels_.dtype()), {grids});
}

void ConvolveJob::read_tally(const Array& tally, compute_report& report) const {
  for (int64_t i = 0; i < tally.count(); ++i)
    add_figure(report, spectrum_checksum, tally.value_at(i).real());
}

}  // namespace libcompute::core
