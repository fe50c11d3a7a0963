// Preloaded, this fails one chosen OpenCL call, and counts references to OpenCL objects. Retains
// and releases never fail. MOCK_CALLS_LEFT arms it from the start of the process.
#include "calls.hpp"

#include <CL/cl.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string_view>

#include "preload.hpp"

EXPORT MockCalls* mock_calls() {
  static MockCalls calls = [] {
    const char* left = std::getenv("MOCK_CALLS_LEFT");
    return left != nullptr ? MockCalls{std::atoll(left), CL_OUT_OF_RESOURCES} : MockCalls{};
  }();
  return &calls;
}

namespace {

enum class Caller { ours, clfft, clblast };

Caller caller_at(void* address) {
  static auto* const known = new std::map<void*, Caller>;
  const auto [place, is_new] = known->emplace(address, Caller::ours);
  if (Dl_info file{}; is_new && dladdr(address, &file) != 0) {
    if (std::strstr(file.dli_fname, "libclFFT") != nullptr) place->second = Caller::clfft;
    if (std::strstr(file.dli_fname, "libclblast") != nullptr) place->second = Caller::clblast;
  }
  return place->second;
}

// Failures that can end the process inside a library, whatever its caller does. clFFT ignores
// three: it then trips an assertion, launches a kernel whose bounds were never written, or takes
// what was on its stack for the device. CLBlast throws from a destructor.
bool is_fatal(std::string_view function, Caller caller) {
  return caller == Caller::clfft
             ? function == "clGetProgramInfo" || function == "clEnqueueWriteBuffer" ||
                   function == "clGetCommandQueueInfo"
             : caller == Caller::clblast && function == "clCreateBuffer";
}

bool fails(const char* function, Caller caller) {
  MockCalls& calls = *mock_calls();
  if (is_fatal(function, caller)) return false;
  if (std::strstr(function, calls.only) == nullptr || calls.calls_left-- != 0) return false;
  calls.failed = function;
  calls.failed_library = caller != Caller::ours;
  if (std::getenv("MOCK_CALLS_LEFT") != nullptr) std::fprintf(stderr, "mock: %s\n", function);
  return true;
}

void count(int change, Caller caller) {
  if (caller == Caller::ours) mock_calls()->references += change;
}

}  // namespace

#define CALLER caller_at(__builtin_return_address(0))
#define LIST(...) __VA_ARGS__

