// opencl.h for C++20. Boost.Compute's queues and buffers convert by their get().
#pragma once

#include "compute.hpp"
#include "opencl.h"

namespace libcompute {

inline Device adopt_queue(_cl_command_queue* queue) {
  return {detail::Adopted{},
          [&](compute_device** device) { return compute_opencl_adopt_queue(queue, device); }};
}

inline Buffer adopt_buffer(const Device& device, _cl_mem* memory) {
  return {detail::Adopted{}, [&](compute_buffer** buffer) {
            return compute_opencl_adopt_buffer(device.get(), memory, buffer);
          }};
}

inline _cl_command_queue* opencl_queue(const Device& device) {
  _cl_command_queue* queue = nullptr;
  detail::check(compute_opencl_get_queue(device.get(), &queue));
  return queue;
}

inline _cl_mem* opencl_memory(const Buffer& buffer) {
  _cl_mem* memory = nullptr;
  detail::check(compute_opencl_get_memory(buffer.get(), &memory));
  return memory;
}

}  // namespace libcompute
