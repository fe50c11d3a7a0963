// A stand-in for NVIDIA's CUDA driver, which runs its kernels on the CPU's OpenCL device.
//
// It is built as libcuda.so.1. Preloaded, it also gives that device a UUID, and has its programs'
// binaries be text with the registers of NVIDIA's PTX. Its device memory is the host's. As the real
// one does, it fails any call that is made without its context.
#include <CL/cl.h>
#include <malloc.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "preload.hpp"

namespace {

constexpr std::array<char, 16> uuid{"a stand-in GPU."};
constexpr std::string_view heading = "// %envreg0 %envreg3 %envreg6 %envreg8\n";
constexpr std::string_view rewritten = "// 0 0 %nctaid.x %nctaid.z\n";
constexpr int failed = 1;
constexpr int invalid_context = 201;

thread_local int pushed = 0;

struct Gpu {
  cl_device_id device = nullptr;
  cl_context context;
  cl_command_queue queue;
  int64_t launches = 0;
  int64_t bytes_read = 0;

  Gpu() {
    std::array<cl_platform_id, 8> platforms{};
    cl_uint count = 0;
    clGetPlatformIDs(platforms.size(), platforms.data(), &count);
    for (cl_platform_id platform : std::span(platforms).first(count)) {
      std::array<char, 256> name{};
      clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
      if (std::string_view(name.data()).starts_with("Portable"))
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
    }
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, 0, nullptr);
  }
};

Gpu& gpu() {
  static Gpu only;
  return only;
}

// The heading, the options on one line, and the source.
std::string text_of(cl_program program) {
  size_t size = 0;
  REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, 0, nullptr, &size);
  std::vector<char> source(size + 1);
  REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, size, source.data(), nullptr);
  std::array<char, 4096> options{};
  clGetProgramBuildInfo(program, gpu().device, CL_PROGRAM_BUILD_OPTIONS, options.size(),
                        options.data(), nullptr);
  return std::string(heading) + options.data() + '\n' + source.data();
}

int copy_bytes(void* to, const void* from, size_t bytes) {
  if (pushed == 0) return invalid_context;
  std::memmove(to, from, bytes);
  return 0;
}

// A pointer becomes a buffer that starts there, and a value has the one size that PoCL takes.
cl_mem set_argument(cl_kernel kernel, cl_uint index, void* value) {
  cl_kernel_arg_address_qualifier space = 0;
  clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, nullptr);
  if (space != CL_KERNEL_ARG_ADDRESS_GLOBAL) {
    for (size_t bytes = malloc_usable_size(value);
         bytes > 0 && clSetKernelArg(kernel, index, bytes, value) != CL_SUCCESS;)
      --bytes;
    return nullptr;
  }
  cl_mem memory =
      clCreateBuffer(gpu().context, CL_MEM_USE_HOST_PTR, 1, *static_cast<void**>(value), nullptr);
  clSetKernelArg(kernel, index, sizeof(cl_mem), &memory);
  return memory;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): named by the drivers.
EXPORT cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* value,
                              size_t* size) {
  if (name != 0x106A || device != gpu().device)
    return REAL(clGetDeviceInfo)(device, name, room, value, size);
  std::memcpy(value, uuid.data(), uuid.size());
  return CL_SUCCESS;
}

EXPORT cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t room, void* value,
                               size_t* size) {
  if (value == nullptr || (name != CL_PROGRAM_BINARY_SIZES && name != CL_PROGRAM_BINARIES)) {
    if (name != CL_PROGRAM_BINARY_SIZES)
      return REAL(clGetProgramInfo)(program, name, room, value, size);
    *size = sizeof(size_t);
  } else if (name == CL_PROGRAM_BINARY_SIZES) {
    *static_cast<size_t*>(value) = text_of(program).size();
  } else {
    text_of(program).copy(*static_cast<char**>(value), std::string::npos);
  }
  return CL_SUCCESS;
}

EXPORT int64_t mock_cuda_launches() { return gpu().launches; }
EXPORT int64_t mock_cuda_bytes_read() { return gpu().bytes_read; }
EXPORT int mock_cuda_contexts() { return pushed; }

