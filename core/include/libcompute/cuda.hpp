// cuda.h for C++20.
#pragma once

#include "compute.hpp"
#include "cuda.h"

namespace libcompute {

inline Device adopt_cuda_stream(int32_t ordinal, CUstream_st* stream) {
  return {detail::Adopted{}, [&](compute_device** device) {
            return compute_cuda_adopt_stream(ordinal, stream, device);
          }};
}

inline Buffer adopt_cuda_memory(const Device& device, void* pointer, int64_t bytes) {
  return {detail::Adopted{}, [&](compute_buffer** buffer) {
            return compute_cuda_adopt_memory(device.get(), pointer, bytes, buffer);
          }};
}

inline void* cuda_pointer(const Buffer& buffer) {
  void* pointer = nullptr;
  detail::check(compute_cuda_get_pointer(buffer.get(), &pointer));
  return pointer;
}

}  // namespace libcompute
