// What the CUDA peers share: device arrays and timing.
#pragma once

#include "peers.hpp"

template <class T>
__global__ void fill_with(Random values, T* array, int64_t count) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) array[i] = values[i];
}

inline unsigned blocks_for(int64_t count, int64_t per_block) {
  return static_cast<unsigned>((count + per_block - 1) / per_block);
}

inline void synchronise() {
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
}

template <class T>
class DeviceArray {
 public:
  // Of zeros.
  explicit DeviceArray(int64_t count) {
    CHECK(cudaMalloc(&data_, count * sizeof(T)));
    CHECK(cudaMemset(data_, 0, count * sizeof(T)));
  }
  DeviceArray(int64_t count, Random values) : DeviceArray(count) {
    fill_with<<<blocks_for(count, 256), 256>>>(values, data_, count);
  }
  explicit DeviceArray(const std::vector<T>& values) : DeviceArray(values.size()) {
    CHECK(cudaMemcpy(data_, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  template <class As = T>
  As* get() const {
    return reinterpret_cast<As*>(data_);
  }

  T at(int64_t index) const {
    T value;
    CHECK(cudaMemcpy(&value, data_ + index, sizeof value, cudaMemcpyDeviceToHost));
    return value;
  }

 private:
  T* data_ = nullptr;
};
