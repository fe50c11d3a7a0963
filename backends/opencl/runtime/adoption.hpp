// Checks on an application's own queue and buffers, before they are used as ours.
#pragma once

#include "opencl/runtime/queue.hpp"

namespace libcompute::opencl {

// The index of the queue's device, or of the one that it is a part of, among the profile's.
// COMPUTE_NO_DEVICE if it is not there.
int64_t index_of_queue(const Profile& profile, cl_command_queue queue);

Memory adopt_memory(const Queue& queue, cl_mem memory, compute_native_memory& info);

}  // namespace libcompute::opencl
