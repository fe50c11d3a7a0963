#include "base/extremes.hpp"

#include <bit>
#include <cmath>
#include <numeric>

namespace libcompute::core {
namespace {

// On the bits as integers, which compilers vectorise: as signed ones, the greatest is the largest
// positive number, and as unsigned ones the largest negative. NaNs come out beyond the infinities.
template <class Real>
[[gnu::always_inline]] inline Extremes scan_bits(std::span<const Real> values, Real bound) {
  using Signed = std::conditional_t<sizeof(Real) == 8, int64_t, int32_t>;
  using Unsigned = std::make_unsigned_t<Signed>;
  constexpr Signed magnitude = std::numeric_limits<Signed>::max();
  const auto limit = std::bit_cast<Signed>(bound);
  Signed positive = 0;
  auto negative = std::bit_cast<Unsigned>(-Real{0});
  Signed small = 0;
  for (const Real value : values) {
    const auto bits = std::bit_cast<Signed>(value);
    positive = std::max(positive, bits);
    negative = std::max(negative, static_cast<Unsigned>(bits));
    small += (bits & magnitude) < limit ? 1 : 0;
  }
  const double least = std::bit_cast<Real>(negative);
  const double greatest = std::bit_cast<Real>(positive);
  return {least, greatest, std::isfinite(least) && std::isfinite(greatest), small};
}

template <class Real>
[[gnu::always_inline]] inline std::array<double, 2> add_up(std::span<const Real> values,
                                                           Real scale) {
  constexpr size_t chains = 128 / sizeof(Real);
  std::array<Real, chains> sums{};
  std::array<Real, chains> squares{};
  const auto add = [&](size_t chain, Real value) {
    sums[chain] += value * scale;
    squares[chain] += (value * scale) * (value * scale);
  };
  size_t at = 0;
  for (; at + chains <= values.size(); at += chains) {
    for (size_t n = 0; n < chains; ++n) add(n, values[at + n]);
  }
  for (; at < values.size(); ++at) add(0, values[at]);
  return {std::accumulate(sums.begin(), sums.end(), 0.0),
          std::accumulate(squares.begin(), squares.end(), 0.0)};
}

}  // namespace

template <class Real>
Extremes extremes_of(std::span<const Real> values, Real bound) {
  return in_widest_vectors<scan_bits<Real>>(values, bound);
}

template <class Real>
std::array<double, 2> moments_of(std::span<const Real> values, Real scale) {
  return in_widest_vectors<add_up<Real>>(values, scale);
}

template Extremes extremes_of(std::span<const float>, float);
template Extremes extremes_of(std::span<const double>, double);
template std::array<double, 2> moments_of(std::span<const float>, float);
template std::array<double, 2> moments_of(std::span<const double>, double);

}  // namespace libcompute::core
