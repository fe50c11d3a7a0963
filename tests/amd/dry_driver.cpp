// Stands between the backend and the driver, and compiles and launches nothing. For each kernel
// that is asked for, it prints "kernel", the name, the build options and the source, each with a
// null.
#include <CL/cl.h>

#include <cstdio>
#include <map>
#include <string>

#include "mocks/preload.hpp"

namespace {

std::map<cl_program, std::string>& options_of() {
  static auto* const options = new std::map<cl_program, std::string>;
  return *options;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): named by OpenCL.
EXPORT cl_int clBuildProgram(cl_program program, cl_uint, const cl_device_id*, const char* options,
                             void (*)(cl_program, void*), void*) {
  options_of()[program] = options != nullptr ? options : "";
  return CL_SUCCESS;
}

EXPORT cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* code) {
  size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, nullptr, &size);
  std::string source(size, '\0');
  *code = clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source.data(), nullptr);
  for (const char* field : {"kernel", name, options_of().at(program).c_str(), source.c_str()}) {
    std::printf("%s%c", field, '\0');
  }
  return reinterpret_cast<cl_kernel>(program);
}

EXPORT cl_int clRetainKernel(cl_kernel) { return CL_SUCCESS; }
EXPORT cl_int clReleaseKernel(cl_kernel) { return CL_SUCCESS; }
EXPORT cl_int clSetKernelArg(cl_kernel, cl_uint, size_t, const void*) { return CL_SUCCESS; }
EXPORT cl_int clEnqueueNDRangeKernel(cl_command_queue, cl_kernel, cl_uint, const size_t*,
                                     const size_t*, const size_t*, cl_uint, const cl_event*,
                                     cl_event*) {
  return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)
