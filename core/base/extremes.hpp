// The least and the greatest of many reals, in one pass at the speed of memory.
#pragma once

#include <cmath>
#include <cstring>
#include <span>

namespace libcompute::core {

struct Extremes {
  double least = 0;  // Both include 0.
  double greatest = 0;
  bool finite = true;
  int64_t small = 0;  // How many lie nearer to 0 than the bound that was asked about.

  [[nodiscard]] double magnitude() const { return std::max(-least, greatest); }
  [[nodiscard]] bool has_one_sign() const { return least == 0 || greatest == 0; }

  void add(const Extremes& other) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
    finite &= other.finite;
    small += other.small;
  }
};

// Of at most 2^32 values. Compilers do not vectorise a minimum of floats by themselves.
template <bool Counts, class Real>
Extremes extremes_of(std::span<const Real> values, Real bound = 0) {
  using Vector [[gnu::vector_size(16)]] = Real;
  using Mask = decltype(Vector{} < Vector{});
  constexpr size_t lanes = sizeof(Vector) / sizeof(Real);
  const Mask magnitude = ~reinterpret_cast<Mask>(-Vector{});
  Vector least{};
  Vector greatest{};
  Mask unordered{};
  Mask small{};
  size_t at = 0;
  for (; at + 2 * lanes <= values.size(); at += 2 * lanes) {
    Vector a;
    Vector b;
    std::memcpy(&a, &values[at], sizeof a);
    std::memcpy(&b, &values[at + lanes], sizeof b);
    const Vector low = a < b ? a : b;
    const Vector high = b < a ? a : b;
    least = low < least ? low : least;
    greatest = greatest < high ? high : greatest;
    const Vector sum = a + b;  // NaN also for infinities of both signs.
    unordered |= sum != sum;   // NOLINT(misc-redundant-expression)
    if constexpr (Counts) {
      small -= (reinterpret_cast<Vector>(reinterpret_cast<Mask>(a) & magnitude) < bound) +
               (reinterpret_cast<Vector>(reinterpret_cast<Mask>(b) & magnitude) < bound);
    }
  }
  Extremes found;
  for (size_t lane = 0; lane < lanes; ++lane) {
    found.add({least[lane], greatest[lane], unordered[lane] == 0, small[lane]});
  }
  for (const Real x : values.subspan(at)) found.add({x, x, !std::isnan(x), std::abs(x) < bound});
  found.finite &= std::isfinite(found.magnitude());
  return found;
}

}  // namespace libcompute::core
