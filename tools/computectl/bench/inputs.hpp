// The random arrays of `computectl bench`, and their sizes.
#pragma once

#include <cmath>
#include <future>
#include <libcompute/compute.hpp>
#include <random>
#include <thread>

namespace computectl {

using libcompute::Array;
using libcompute::Order;
using libcompute::Shape;

// Gigabytes are needed quickly, so all cores fill runs, each from a generator of its own.
template <class Real>
Array random_array(compute_dtype dtype, const Shape& shape, double low, double high, uint64_t seed,
                   Order order = Order::c) {
  constexpr int64_t run = 1 << 20;
  Array array(dtype, shape, order);
  auto* values = reinterpret_cast<Real*>(array.memory().data());
  const int64_t count = array.bytes() / sizeof(Real);
  const int64_t threads = std::min<int64_t>(std::thread::hardware_concurrency(), count / run) + 1;
  const auto fill = [=](int64_t thread) {
    for (int64_t first = thread * run; first < count; first += threads * run) {
      // Knuth's constants.
      std::linear_congruential_engine<uint64_t, 6364136223846793005U, 1442695040888963407U, 0> bits(
          std::mt19937_64(seed + first)());
      for (int64_t i = first; i < std::min(first + run, count); ++i) {
        const auto whole = static_cast<int64_t>(bits() >> 11);
        values[i] = static_cast<Real>(low + (high - low) * 0x1p-53 * static_cast<double>(whole));
      }
    }
  };
  std::vector<std::future<void>> tasks(threads);
  for (int64_t thread = 0; thread < threads; ++thread) tasks[thread] = std::async(fill, thread);
  for (std::future<void>& task : tasks) task.get();
  return array;
}

inline Array floats(const Shape& shape, double low, double high, uint64_t seed,
                    Order order = Order::c) {
  return random_array<float>(COMPUTE_FLOAT32, shape, low, high, seed, order);
}

// `count` times the `rank`th root of `factor`, to a positive multiple of `step`.
inline int64_t scaled(int64_t count, double factor, int64_t step, double rank = 1) {
  const double wanted = static_cast<double>(count) * std::pow(factor, 1 / rank);
  return std::max<int64_t>(std::llround(wanted / static_cast<double>(step)), 1) * step;
}

}  // namespace computectl
