#include "workloads/convolve/modular.hpp"

namespace libcompute::core {
namespace {

// Splits a polynomial in halves again and again, each half modulo a factor of x^n - 1, or joins
// them back. A whole half shares one root, so the values may be rows of any width, and the
// recursion stays in the cache. `roots` is in bit-reversed order.
template <bool Joins>
void split_in_halves(const Prime prime, std::span<uint64_t> values, size_t width,
                     std::span<const uint64_t> roots, size_t node) {
  const size_t half = values.size() / 2;
  const auto recurse = [&] {
    if (half == width) return;
    split_in_halves<Joins>(prime, values.first(half), width, roots, 2 * node);
    split_in_halves<Joins>(prime, values.last(half), width, roots, 2 * node + 1);
  };
  if (Joins) recurse();
  const uint64_t root = roots[node];
  for (size_t n = 0; n < half; ++n) {
    const uint64_t low = values[n];
    const uint64_t high = Joins ? values[half + n] : prime.product(values[half + n], root);
    values[n] = prime.sum(low, high);
    values[half + n] =
        Joins ? prime.product(prime.difference(low, high), root) : prime.difference(low, high);
  }
  if (!Joins) recurse();
}

template <bool Joins>
void transform_modulo(const Prime& prime, std::span<uint64_t> values, const Size& size) {
  std::vector<uint64_t> roots{prime.residue(1)};
  for (int64_t count = 1; 2 * count < std::ranges::max(size); count *= 2) {
    const uint64_t step = Joins ? prime.inverse(prime.root(4 * count)) : prime.root(4 * count);
    for (int64_t n = 0; n < count; ++n) roots.push_back(prime.product(roots[n], step));
  }
  size_t width = 1;
  for (int axis = 2; axis >= 0; width *= size[axis--]) {
    const size_t line = width * size[axis];
    for (size_t first = 0; size[axis] > 1 && first < values.size(); first += line) {
      split_in_halves<Joins>(prime, values.subspan(first, line), width, roots, 0);
    }
  }
}

}  // namespace

Prime::Prime(uint64_t p) : p_(p), squared_unit_(static_cast<uint64_t>(-static_cast<Wide>(p) % p)) {}

uint64_t Prime::power(uint64_t base, uint64_t exponent) const {
  uint64_t result = residue(1);
  for (; exponent > 0; exponent /= 2, base = product(base, base)) {
    if (exponent % 2 == 1) result = product(result, base);
  }
  return result;
}

// By Proth's theorem, such a number is prime if some a^((p - 1) / 2) is -1, and that a is no
// square.
std::vector<Prime> Prime::largest(int64_t count) {
  constexpr uint64_t step = uint64_t{1} << 32;
  std::vector<Prime> primes;
  for (uint64_t p = (uint64_t{1} << 62) - step + 1; std::ssize(primes) < count; p -= step) {
    Prime candidate(p);
    for (const int64_t base : {3, 5, 7}) {
      candidate.generator_ = candidate.residue(base);
      if (candidate.root(2) != candidate.residue(-1)) continue;
      primes.push_back(candidate);
      break;
    }
  }
  return primes;
}

void convolve_cyclically(const Prime& prime, std::vector<uint64_t>& a, std::vector<uint64_t> b,
                         const Size& size) {
  transform_modulo<false>(prime, a, size);
  transform_modulo<false>(prime, b, size);
  const uint64_t scale = prime.inverse(prime.residue(cells_in(size)));
  for (size_t n = 0; n < a.size(); ++n) a[n] = prime.product(prime.product(a[n], b[n]), scale);
  transform_modulo<true>(prime, a, size);
}

}  // namespace libcompute::core
