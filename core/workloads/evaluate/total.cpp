#include "workloads/evaluate/total.hpp"

#include <bit>

namespace libcompute::core {

constexpr int least_exponent = -1074;

void Total::Sum::add(int64_t whole, int exponent) {
  const int place = exponent - least_exponent;
  const int shift = place % 32;
  const int64_t upper = whole >> (32 - shift);
  digits[place / 32] += static_cast<uint32_t>(static_cast<uint64_t>(whole) << shift);
  digits[place / 32 + 1] += upper & UINT32_MAX;
  digits[place / 32 + 2] += upper >> 32;
  if (++uncarried == 1 << 30) carry();
}

void Total::Sum::carry() {
  uncarried = 0;
  for (size_t n = 0; n + 1 < digits.size(); ++n) {
    digits[n + 1] += digits[n] >> 32;
    digits[n] &= UINT32_MAX;
  }
}

// To 64 bits, of which the last is set if any after it is. That then rounds rightly to fewer.
long double Total::Sum::rounded_to_odd() const {
  if (beyond != 0) return beyond;
  Sum size = *this;
  size.carry();
  const bool is_negative = size.digits.back() < 0;
  for (int64_t& digit : size.digits) digit = is_negative ? -digit : digit;
  size.carry();
  uint64_t kept = 0;
  int exponent = least_exponent;
  for (int bit = 32 * static_cast<int>(digits.size()) - 1; bit >= 0; --bit) {
    const uint64_t value = size.digits[bit / 32] >> bit % 32 & 1;
    const bool is_full = kept >> 63 != 0;
    kept = (is_full ? kept : kept << 1) | value;
    exponent += is_full ? 1 : 0;
  }
  return std::ldexp(static_cast<long double>(kept), exponent) * (is_negative ? -1 : 1);
}

void Total::add(std::complex<double> value) {
  if (reduction_ != COMPUTE_REDUCE_SUM) {
    const double sign = reduction_ == COMPUTE_REDUCE_MAX ? -1 : 1;
    extreme_ = sign * static_cast<double>(
                          lesser(sign * extreme_.value_or(value.real()), sign * value.real()));
    return;
  }
  for (const auto& [sum, x] : {std::pair(sums_.data(), value.real()), {&sums_[1], value.imag()}}) {
    if (!std::isfinite(x)) {
      sum->beyond += x;
    } else if (x != 0) {
      const int exponent = std::max(std::ilogb(x) - 52, least_exponent);
      sum->add(static_cast<int64_t>(std::ldexp(x, -exponent)), exponent);
    }
  }
}

void Total::add_digits(const Array& digits) {
  const bool wide = is_double(dtype_);
  for (int64_t at = 0; at < digits.count(); ++at) {
    const int64_t word = digits.values<const int64_t>()[at];
    const auto n = static_cast<int>(at % COMPUTE_SUM_WORDS);
    Sum& sum = sums_[at / COMPUTE_SUM_WORDS];
    if (word == 0) continue;
    if (n < COMPUTE_SUM_WORDS - 3) {
      sum.add(word, wide ? least_exponent + 32 * n : -149 + 16 * n);
    } else {
      sum.beyond += std::array{NAN, INFINITY, -INFINITY}[n - (COMPUTE_SUM_WORDS - 3)];
    }
  }
}

Array Total::result() const {
  Array out(Layout::dense(dtype_, {}));
  store_value(out, 0,
              {extreme_ ? *extreme_ : sums_[0].rounded_to_odd(), sums_[1].rounded_to_odd()});
  return out;
}

void store_value(const Array& array, int64_t position, std::complex<long double> value) {
  if (is_integer(array.dtype())) {
    array.values<uint8_t>()[position] = value.real() != 0 ? 1 : 0;
    return;
  }
  visit_real(array.dtype(), [&]<class Real>(Real) {
    const int64_t parts = is_complex(array.dtype()) ? 2 : 1;
    for (int64_t n = 0; n < parts; ++n) {
      const long double x = n == 0 ? value.real() : value.imag();
      array.values<Real>()[position * parts + n] =
          std::isnan(x) ? std::numeric_limits<Real>::quiet_NaN() : static_cast<Real>(x);
    }
  });
}

}  // namespace libcompute::core
