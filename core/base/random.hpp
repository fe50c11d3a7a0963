// Seeded inputs that are the same on every host: integer steps, then exact conversions.
#pragma once

#include "base/array.hpp"

namespace libcompute::core {

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // SplitMix64 (Steele, Lea and Flood, 2014).
  uint64_t bits() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
  }

  double uniform(double low, double high) {
    return low + (high - low) * (static_cast<double>(bits() >> 11) * 0x1p-53);
  }

  // The logical values do not depend on `order`.
  Array array(Dtype dtype, Shape shape, double low, double high, Order order = Order::c) {
    const Array made(Layout::dense(dtype, std::move(shape)));
    visit_dtype(dtype, [&]<class T>(T) {
      for (T& value : made.values<T>()) {
        if constexpr (is_complex_type<T>) {
          const double re = uniform(low, high);
          value = T(std::complex<double>(re, uniform(low, high)));
        } else {
          value = static_cast<T>(uniform(low, high));
        }
      }
    });
    return made.as(Layout::dense(dtype, made.layout().shape, order));
  }

 private:
  uint64_t state_;
};

}  // namespace libcompute::core
