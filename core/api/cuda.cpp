// The C functions of cuda.h. To the core, CUDA's handles are only pointers.
#include <libcompute/cuda.h>

#include "api/boundary.hpp"
#include "devices/registry.hpp"

using namespace libcompute;
using namespace libcompute::core;

namespace {

void require_cuda(const Device& device) {
  if (device.native_api() != COMPUTE_NATIVE_CUDA)
    fail(COMPUTE_UNSUPPORTED, "this handle on {} is not on a CUDA stream; adopt one",
         device.name());
}

}  // namespace

compute_status compute_cuda_adopt_stream(int32_t ordinal, CUstream_st* stream,
                                         compute_device** device) {
  return guarded([&] {
    required(device, "device") = nullptr;
    *device = new compute_device({adopt_device(COMPUTE_NATIVE_CUDA, stream, ordinal)});
  });
}

compute_status compute_cuda_adopt_memory(compute_device* device, void* pointer, int64_t bytes,
                                         compute_buffer** buffer) {
  return guarded([&] {
    required(buffer, "buffer") = nullptr;
    const std::shared_ptr<Device> owner = only_device(device);
    require_cuda(*owner);
    if (bytes < 0 || (pointer == nullptr && bytes > 0))
      reject("pointer is null, or bytes is negative");
    if (reinterpret_cast<uintptr_t>(pointer) % COMPUTE_CUDA_ALIGNMENT != 0) {
      reject("pointer is no multiple of {}; round it down, and give the rest as the array's offset",
             COMPUTE_CUDA_ALIGNMENT);
    }
    *buffer = new compute_buffer(owner, Native{pointer, bytes});
  });
}

compute_status compute_cuda_get_pointer(compute_buffer* buffer, void** pointer) {
  return guarded([&] {
    required(pointer, "pointer") = nullptr;
    require_cuda(required(buffer, "buffer").device());
    *pointer = buffer->share();
  });
}
