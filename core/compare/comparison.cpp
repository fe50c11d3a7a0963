#include "compare/comparison.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "compare/difference.hpp"

namespace libcompute::core {
namespace {

// The steps from one value of a type to another.
template <class T>
uint64_t steps_between(T a, T b) {
  if constexpr (is_complex_type<T>) {
    return std::max(steps_between(a.real(), b.real()), steps_between(a.imag(), b.imag()));
  } else if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b) ? 0 : UINT64_MAX;
    const auto rank = [](T x) {
      const int64_t size =
          std::bit_cast<std::conditional_t<sizeof x == 4, int32_t, int64_t>>(std::abs(x));
      return std::signbit(x) ? -size : size;
    };
    return steps_between(rank(a), rank(b));
  } else {
    return static_cast<uint64_t>(std::max(a, b)) - static_cast<uint64_t>(std::min(a, b));
  }
}

bool is_nan(std::complex<double> x) { return std::isnan(x.real()) || std::isnan(x.imag()); }

Dtype floating_type(Dtype a, Dtype b, bool narrow) {
  const auto is_single = [](Dtype t) { return t == COMPUTE_FLOAT32 || t == COMPUTE_COMPLEX64; };
  const Dtype real = narrow && (is_single(a) || is_single(b)) ? COMPUTE_FLOAT32 : COMPUTE_FLOAT64;
  return is_complex(a) || is_complex(b) ? complex_of(real) : real;
}

}  // namespace

Comparison::Comparison(const Array& a, const Array& b)
    : same_type_(a.dtype() == b.dtype()),
      whole_numbers_(is_integer(a.dtype()) && is_integer(b.dtype())) {
  const auto dense = [&](Dtype dtype) {
    return Layout::dense(dtype, a.layout().shape, a.layout().order());
  };
  const Layout wide = dense(same_type_ ? a.dtype() : floating_type(a.dtype(), b.dtype(), false));
  const Layout narrow = dense(same_type_ ? a.dtype() : floating_type(a.dtype(), b.dtype(), true));
  a_ = a.as(wide);
  b_ = b.as(wide);
  for (const auto& [given, converted] : {std::pair(a.dtype(), a_), std::pair(b.dtype(), b_)}) {
    for (int64_t i = 0; !same_type_ && is_integer(given) && i < converted.count(); ++i) {
      if (std::abs(converted.value_at(i)) < 0x1p53) continue;
      reject("the {} array has values from 2^53 on, which compare exactly only with the same type",
             dtype_name(given));
    }
  }
  narrow_a_ = a_.as(narrow);
  narrow_b_ = b_.as(narrow);
  distances_ = Array(dense(COMPUTE_FLOAT64));
  bits_ = compare(a_, b_, {}, distances_.values<double>());
}

uint64_t Comparison::ulps_apart(int64_t position) const {
  if (!same_type_) {
    const double distance = distances_.values<double>()[position];
    if (whole_numbers_) return static_cast<uint64_t>(distance);
    // A value that overflowed in the narrower type is not one step from its largest.
    const double narrowed = std::abs(narrow_a_.value_at(position) - narrow_b_.value_at(position));
    if (distance > 0 && !std::isfinite(narrowed)) return UINT64_MAX;
  }
  return visit_dtype(narrow_a_.dtype(), [&]<class T>(T) {
    return steps_between(reinterpret_cast<const T*>(narrow_a_.data())[position],
                         reinterpret_cast<const T*>(narrow_b_.data())[position]);
  });
}

Tolerance Comparison::tolerance(double rtol, double atol, int64_t ulps) const {
  Tolerance tolerance{std::vector<double>(std::max<int64_t>(a_.count(), 1))};
  for (int64_t i = 0; i < std::ssize(bits_.marks); ++i) {
    // An infinity or a NaN is near nothing but itself.
    const double distance = distances_.values<double>()[i];
    if (distance == 0 || !std::isfinite(distance)) continue;
    const bool near = ulps > 0 && ulps_apart(i) <= static_cast<uint64_t>(ulps);
    tolerance.elements[i] =
        near ? std::numeric_limits<double>::max() : atol + rtol * std::abs(b_.value_at(i));
  }
  return tolerance;
}

compute_comparison Comparison::judge(const Tolerance& tolerance) const {
  const Difference accepted = tolerance.exact() ? bits_ : compare(a_, b_, tolerance);
  compute_comparison result{.count = a_.count(),
                            .differing = bits_.outside,
                            .outside = accepted.outside,
                            .difference_norm = bits_.error_norm,
                            .relative_difference = bits_.relative_error,
                            .error_of_a = NAN,
                            .error_of_b = NAN};
  if (!same_type_ || bits_.outside > 0) {
    result.verdict =
        !tolerance.exact() && accepted.within() ? COMPUTE_WITHIN_BOUND : COMPUTE_DIFFERENT;
  }
  constexpr std::array<uint64_t, COMPUTE_ULP_BINS - 1> bin_ends{0, 1, 2, 4, 16, 256, 65536};
  for (int64_t i = 0; i < result.count; ++i) {
    const bool in_a = is_nan(a_.value_at(i));
    const bool in_b = is_nan(b_.value_at(i));
    if (in_a || in_b)
      ++(in_a && in_b ? result.nan_in_both : in_a ? result.nan_only_in_a : result.nan_only_in_b);
    if (bits_.outside == 0 || !bits_.marks[i]) continue;
    ++result.ulp_histogram[std::lower_bound(bin_ends.begin(), bin_ends.end(), ulps_apart(i)) -
                           bin_ends.begin()];
  }
  if (bits_.outside == 0) return result;

  // Rounding everywhere must not hide the shape of a real fault.
  const Difference& shown = accepted.outside > 0 ? accepted : bits_;
  const Pattern pattern = find_pattern(shown.marks, layout());
  set_text(result.pattern, pattern.kind);
  set_text(result.pattern_text, pattern.text);
  set_text(result.worst_index, layout().index_text(shown.worst));
  set_text(result.worst_a, exact_text(a_, shown.worst));
  set_text(result.worst_b, exact_text(b_, shown.worst));
  return result;
}

}  // namespace libcompute::core
