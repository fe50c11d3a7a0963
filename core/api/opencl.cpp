// The C functions of opencl.h. To the core, OpenCL's handles are only pointers.
#include <libcompute/opencl.h>

#include "api/boundary.hpp"
#include "devices/registry.hpp"

using namespace libcompute;
using namespace libcompute::core;

namespace {

const compute_plugin& opencl_plugin(const Device& device) {
  if (device.native_api() != COMPUTE_NATIVE_OPENCL) {
    fail(COMPUTE_UNSUPPORTED, "{} is not an OpenCL device", device.name());
  }
  return device.plugin();
}

}  // namespace

compute_status compute_opencl_adopt_queue(_cl_command_queue* queue, compute_device** device) {
  return guarded([&] {
    required(device, "device") = nullptr;
    if (queue == nullptr) reject("queue is null");
    *device = new compute_device({adopt_device(COMPUTE_NATIVE_OPENCL, queue)});
  });
}

compute_status compute_opencl_adopt_buffer(compute_device* device, _cl_mem* memory,
                                           compute_buffer** buffer) {
  return guarded([&] {
    required(buffer, "buffer") = nullptr;
    const std::shared_ptr<Device> owner = only_device(device);
    opencl_plugin(*owner);
    if (memory == nullptr) reject("memory is null");
    *buffer = new compute_buffer(owner, Native{memory});
  });
}

compute_status compute_opencl_get_queue(compute_device* device, _cl_command_queue** queue) {
  return guarded([&] {
    required(queue, "queue") = nullptr;
    const Device& owner = *only_device(device);
    *queue = static_cast<_cl_command_queue*>(opencl_plugin(owner).native_queue(owner.queue()));
  });
}

compute_status compute_opencl_get_memory(compute_buffer* buffer, _cl_mem** memory) {
  return guarded([&] {
    required(memory, "memory") = nullptr;
    opencl_plugin(required(buffer, "buffer").device());
    *memory = static_cast<_cl_mem*>(buffer->share());
  });
}
