#include "compare/difference.hpp"

#include <cmath>
#include <cstring>

namespace libcompute::core {
namespace {

// In long double, so that no square overflows.
template <class T>
long double squared_distance(T a, T b) {
  if constexpr (is_complex_type<T>) {
    return squared_distance(a.real(), b.real()) + squared_distance(a.imag(), b.imag());
  } else {
    if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
    const long double distance = static_cast<long double>(a) - static_cast<long double>(b);
    return distance * distance;
  }
}

template <class T>
Difference compare_values(std::span<const T> got, std::span<const T> expected,
                          const Tolerance& tolerance, std::span<double> errors) {
  Difference difference;
  long double error_squares = 0;
  long double expected_squares = 0;
  long double worst_excess = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    const long double square = squared_distance(expected[i], T{});
    if (std::isfinite(square)) expected_squares += square;
    if (std::memcmp(&got[i], &expected[i], sizeof(T)) == 0) continue;  // NOLINT: bits, not values.
    long double error = squared_distance(got[i], expected[i]);
    if (std::isnan(error)) error = INFINITY;
    error_squares += error;
    if (!errors.empty()) errors[i] = static_cast<double>(std::sqrt(error));
    const long double bound =
        tolerance.exact() ? -1 : tolerance.elements[tolerance.elements.size() == 1 ? 0 : i];
    const long double excess = std::sqrt(error) - bound;
    if (excess <= 0) continue;
    ++difference.outside;
    difference.marks.resize(got.size());
    difference.marks[i] = true;
    if (difference.worst < 0 || excess > worst_excess) {
      worst_excess = excess;
      difference.worst = static_cast<int64_t>(i);
    }
  }
  difference.error_norm = static_cast<double>(std::sqrt(error_squares));
  difference.norm_exceeded = difference.error_norm > tolerance.norm;
  if (error_squares > 0) {
    difference.relative_error = static_cast<double>(std::sqrt(error_squares / expected_squares));
  }
  return difference;
}

}  // namespace

Tolerance Tolerance::relative_to(const Array& values, double share) {
  long double squares = 0;
  for (int64_t n = 0; n < values.count(); ++n)
    squares += std::norm(std::complex<long double>(values.value_at(n)));
  const auto bound = static_cast<double>(share * std::sqrt(squares));
  return {{bound}, bound};
}

Tolerance Tolerance::times(double factor) const {
  Tolerance scaled{elements, factor * norm};
  for (double& bound : scaled.elements) bound *= factor;
  return scaled;
}

Difference compare(const Array& got, const Array& expected, const Tolerance& tolerance,
                   std::span<double> errors) {
  std::fill(errors.begin(), errors.end(), 0.0);
  if (got.count() == 0 || std::memcmp(got.data(), expected.data(), got.layout().bytes()) == 0) {
    return {};
  }
  return visit_dtype(got.dtype(), [&]<class T>(T) {
    return compare_values(got.values<const T>(), expected.values<const T>(), tolerance, errors);
  });
}

std::string explain(const Difference& difference, const Array& got, const Array& expected,
                    const std::string& worst_index) {
  if (difference.outside == 0) {
    return fmt::format("the error's L2 norm is beyond its bound, at {:.2g} of the result's",
                       difference.relative_error);
  }
  return fmt::format("{} of {} elements differ; the worst, out{}, is {} and should be {}",
                     difference.outside, got.count(), worst_index,
                     exact_text(got, difference.worst), exact_text(expected, difference.worst));
}

std::string exact_text(const Array& array, int64_t position) {
  return visit_dtype(array.dtype(), [&]<class T>(T) {
    const T x = array.values<const T>()[position];
    if constexpr (is_complex_type<T>) {
      return fmt::format("{0}{1:+}i ({0:a}, {1:a})", x.real(), x.imag());
    } else if constexpr (std::is_floating_point_v<T>) {
      return fmt::format("{0} ({0:a})", x);
    } else {
      return fmt::format("{}", x);
    }
  });
}

}  // namespace libcompute::core
