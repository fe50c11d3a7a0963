// The functions of the CUDA driver that a queue on a stream needs. They are found at run time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace libcompute::opencl {

struct CudaDriver {
  using Handle = void*;
  using Address = uint64_t;

  int (*init)(unsigned flags);
  int (*error_text)(int code, const char** text);
  int (*device_at)(int* device, int ordinal);
  int (*uuid_of)(std::array<unsigned char, 16>* uuid, int device);
  int (*retain_primary_context)(Handle* context, int device);
  int (*push_context)(Handle context);
  int (*pop_context)(Handle* context);
  int (*allocate)(Address* address, size_t bytes);
  int (*free)(Address address);
  int (*write)(Address to, const void* from, size_t bytes, Handle stream);
  int (*read)(void* to, Address from, size_t bytes, Handle stream);
  int (*copy)(Address to, Address from, size_t bytes, Handle stream);
  int (*finish)(Handle stream);
  int (*load_module)(Handle* module, const void* ptx);
  int (*unload_module)(Handle module);
  int (*function_of)(Handle* function, Handle module, const char* name);
  int (*launch)(Handle function, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                unsigned x, unsigned y, unsigned z, unsigned shared_bytes, Handle stream,
                void** arguments, void** extra);

  // Fails with COMPUTE_NO_DEVICE if there is no driver.
  static const CudaDriver& get();
  // Fails unless `code`, which `what` returned, is 0.
  void check(int code, std::string_view what) const;
};

}  // namespace libcompute::opencl
