// Preloaded, this has every OpenCL device claim memory of its own, so that transfers are staged.
#include "bus.hpp"

#include <CL/cl.h>

#include "preload.hpp"

// NOLINTBEGIN(readability-identifier-naming): named by OpenCL.
EXPORT MockBus* mock_bus() {
  static MockBus bus;
  return &bus;
}

EXPORT cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* value,
                              size_t* size) {
  const cl_int code = REAL(clGetDeviceInfo)(device, name, room, value, size);
  if (name == CL_DEVICE_HOST_UNIFIED_MEMORY && value != nullptr) {
    *static_cast<cl_bool*>(value) = CL_FALSE;
  }
  return code;
}

EXPORT cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* data,
                             cl_int* code) {
  if ((flags & CL_MEM_ALLOC_HOST_PTR) != 0 && mock_bus()->pins_left-- <= 0) {
    if (code != nullptr) *code = CL_OUT_OF_HOST_MEMORY;
    return nullptr;
  }
  return REAL(clCreateBuffer)(context, flags, bytes, data, code);
}

EXPORT cl_int clFlush(cl_command_queue queue) {
  return mock_bus()->chunks_left-- == 0 ? CL_OUT_OF_RESOURCES : REAL(clFlush)(queue);
}
// NOLINTEND(readability-identifier-naming)
