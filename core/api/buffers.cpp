// The C functions for device buffers, and for kernels from source that run on them.
#include "api/boundary.hpp"
#include "devices/division.hpp"

using namespace libcompute;
using namespace libcompute::core;

compute_status compute_buffer_create(compute_device* device, int64_t bytes,
                                     compute_buffer** buffer) {
  return guarded([&] {
    required(buffer, "buffer") = nullptr;
    cache::with_room(
        [&] { *buffer = new compute_buffer(only_device(device), bytes, Buffer::Reuse::yes); });
  });
}

compute_status compute_buffer_create_part(compute_buffer* whole, int64_t offset, int64_t bytes,
                                          compute_buffer** part) {
  return guarded([&] {
    required(part, "part") = nullptr;
    *part = new compute_buffer(required(whole, "whole"), offset, bytes);
  });
}

void compute_buffer_release(compute_buffer* buffer) { delete buffer; }

compute_status compute_buffer_write(compute_buffer* buffer, int64_t offset, const void* data,
                                    int64_t bytes) {
  return guarded(
      [&] { cache::with_room([&] { required(buffer, "buffer").write(offset, data, bytes); }); });
}

compute_status compute_buffer_read(compute_buffer* buffer, int64_t offset, void* data,
                                   int64_t bytes) {
  return guarded([&] { required(buffer, "buffer").read(offset, data, bytes); });
}

compute_status compute_buffer_copy(compute_buffer* from, int64_t from_offset, compute_buffer* to,
                                   int64_t to_offset, int64_t bytes) {
  return guarded(
      [&] { required(from, "from").copy_to(from_offset, required(to, "to"), to_offset, bytes); });
}

compute_status compute_kernel_build(compute_device* device, const char* source, const char* name,
                                    const char* options, compute_kernel** kernel) {
  return guarded([&] {
    required(kernel, "kernel") = nullptr;
    if (only_device(device)->native_api() == COMPUTE_NATIVE_CUDA)
      fail(COMPUTE_UNSUPPORTED, "a handle on a CUDA stream runs only the library's own kernels");
    *kernel = new compute_kernel(only_device(device), &required(source, "source"),
                                 &required(name, "name"), options != nullptr ? options : "");
  });
}

compute_status compute_kernel_get_info(compute_kernel* kernel, compute_kernel_info* info) {
  return guarded([&] { write_sized(required(kernel, "kernel").info(), info, "info"); });
}

compute_status compute_kernel_describe_parameter(compute_kernel* kernel, int64_t index,
                                                 compute_parameter_info* info) {
  return guarded([&] { write_sized(required(kernel, "kernel").parameter(index), info, "info"); });
}

compute_status compute_kernel_launch(compute_kernel* kernel, int32_t dimensions,
                                     const int64_t* global, const int64_t* local,
                                     const compute_argument* arguments, int64_t count) {
  return guarded([&] {
    if (dimensions < 1 || dimensions > 3) reject("dimensions is {}; it must be 1 to 3", dimensions);
    if (count < 0) reject("count is {}", count);
    if (count > 0) required(arguments, "arguments");
    required(global, "global");
    std::vector<KernelArgument> passed;
    for (const compute_argument& argument : std::span(arguments, count)) {
      passed.push_back({argument.buffer, argument.value, argument.bytes});
    }
    let_kernels_divide_by_zero();
    required(kernel, "kernel")
        .launch(Shape(global, global + dimensions),
                local != nullptr ? Shape(local, local + dimensions) : Shape(), passed);
  });
}

void compute_kernel_release(compute_kernel* kernel) { delete kernel; }
