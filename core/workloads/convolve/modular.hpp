// Arithmetic and transforms modulo primes just under 2^62 that are 1 more than a multiple of 2^32,
// and so have roots of unity for every power of two up to that.
#pragma once

#include "workloads/convolve/window.hpp"

namespace libcompute::core {

// A residue is held times 2^64, so that a product needs no division (Montgomery, 1985).
class Prime {
 public:
  static std::vector<Prime> largest(int64_t count);

  [[nodiscard]] uint64_t value() const { return p_; }

  // Of a number smaller in size than 2^62.
  [[nodiscard]] uint64_t residue(int64_t number) const {
    return product(number < 0 ? number + 2 * p_ : number, squared_unit_);
  }
  [[nodiscard]] int64_t nearest_to_zero(uint64_t residue) const {
    const uint64_t number = product(residue, 1);
    return static_cast<int64_t>(number > p_ / 2 ? number - p_ : number);
  }

  [[nodiscard]] uint64_t sum(uint64_t a, uint64_t b) const { return reduced(a + b - p_); }
  [[nodiscard]] uint64_t difference(uint64_t a, uint64_t b) const { return reduced(a - b); }
  [[nodiscard]] uint64_t product(uint64_t a, uint64_t b) const {
    const Wide whole = static_cast<Wide>(a) * b;
    // The inverse of p modulo 2^64 is 2 - p.
    const Wide multiple = static_cast<Wide>(static_cast<uint64_t>(whole) * (2 - p_)) * p_;
    return reduced(static_cast<uint64_t>(whole >> 64) - static_cast<uint64_t>(multiple >> 64));
  }
  [[nodiscard]] uint64_t power(uint64_t base, uint64_t exponent) const;
  [[nodiscard]] uint64_t inverse(uint64_t a) const { return power(a, p_ - 2); }
  // A root of unity of this order, which is a power of two.
  [[nodiscard]] uint64_t root(int64_t order) const { return power(generator_, (p_ - 1) / order); }

 private:
  __extension__ using Wide = unsigned __int128;

  explicit Prime(uint64_t p);
  // Of a number from -p to p - 1.
  [[nodiscard]] uint64_t reduced(uint64_t number) const {
    return number + (p_ & static_cast<uint64_t>(static_cast<int64_t>(number) >> 63));
  }

  uint64_t p_;
  uint64_t squared_unit_;
  uint64_t generator_ = 0;  // No square, so it generates the roots of those orders.
};

// Replaces `a`. Each side of `size` is a power of two.
void convolve_cyclically(const Prime& prime, std::vector<uint64_t>& a, std::vector<uint64_t> b,
                         const Size& size);

}  // namespace libcompute::core
