// A queue that is an application's CUDA stream. NVIDIA's OpenCL compiles a program to PTX, and the
// CUDA driver runs that on CUDA's own memory. A Memory's handle is then a device address.
#pragma once

#include "opencl/runtime/queue.hpp"

namespace libcompute::opencl {

// Fails with COMPUTE_NO_DEVICE if CUDA's device `ordinal` is none of the profile's.
int64_t index_of_cuda_device(const Profile& profile, int32_t ordinal);

std::unique_ptr<Queue> queue_on_stream(const Hardware& hardware, int32_t ordinal, void* stream);

}  // namespace libcompute::opencl
