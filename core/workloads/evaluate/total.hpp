// The reduction of an expression's cells on the host.
#pragma once

#include <array>

#include "job/job.hpp"

namespace libcompute::core {

class Total {
 public:
  Total(int32_t reduction, Dtype dtype) : reduction_(reduction), dtype_(dtype) {}

  void add(std::complex<double> value);
  // The output of a partial sum, as work.h has it.
  void add_digits(const Array& digits);
  // A sum is exact until it is rounded here.
  [[nodiscard]] Array result() const;

 private:
  // In units of 2^-1074, with 32 bits in each digit.
  struct Sum {
    std::array<int64_t, 72> digits{};
    int64_t uncarried = 0;
    double beyond = 0;  // The sum of the NaNs and infinities.

    void add(int64_t whole, int exponent);
    void carry();
    [[nodiscard]] long double rounded_to_odd() const;
  };

  int32_t reduction_;
  Dtype dtype_;
  std::array<Sum, 2> sums_;
  std::optional<double> extreme_;
};

// As NumPy's minimum, with -0 below +0.
inline long double lesser(long double a, long double b) {
  return std::isnan(a) || a < b || (a == b && std::signbit(a)) ? a : b;
}

// Writes an element of a dense array, with the one NaN that devices write.
void store_value(const Array& array, int64_t position, std::complex<long double> value);

}  // namespace libcompute::core
