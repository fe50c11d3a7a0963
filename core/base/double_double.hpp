// About 106 bits from two doubles. Constants made with it are the same on every host, which those
// from a maths library or from long double are not.
#pragma once

#include <cmath>

namespace libcompute::core {

struct DoubleDouble {
  double hi = 0;
  double lo = 0;
};

inline constexpr DoubleDouble pi{0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53};
inline constexpr DoubleDouble one_over_pi{0x1.45f306dc9c883p-2, -0x1.6b01ec5417056p-56};
inline constexpr DoubleDouble log2_e{0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};

inline DoubleDouble exact_sum(double a, double b) {
  const double hi = a + b;
  const double b_part = hi - a;
  return {hi, (a - (hi - b_part)) + (b - b_part)};
}

inline DoubleDouble operator-(DoubleDouble a) { return {-a.hi, -a.lo}; }

inline DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble head = exact_sum(a.hi, b.hi);
  return exact_sum(head.hi, head.lo + (a.lo + b.lo));
}

inline DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
  const double hi = a.hi * b.hi;
  return exact_sum(hi, std::fma(a.hi, b.hi, -hi) + (a.hi * b.lo + a.lo * b.hi));
}

inline DoubleDouble operator/(DoubleDouble a, double b) {
  const double hi = a.hi / b;
  return exact_sum(hi, (std::fma(-hi, b, a.hi) + a.lo) / b);
}

// For a > 0.
inline DoubleDouble square_root(DoubleDouble a) {
  const double hi = std::sqrt(a.hi);
  return exact_sum(hi, (std::fma(-hi, hi, a.hi) + a.lo) / (2 * hi));
}

}  // namespace libcompute::core
