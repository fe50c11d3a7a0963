// What the CUDA peers share: device arrays, the timing method of `computectl bench`, and output.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>
#include <vector>

// CUDA, cuFFT and cuBLAS all use 0 for success.
#define CHECK(call) require((call) == 0, #call)

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "peers: failed: %s\n", what);
  std::exit(1);
}

template <class T>
std::vector<T> random_values(size_t count, double low, double high, unsigned seed) {
  std::minstd_rand bits(seed);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(low + (high - low) * bits() / bits.max());
  return values;
}

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(size_t count) { CHECK(cudaMalloc(&data_, count * sizeof(T))); }
  explicit DeviceArray(const std::vector<T>& values) : DeviceArray(values.size()) {
    CHECK(cudaMemcpy(data_, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  template <class As = T>
  As* get() const {
    return reinterpret_cast<As*>(data_);
  }

  T at(size_t index) const {
    T value;
    CHECK(cudaMemcpy(&value, data_ + index, sizeof value, cudaMemcpyDeviceToHost));
    return value;
  }

 private:
  T* data_ = nullptr;
};

inline double median_ms(const std::function<void()>& call) {
  const auto time_batch = [&](int calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) call();
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaGetLastError());
    const auto elapsed = std::chrono::steady_clock::now() - start;
    return std::chrono::duration<double, std::milli>(elapsed).count() / calls;
  };
  time_batch(1);
  const int calls = std::clamp(static_cast<int>(20 / time_batch(1)), 1, 200);
  std::vector<double> times(11);
  for (double& time : times) time = time_batch(calls);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

// One line of JSON per variant. tools/peers/compare keeps each peer's fastest.
inline void report(const std::string& row, const char* peer, const std::string& variant,
                   double ms) {
  std::printf("{\"name\": \"%s\", \"peer\": \"%s\", \"variant\": \"%s\", \"ms\": %.6f}\n",
              row.c_str(), peer, variant.c_str(), ms);
}