#define CALL(name, parameters, arguments)                              \
  EXPORT cl_int name parameters {                                      \
    static const auto real = REAL(name);                               \
    return fails(#name, CALLER) ? mock_calls()->code : real arguments; \
  }

#define ENQUEUE(name, parameters, arguments)                                     \
  EXPORT cl_int name(cl_command_queue queue, LIST parameters, cl_uint waits,     \
                     const cl_event* events, cl_event* event) {                  \
    if (fails(#name, CALLER)) return mock_calls()->code;                         \
    const cl_int code = REAL(name)(queue, LIST arguments, waits, events, event); \
    if (code == CL_SUCCESS && event != nullptr) count(1, CALLER);                \
    return code;                                                                 \
  }

#define MAKE(Result, name, references, parameters, arguments) \
  EXPORT Result name(LIST parameters, cl_int* code) {         \
    if (fails(#name, CALLER)) {                               \
      if (code != nullptr) *code = mock_calls()->code;        \
      return nullptr;                                         \
    }                                                         \
    auto* const made = REAL(name)(LIST arguments, code);      \
    if (made != nullptr) count(references, CALLER);           \
    return made;                                              \
  }

#define COUNT(name, Object, change)   \
  EXPORT cl_int name(Object object) { \
    count(change, CALLER);            \
    return REAL(name)(object);        \
  }
#define COUNTED(Kind, Object) COUNT(clRetain##Kind, Object, 1) COUNT(clRelease##Kind, Object, -1)

#define QUERY(name, parameters, arguments)                                            \
  CALL(name, (LIST parameters, cl_uint what, size_t room, void* value, size_t* size), \
       (LIST arguments, what, room, value, size))

// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): named by OpenCL.
COUNTED(Context, cl_context)
COUNTED(CommandQueue, cl_command_queue)
COUNTED(MemObject, cl_mem)
COUNTED(Program, cl_program)
COUNTED(Kernel, cl_kernel)
COUNTED(Event, cl_event)

QUERY(clGetPlatformInfo, (cl_platform_id a), (a))
QUERY(clGetDeviceInfo, (cl_device_id a), (a))
QUERY(clGetContextInfo, (cl_context a), (a))
QUERY(clGetCommandQueueInfo, (cl_command_queue a), (a))
QUERY(clGetMemObjectInfo, (cl_mem a), (a))
QUERY(clGetProgramInfo, (cl_program a), (a))
QUERY(clGetProgramBuildInfo, (cl_program a, cl_device_id b), (a, b))
QUERY(clGetKernelInfo, (cl_kernel a), (a))
QUERY(clGetKernelArgInfo, (cl_kernel a, cl_uint b), (a, b))
QUERY(clGetKernelWorkGroupInfo, (cl_kernel a, cl_device_id b), (a, b))

CALL(clGetPlatformIDs, (cl_uint a, cl_platform_id* b, cl_uint* c), (a, b, c))
CALL(clGetDeviceIDs, (cl_platform_id a, cl_device_type b, cl_uint c, cl_device_id* d, cl_uint* e),
     (a, b, c, d, e))
CALL(clBuildProgram,
     (cl_program a, cl_uint b, const cl_device_id* c, const char* d, void (*e)(cl_program, void*),
      void* f),
     (a, b, c, d, e, f))
CALL(clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void* d), (a, b, c, d))
CALL(clFlush, (cl_command_queue a), (a))

MAKE(cl_context, clCreateContext, 1,
     (const cl_context_properties* a, cl_uint b, const cl_device_id* c,
      void (*d)(const char*, const void*, size_t, void*), void* e),
     (a, b, c, d, e))
MAKE(cl_command_queue, clCreateCommandQueue, 1,
     (cl_context a, cl_device_id b, cl_command_queue_properties c), (a, b, c))
MAKE(cl_mem, clCreateBuffer, 1, (cl_context a, cl_mem_flags b, size_t c, void* d), (a, b, c, d))
MAKE(cl_mem, clCreateSubBuffer, 1,
     (cl_mem a, cl_mem_flags b, cl_buffer_create_type c, const void* d), (a, b, c, d))
MAKE(cl_program, clCreateProgramWithSource, 1,
     (cl_context a, cl_uint b, const char** c, const size_t* d), (a, b, c, d))
MAKE(cl_program, clCreateProgramWithBinary, 1,
     (cl_context a, cl_uint b, const cl_device_id* c, const size_t* d, const unsigned char** e,
      cl_int* f),
     (a, b, c, d, e, f))
MAKE(cl_kernel, clCreateKernel, 1, (cl_program a, const char* b), (a, b))
MAKE(void*, clEnqueueMapBuffer, 0,
     (cl_command_queue a, cl_mem b, cl_bool c, cl_map_flags d, size_t e, size_t f, cl_uint g,
      const cl_event* h, cl_event* i),
     (a, b, c, d, e, f, g, h, i))

ENQUEUE(clEnqueueReadBuffer, (cl_mem a, cl_bool b, size_t c, size_t d, void* e), (a, b, c, d, e))
ENQUEUE(clEnqueueWriteBuffer, (cl_mem a, cl_bool b, size_t c, size_t d, const void* e),
        (a, b, c, d, e))
ENQUEUE(clEnqueueCopyBuffer, (cl_mem a, cl_mem b, size_t c, size_t d, size_t e), (a, b, c, d, e))
ENQUEUE(clEnqueueUnmapMemObject, (cl_mem a, void* b), (a, b))
ENQUEUE(clEnqueueNDRangeKernel,
        (cl_kernel a, cl_uint b, const size_t* c, const size_t* d, const size_t* e),
        (a, b, c, d, e))

// A wait reports a command that has failed, and so has ended.
EXPORT cl_int clFinish(cl_command_queue queue) {
  const cl_int code = REAL(clFinish)(queue);
  return fails("clFinish", CALLER) ? mock_calls()->code : code;
}

EXPORT cl_int clWaitForEvents(cl_uint waits, const cl_event* events) {
  const cl_int code = REAL(clWaitForEvents)(waits, events);
  return fails("clWaitForEvents", CALLER) ? mock_calls()->code : code;
}
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)