EXPORT int cuInit(unsigned /*flags*/) { return 0; }
EXPORT int cuGetErrorString(int /*code*/, const char** text) {
  return *text = "the stand-in refused", 0;
}
EXPORT int cuDeviceGetCount(int* count) { return *count = 1, 0; }
EXPORT int cuDriverGetVersion(int* version) { return *version = 12000, 0; }
EXPORT int cuDeviceGetName(char* name, int room, int /*device*/) {
  return std::strncpy(name, uuid.data(), room), 0;
}
EXPORT int cuDeviceTotalMem_v2(size_t* bytes, int /*device*/) { return *bytes = 1 << 30, 0; }
EXPORT int cuDeviceGetAttribute(int* value, int /*which*/, int /*device*/) { return *value = 8, 0; }
EXPORT int cuDeviceGet(int* device, int ordinal) { return *device = 0, ordinal == 0 ? 0 : 101; }
EXPORT int cuDeviceGetUuid_v2(char* to, int /*device*/) {
  return std::memcpy(to, uuid.data(), uuid.size()), 0;
}
EXPORT int cuDevicePrimaryCtxRetain(void** context, int /*device*/) { return *context = &gpu(), 0; }
EXPORT int cuCtxPushCurrent_v2(void* /*context*/) { return ++pushed, 0; }
EXPORT int cuCtxPopCurrent_v2(void** /*context*/) { return --pushed, 0; }
EXPORT int cuStreamSynchronize(void* /*stream*/) { return pushed > 0 ? 0 : invalid_context; }
EXPORT int cuMemFree_v2(void* memory) { return std::free(memory), 0; }
EXPORT int cuMemAlloc_v2(void** memory, size_t bytes) {
  if (pushed == 0) return invalid_context;
  return posix_memalign(memory, 256, bytes) == 0 ? 0 : 2;
}
EXPORT int cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t bytes, void* /*stream*/) {
  return copy_bytes(to, from, bytes);
}
EXPORT int cuMemcpyDtoDAsync_v2(void* to, const void* from, size_t bytes, void* /*stream*/) {
  return copy_bytes(to, from, bytes);
}
EXPORT int cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t bytes, void* /*stream*/) {
  gpu().bytes_read += static_cast<int64_t>(bytes);
  return copy_bytes(to, from, bytes);
}

EXPORT int cuModuleLoadData(cl_program* module, const char* ptx) {
  if (pushed == 0) return invalid_context;
  if (!std::string_view(ptx).starts_with(rewritten)) return failed;
  const char* source = std::strchr(ptx + rewritten.size(), '\n');
  const std::string options = std::string(ptx + rewritten.size(), source) + " -cl-kernel-arg-info";
  *module = clCreateProgramWithSource(gpu().context, 1, &source, nullptr, nullptr);
  return clBuildProgram(*module, 1, &gpu().device, options.c_str(), nullptr, nullptr) == CL_SUCCESS
             ? 0
             : failed;
}
EXPORT int cuModuleUnload(cl_program module) { return clReleaseProgram(module); }
EXPORT int cuModuleGetFunction(cl_kernel* function, cl_program module, const char* name) {
  return (*function = clCreateKernel(module, name, nullptr)) != nullptr ? 0 : failed;
}

EXPORT int cuLaunchKernel(cl_kernel kernel, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                          unsigned x, unsigned y, unsigned z, unsigned /*shared*/, void* /*stream*/,
                          void** arguments, void** /*extra*/) {
  if (pushed == 0) return invalid_context;
  cl_uint count = 0;
  clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
  std::vector<cl_mem> buffers;
  for (cl_uint index = 0; index < count; ++index) {
    if (cl_mem memory = set_argument(kernel, index, arguments[index])) buffers.push_back(memory);
  }
  const std::array<size_t, 3> local{x, y, z};
  const std::array<size_t, 3> global{local[0] * groups_x, local[1] * groups_y, local[2] * groups_z};
  const cl_int code = clEnqueueNDRangeKernel(gpu().queue, kernel, 3, nullptr, global.data(),
                                             local.data(), 0, nullptr, nullptr);
  clFinish(gpu().queue);
  for (cl_mem memory : buffers) clReleaseMemObject(memory);
  ++gpu().launches;
  return code == CL_SUCCESS ? 0 : failed;
}
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
