// Preloaded, this passes every OpenCL device off as a GPU with memory of its own, and refuses the
// launches that such a GPU would. These variables describe it:
//
//   MOCK_VENDOR_ID, MOCK_LOCAL_KIB, MOCK_MAX_GROUP   by default, those of an AMD GPU under ROCm
//   MOCK_WAVE        the width that ROCm's extension reports; 0 leaves the extension out
//   MOCK_MULTIPLE    the preferred multiple of a group, which is how rusticl reports that width
//   MOCK_FP64        0 hides float64, and refuses programs that use it
//   MOCK_BUS         a PCI bus, which all devices then share
//   MOCK_ROCM        1 gives PoCL the name of ROCm, whose limit on groups a kernel can raise
//   MOCK_CLOVER      1 offers only OpenCL C 1.1, as Mesa's Clover does
//   MOCK_IEEE        0 declares neither denormals nor exact division, as rusticl does, and flushes
//   MOCK_A750_AND_H100   if set, PoCL has the vendor and size of the first, and others of the
//   second
#include <CL/cl_ext.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <numeric>
#include <string>

#include "preload.hpp"

namespace {

size_t setting(const char* name, size_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoul(text, nullptr, 0) : otherwise;
}

size_t max_group() { return setting("MOCK_MAX_GROUP", 256); }
cl_ulong local_bytes() { return 1024 * setting("MOCK_LOCAL_KIB", 64); }
cl_uint wave() { return setting("MOCK_WAVE", 64); }
bool has_fp64() { return setting("MOCK_FP64", 1) != 0; }

bool is_pocl(cl_device_id device) {
  std::array<char, 256> version{};
  REAL(clGetDeviceInfo)(device, CL_DEVICE_VERSION, version.size(), version.data(), nullptr);
  return std::strstr(version.data(), "PoCL") != nullptr;
}

bool is_ieee() { return setting("MOCK_IEEE", 1) != 0; }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): named by OpenCL.
EXPORT cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* value,
                              size_t* size) {
  const auto give_bytes = [&](const void* answer, size_t bytes) {
    if (value != nullptr && room < bytes) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, answer, bytes);
    if (size != nullptr) *size = bytes;
    return CL_SUCCESS;
  };
  const auto give = [&](auto answer) { return give_bytes(&answer, sizeof answer); };
  constexpr cl_device_info preferred_group_multiple = 0x1067;
  constexpr cl_device_info pci_bus_info = 0x410f;
  switch (name) {
    case CL_DEVICE_MAX_COMPUTE_UNITS:
      if (std::getenv("MOCK_A750_AND_H100") == nullptr) break;
      return give(is_pocl(device) ? 448U : 132U);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return give(is_pocl(device) ? 2400U : 1980U);
    case CL_DEVICE_TYPE: return give(cl_device_type{CL_DEVICE_TYPE_GPU});
    case CL_DEVICE_VENDOR_ID:
      if (std::getenv("MOCK_A750_AND_H100") != nullptr)
        return give(is_pocl(device) ? 0x8086U : 0x10deU);
      return give(static_cast<cl_uint>(setting("MOCK_VENDOR_ID", 0x1002)));
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return give(cl_bool{CL_FALSE});
    case CL_DEVICE_LOCAL_MEM_SIZE: return give(local_bytes());
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return give(max_group());
    case CL_DEVICE_WAVEFRONT_WIDTH_AMD: return wave() > 0 ? give(wave()) : CL_INVALID_VALUE;
    case CL_DEVICE_SINGLE_FP_CONFIG:
      if (is_ieee()) break;
      return give(cl_device_fp_config{CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST});
    case CL_DEVICE_OPENCL_C_VERSION:
      if (setting("MOCK_CLOVER", 0) == 0) break;
      return give(std::to_array("OpenCL C 1.1 "));
    case CL_DEVICE_BOARD_NAME_AMD: return give_bytes("mock", 5);
    case preferred_group_multiple: return give(setting("MOCK_MULTIPLE", 64));
    case pci_bus_info:
      return give(std::array{0U, static_cast<cl_uint>(setting("MOCK_BUS", 0)), 0U, 0U});
    case CL_DEVICE_EXTENSIONS: {
      const std::string names = std::string("cl_khr_byte_addressable_store") +
                                (has_fp64() ? " cl_khr_fp64" : "") +
                                (setting("MOCK_BUS", 0) > 0 ? " cl_khr_pci_bus_info" : "") +
                                (wave() > 0 ? " cl_amd_device_attribute_query" : "");
      return give_bytes(names.c_str(), names.size() + 1);
    }
    default: break;
  }
  return REAL(clGetDeviceInfo)(device, name, room, value, size);
}

EXPORT cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room,
                                void* value, size_t* size) {
  constexpr std::string_view rocm = "AMD Accelerated Parallel Processing";
  std::array<char, 256> own{};
  REAL(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, own.size(), own.data(), nullptr);
  if (name != CL_PLATFORM_NAME || setting("MOCK_ROCM", 0) == 0 ||
      !std::string_view(own.data()).starts_with("Portable"))
    return REAL(clGetPlatformInfo)(platform, name, room, value, size);
  if (value != nullptr) std::strncpy(static_cast<char*>(value), rocm.data(), room);
  if (size != nullptr) *size = rocm.size() + 1;
  return CL_SUCCESS;
}

EXPORT cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                             const char* options, void (*notify)(cl_program, void*), void* user) {
  if (!has_fp64() && options != nullptr && std::strstr(options, "REAL_BITS=64") != nullptr) {
    return CL_BUILD_PROGRAM_FAILURE;
  }
  std::string all = options != nullptr ? options : "";
  // PoCL would flush float64 too.
  if (!is_ieee() && all.find("REAL_BITS=64") == std::string::npos) all += " -cl-denorms-are-zero";
  const cl_int code = REAL(clBuildProgram)(program, count, devices, all.c_str(), notify, user);
  return code == CL_INVALID_BUILD_OPTIONS ? CL_INVALID_COMPILER_OPTIONS : code;
}

EXPORT cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                                     const size_t* offset, const size_t* global,
                                     const size_t* local, cl_uint waits, const cl_event* events,
                                     cl_event* event) {
  std::array<size_t, 3> required{};
  REAL(clGetKernelWorkGroupInfo)
  (kernel, nullptr, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required.data(), nullptr);
  const bool raised = setting("MOCK_ROCM", 0) != 0 && required[0] > 0;
  if (local != nullptr && !raised &&
      std::accumulate(local, local + rank, size_t{1}, std::multiplies()) > max_group()) {
    return CL_INVALID_WORK_GROUP_SIZE;
  }
  cl_ulong bytes = 0;
  const cl_int code = REAL(clGetKernelWorkGroupInfo)(kernel, nullptr, CL_KERNEL_LOCAL_MEM_SIZE,
                                                     sizeof bytes, &bytes, nullptr);
  if (code != CL_SUCCESS) return code;
  if (bytes > local_bytes()) return CL_OUT_OF_RESOURCES;
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, global, local, waits, events,
                                      event);
}
// NOLINTEND(readability-identifier-naming)
