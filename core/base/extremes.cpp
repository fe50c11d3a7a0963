#include "base/extremes.hpp"

#include <bit>
#include <cmath>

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

#ifdef __x86_64__
// The baseline has no maximum of such integers, and is slower than memory.
template <class Real>
[[gnu::target("avx2")]] Extremes scan_bits_with_avx2(std::span<const Real> values, Real bound) {
  return scan_bits(values, bound);
}
#endif

}  // namespace

template <class Real>
Extremes extremes_of(std::span<const Real> values, Real bound) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return scan_bits_with_avx2(values, bound);
#endif
  return scan_bits(values, bound);
}

template Extremes extremes_of(std::span<const float>, float);
template Extremes extremes_of(std::span<const double>, double);

}  // namespace libcompute::core
