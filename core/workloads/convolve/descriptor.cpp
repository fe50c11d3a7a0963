// A convolution as a backend gets it: the kernels cut to what the grid can meet, and the route.
#include <cmath>

#include "workloads/convolve/job.hpp"

namespace libcompute::core {
namespace {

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

int64_t taps_in(const Route& route) {
  int64_t count = 1;
  for (const ConvolveAxis& axis : route.axes) count *= axis.taps;
  return count;
}

void require_library_takes(const compute_convolve_work& work, int32_t method) {
  if (work.is_complex != 0 || work.kernels != 0 || work.skips_missing != 0 ||
      std::ranges::max(work.edges) != 0) {
    fail(COMPUTE_UNSUPPORTED,
         "library mode takes one real kernel and real cells, with none missing, and no edge but "
         "wrap");
  }
  if (method == COMPUTE_METHOD_DIRECT)
    fail(COMPUTE_UNSUPPORTED, "library mode has no direct method; it always transforms");
}

}  // namespace

// With missing cells, every tap counts towards the kernel's total.
int64_t ConvolveJob::first_tap(const ConvolveAxis& axis) const {
  const bool trims = axis.edge == COMPUTE_EDGE_IGNORE && !cells_;
  return trims ? std::max<int64_t>(axis.shift - (axis.extent - 1), 0) : 0;
}

ConvolveJob::Axes ConvolveJob::working_axes() const {
  auto axes = pose_.axes;
  for (ConvolveAxis& axis : axes) {
    if (const int64_t period = axis.period(); period != 0) {
      axis.taps = std::min(axis.taps, period);
      axis.shift %= period;
    } else if (axis.edge == COMPUTE_EDGE_IGNORE && !cells_) {
      const int64_t first = first_tap(axis);
      axis.taps = std::min(axis.taps, axis.shift + axis.outputs) - first;
      axis.shift -= first;
    }
  }
  return axes;
}

// A tap beyond the working kernel folds onto it if the axis repeats, and is dropped if not.
Array ConvolveJob::working_kernels(int64_t count) const {
  const Axes& posed = pose_.axes;
  const Size taps = working_axes().taps();
  const Size kept =
      size_by([&](int n) { return posed[n].period() != 0 ? posed[n].taps : taps[n]; });
  const Size first = size_by([&](int n) { return first_tap(posed[n]); });
  Array all(Layout::dense(widest_like(kernels_.dtype()), {batch_.kernels, count}));
  std::ranges::fill(all.values<double>(), 0.0);
  visit_floating(kernels_.dtype(), [&]<class T>(T) {
    using Wide = Like<T, double>;
    for (int64_t line = 0; line < batch_.kernels * kept[0] * kept[1]; ++line) {
      const auto [kernel, z, y] = index_in({batch_.kernels, kept[0], kept[1]}, line);
      const T* row =
          &kernels_.values<const T>()[kernel * cells_in(posed.taps()) +
                                      position_in(posed.taps(),
                                                  {z + first[0], y + first[1], first[2]})];
      Wide* sum =
          &all.values<Wide>()[kernel * count + position_in(taps, {z % taps[0], y % taps[1], 0})];
      for (int64_t left = kept[2]; left > 0; left -= taps[2], row += taps[2]) {
        for (int64_t x = 0; x < std::min(taps[2], left); ++x) sum[x] += row[x];
      }
    }
  });
  return all;
}

const Route& ConvolveJob::own_route() const {
  std::call_once(derived_route_, [&] {
    route_ = derive_route(batch_.count, working_axes(), is_complex(kernels_.dtype()), method_,
                          COMPUTE_MODE_REPRODUCIBLE);
  });
  return route_;
}

Route ConvolveJob::route_for(int32_t mode) const {
  return mode == COMPUTE_MODE_LIBRARY ? derive_route(batch_.count, working_axes(),
                                                     is_complex(kernels_.dtype()), method_, mode)
                                      : own_route();
}

std::shared_ptr<const void> ConvolveJob::descriptor(int32_t mode) const {
  if (fixed_work_) return fixed_work_;
  const auto made = std::make_shared<Descriptor>();
  const Route route = route_for(mode);
  compute_convolve_work& work = made->work = route.work();
  work.kernels = batch_.kernels > 1 ? batch_.kernels : 0;
  work.bank = batch_.bank > 1 ? batch_.bank : 0;
  work.edge_value[0] = pose_.axes.value.real();
  work.edge_value[1] = pose_.axes.value.imag();
  work.skips_missing = cells_ ? 1 : 0;
  work.nodata = cells_ ? nodata() : 0;
  if (mode == COMPUTE_MODE_LIBRARY) require_library_takes(work, method_);

  const Array taps = working_kernels(taps_in(route));
  work.gain = mode == COMPUTE_MODE_LIBRARY ? normalise(taps.values<double>(), kernels_.dtype()) : 1;
  made->kernels = taps.as(kernels_.dtype());
  work.kernel = made->kernels.data();
  if (first_non_finite(made->kernels)) {
    reject("the kernel, folded onto the grid, is beyond the range of {}; rescale it",
           dtype_name(kernels_.dtype()));
  }
  for (size_t n = 0; n < route.axes.size(); ++n) {
    made->roots[n] = roots_of_unity(route.axes[n].length);
    work.axes[n].roots = made->roots[n].data();
  }
  return {made, &work};
}

// A kernel that is folded or narrowed needs the host.
std::optional<Replacement> ConvolveJob::replacement(const Layout& given) const {
  const Size taps = working_axes().taps();
  Replacement copy{.from = pose_.aligned(given),
                   .conjugates = correlates_ && is_complex(given.dtype)};
  for (size_t n = 0; n < 3; ++n) {
    const ConvolveAxis& posed = pose_.axes[n];
    const int64_t axis = pose_.axis_of(n);
    if (posed.period() != 0 && posed.taps > taps[n]) return std::nullopt;
    if (axis < 0) continue;
    int64_t& stride = copy.from.strides[axis];
    copy.from_offset +=
        stride * (correlates_ ? posed.taps - 1 - first_tap(posed) : first_tap(posed));
    copy.from.shape[axis] = taps[n];
    if (correlates_) stride = -stride;
  }
  if (Operand{{"", "", given}, kernels_.layout()}.is_narrowed()) return std::nullopt;
  copy.to = pose_.dense(kernels_.dtype(), copy.from.shape);
  const int64_t count = taps_in(own_route());
  for (const int64_t axis : std::span(pose_.order).first(pose_.order.size() - pose_.rank))
    copy.to.strides[axis] = copy.to.strides[axis] / cells_in(taps) * count;
  copy.bytes = batch_.kernels * count * element_bytes(kernels_.dtype());
  return copy;
}

}  // namespace libcompute::core
