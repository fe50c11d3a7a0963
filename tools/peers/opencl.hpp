// What the OpenCL peers share: a context on the device whose model PEER_DEVICE names.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdlib>
#include <memory>

#include "peers.hpp"

using ListPlatforms = cl_int (*)(cl_uint, cl_platform_id*, cl_uint*);

inline cl_device_id find_device(ListPlatforms list, const std::string& model) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  if (list == nullptr || list(16, platforms, &count) != CL_SUCCESS) return nullptr;
  for (cl_uint p = 0; p < std::min(count, 16U); ++p) {
    cl_device_id devices[16];
    cl_uint found = 0;
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 16, devices, &found) != CL_SUCCESS)
      continue;
    for (cl_uint d = 0; d < std::min(found, 16U); ++d) {
      char name[256] = "";
      clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, nullptr);
      if (model == name) return devices[d];
    }
  }
  return nullptr;
}

// NVIDIA's driver is often installed without the file that tells the loader of it.
inline ListPlatforms unregistered_driver() {
  void* driver = dlopen("libnvidia-opencl.so.1", RTLD_LAZY);
  void* find = driver != nullptr ? dlsym(driver, "clGetExtensionFunctionAddress") : nullptr;
  if (find == nullptr) return nullptr;
  return reinterpret_cast<ListPlatforms>(
      reinterpret_cast<void* (*)(const char*)>(find)("clIcdGetPlatformIDsKHR"));
}

using Memory = std::shared_ptr<_cl_mem>;

// Lasts until the process ends.
struct OpenCl {
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;

  static OpenCl& get() {
    static OpenCl instance;
    return instance;
  }

  Memory allocate(int64_t floats) const {
    cl_int status = 0;
    cl_mem memory = clCreateBuffer(context, CL_MEM_READ_WRITE, floats * 4, nullptr, &status);
    check_status(status, "clCreateBuffer");
    return {memory, clReleaseMemObject};
  }

  void write(const Memory& to, const std::vector<float>& from) const {
    CHECK(clEnqueueWriteBuffer(queue, to.get(), CL_TRUE, 0, from.size() * 4, from.data(), 0,
                               nullptr, nullptr));
  }

  void read(const Memory& from, int64_t first, int64_t count, float* to) const {
    CHECK(clEnqueueReadBuffer(queue, from.get(), CL_TRUE, first * 4, count * 4, to, 0, nullptr,
                              nullptr));
  }

 private:
  OpenCl() {
    const char* model = std::getenv("PEER_DEVICE");
    require(model != nullptr, "reading the device's model from PEER_DEVICE");
    device = find_device(clGetPlatformIDs, model);
    if (device == nullptr) device = find_device(unregistered_driver(), model);
    require(device != nullptr, std::string("finding the OpenCL device ") + model);
    cl_int status = 0;
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    check_status(status, "clCreateContext");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check_status(status, "clCreateCommandQueue");
  }
};
