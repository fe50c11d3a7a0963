// The extremes and the sums of many reals, at the speed of memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>

namespace libcompute::core {

struct Extremes {
  double least = 0;  // Both include 0.
  double greatest = 0;
  bool finite = true;
  int64_t small = 0;  // How many lie nearer to 0 than the bound that was asked about.
  // The least magnitude but 0. Only a device's survey looks for it.
  double nearest = std::numeric_limits<double>::infinity();

  [[nodiscard]] double magnitude() const { return std::max(-least, greatest); }
  [[nodiscard]] bool has_one_sign() const { return least == 0 || greatest == 0; }

  void add(const Extremes& other) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
    finite &= other.finite;
    small += other.small;
    nearest = std::min(nearest, other.nearest);
  }
};

#ifdef __x86_64__
template <auto Pass, class... Arguments>
[[gnu::target("avx2")]] auto with_avx2(Arguments... arguments) {
  return Pass(arguments...);
}
#endif

// Calls `Pass`, which must always be inlined. The baseline of x86-64 is slower than memory.
template <auto Pass, class... Arguments>
auto in_widest_vectors(Arguments... arguments) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return with_avx2<Pass>(arguments...);
#endif
  return Pass(arguments...);
}

// Of fewer than 2^31 floats or doubles.
template <class Real>
Extremes extremes_of(std::span<const Real> values, Real bound = 0);

// The sum of the values times `scale`, and of the squares of those, in the same order on any host.
template <class Real>
std::array<double, 2> moments_of(std::span<const Real> values, Real scale);

}  // namespace libcompute::core
