// Functions that give the same bits on every host, which those of a maths library do not.
#pragma once

#include <algorithm>
#include <complex>

#include "base/double_double.hpp"

namespace libcompute::core::fast {

using Complex = std::complex<double>;

inline double size_of(Complex z) {
  const double larger = std::max(std::abs(z.real()), std::abs(z.imag()));
  if (larger == 0) return 0;
  z /= larger;
  return larger * std::sqrt(z.real() * z.real() + z.imag() * z.imag());
}

inline double exponential(double x) {
  const DoubleDouble power = DoubleDouble{std::clamp(x, -800.0, 800.0)} * log2_e;
  const double whole = std::rint(power.hi);
  const double rest = ((power.hi - whole) + power.lo) / log2_e.hi;
  double sum = 1;
  for (int n = 14; n > 0; --n) sum = 1 + sum * (rest / n);
  return std::ldexp(sum, static_cast<int>(whole));
}

// For x > 0.
inline double logarithm(double x) {
  double y = (std::ilogb(x) + 0.5) / log2_e.hi;
  for (int step = 0; step < 6; ++step) y += x * exponential(-y) - 1;
  return y;
}

// exp(i pi x).
inline Complex half_turns(DoubleDouble x) {
  const double whole = std::rint(x.hi);
  const double angle = ((x.hi - whole) + x.lo) * pi.hi;
  double cosine = 1;
  double sine = 1;
  for (int n = 22; n > 0; n -= 2) {
    cosine = 1 - cosine * (angle * angle / (n * (n - 1)));
    sine = 1 - sine * (angle * angle / (n * (n + 1)));
  }
  return Complex(cosine, sine * angle) * (std::fmod(whole, 2) == 0 ? 1.0 : -1.0);
}

inline Complex exponential(Complex z) {
  return exponential(z.real()) * half_turns(DoubleDouble{z.imag()} * one_over_pi);
}

// The polynomial T_degree at the Chebyshev node `node` of `count`. Degree 1 gives the node itself.
inline double chebyshev(int64_t degree, int64_t node, int64_t count) {
  const auto turns = static_cast<double>(degree * (2 * node + 1));
  return half_turns(DoubleDouble{turns} / static_cast<double>(2 * count)).real();
}

// What the value at a node adds to a coefficient of the series through `count` nodes.
inline double chebyshev_weight(int64_t degree, int64_t node, int64_t count) {
  return chebyshev(degree, node, count) * (degree == 0 ? 1 : 2) / static_cast<double>(count);
}

}  // namespace libcompute::core::fast
