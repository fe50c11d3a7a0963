// Counts every launch, and captures the chosen ones. Such a launch runs alone: the work before it
// is finished first, and the launches of other threads wait.
#include <functional>
#include <shared_mutex>

#include "capture/layer/layer.hpp"

namespace computectl::capture {
namespace {

struct Kernel {
  std::vector<GivenArgument> arguments;
  bool has_hidden_memory = false;
  // From its first launch on.
  std::string name;
  std::shared_ptr<const Source> source;
  size_t slot = 0;
};

struct Launches {
  std::mutex mutex;
  std::map<cl_kernel, Kernel> kernels;
  std::set<cl_command_queue> busy;  // Those with launches that may not have finished.
  std::set<cl_event> user_events;   // Those that are not yet complete.
  std::shared_mutex turn;           // A capture holds it alone.
};
Launches& launches = *new Launches;

// A driver's callback must not wait for anything.
thread_local bool in_callback = false;

// OpenCL leaves it to the program to use each kernel in one thread at a time.
Kernel& state_of(cl_kernel kernel) {
  const std::lock_guard lock(launches.mutex);
  return launches.kernels[kernel];
}

std::shared_lock<std::shared_mutex> share_turn() {
  return in_callback ? std::shared_lock<std::shared_mutex>() : std::shared_lock(launches.turn);
}

bool is_chosen(const std::string& kernel, int64_t number, int64_t of_kernel) {
  const Choice& choice = spool->choice;
  return of_kernel <= choice.each && (choice.kernels.empty() || choice.kernels.contains(kernel)) &&
         (choice.numbers.empty() || !overlap_of(choice.numbers, {{number, number + 1}}).empty());
}

void tell_loss(const std::string& kernel, int64_t number, const std::string& reason) try {
  spool->tell({{"lost", number}, {"kernel", kernel}, {"reason", reason}});
} catch (const std::exception&) {
  // The counters still show that it ran.
}

std::string device_of(cl_command_queue queue) {
  auto* const device = ask<cl_device_id>(next->clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  auto* const platform = ask<cl_platform_id>(next->clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  return ask<std::string>(next->clGetDeviceInfo, device, CL_DEVICE_NAME) + "; " +
         ask<std::string>(next->clGetPlatformInfo, platform, CL_PLATFORM_NAME) + " " +
         ask<std::string>(next->clGetDeviceInfo, device, CL_DRIVER_VERSION);
}

// A launch as the program asked for it.
struct Request {
  cl_command_queue queue;
  cl_kernel kernel;
  cl_uint axes;
  const size_t *offset, *global, *local;
  cl_uint wait_count;
  const cl_event* waits;

  [[nodiscard]] std::vector<int64_t> sizes(const size_t* given) const {
    return given != nullptr && axes <= 3 ? std::vector<int64_t>(given, given + axes)
                                         : std::vector<int64_t>();
  }
};

void finish_earlier_work(const Request& request) {
  std::set<cl_command_queue> queues;
  {
    const std::lock_guard lock(launches.mutex);
    if (!launches.user_events.empty())
      throw Obstacle("a user event was pending, so waiting could have hung the program");
    queues = std::exchange(launches.busy, {});
    queues.insert(request.queue);
    std::ranges::for_each(queues, next->clRetainCommandQueue);
  }
  std::ranges::for_each(queues, next->clFlush);
  if (request.wait_count > 0) next->clWaitForEvents(request.wait_count, request.waits);
  std::ranges::for_each(queues, next->clFinish);
  std::ranges::for_each(queues, next->clReleaseCommandQueue);
}

void require_capturable(const Request& request, const Kernel& kernel,
                        const RecordedLaunch& launch) {
  if (!kernel.source->obstacle.empty()) throw Obstacle(kernel.source->obstacle);
  if (kernel.has_hidden_memory) throw Obstacle("it uses shared virtual memory");
  if (launch.global.empty() || std::ranges::count(launch.global, 0) > 0)
    throw Obstacle("it has no work-items");
  const std::string& options = kernel.source->listed.options;
  if (options.find("-cl-std=CL2") == std::string::npos &&
      options.find("-cl-std=CL3") == std::string::npos)
    return;
  size_t bytes = 0;
  next->clGetProgramBuildInfo(
      ask<cl_program>(next->clGetKernelInfo, request.kernel, CL_KERNEL_PROGRAM),
      ask<cl_device_id>(next->clGetCommandQueueInfo, request.queue, CL_QUEUE_DEVICE),
      CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, sizeof bytes, &bytes, nullptr);
  if (bytes > 0) throw Obstacle("its program keeps global variables between launches");
}

// Sets `code` once it has made the launch.
void capture_launch(const Request& request, const Kernel& kernel, int64_t number,
                    const std::function<cl_int()>& enqueue, std::optional<cl_int>& code) {
  RecordedLaunch launch{number,
                        kernel.name,
                        kernel.source->digest,
                        device_of(request.queue),
                        request.sizes(request.global),
                        request.sizes(request.local),
                        request.sizes(request.offset)};
  if (in_callback) throw Obstacle("it was made from an event's callback");
  require_capturable(request, kernel, launch);
  const std::lock_guard alone(launches.turn);
  Snapshot snapshot(request.queue, request.kernel, kernel.arguments, launch);
  finish_earlier_work(request);
  snapshot.take_before();
  for (const std::string& text : kernel.source->texts) static_cast<void>(spool->store(text));
  spool->tell({{"launch", launch}, {"source", kernel.source->listed}});
  code = enqueue();
  require(*code, "queueing it");
  // If the kernel fails, the record still has what it was given.
  if (next->clFinish(request.queue) == CL_SUCCESS)
    spool->tell({{"finished", number}, {"after", snapshot.take_after()}});
}

cl_int on_launch(const Request& request, const std::function<cl_int()>& enqueue) {
  Kernel& kernel = state_of(request.kernel);
  const int64_t number = ++spool->counters->launches;
  std::optional<cl_int> code;
  try {
    if (!kernel.source) {
      kernel.name =
          ask<std::string>(next->clGetKernelInfo, request.kernel, CL_KERNEL_FUNCTION_NAME);
      kernel.source =
          source_of(ask<cl_program>(next->clGetKernelInfo, request.kernel, CL_KERNEL_PROGRAM));
      kernel.slot = spool->slot_of(kernel.name, kernel.source->digest);
    }
    if (is_chosen(kernel.name, number, ++spool->counters->kernels[kernel.slot].launches)) {
      capture_launch(request, kernel, number, enqueue, code);
      return *code;
    }
  } catch (const std::exception& error) {
    tell_loss(kernel.name, number, error.what());
  }
  const auto turn = share_turn();
  for (const GivenArgument& argument : kernel.arguments) {
    if (auto* const buffer = argument.handle<cl_mem>()) take_as_set(buffer);
  }
  if (!code) code = enqueue();
  const std::lock_guard lock(launches.mutex);
  if (*code == CL_SUCCESS) launches.busy.insert(request.queue);
  return *code;
}

GivenArgument& argument_of(cl_kernel kernel, cl_uint index) {
  std::vector<GivenArgument>& arguments = state_of(kernel).arguments;
  arguments.resize(std::max<size_t>(arguments.size(), index + 1));
  return arguments[index];
}

void hook_kernels(cl_icd_dispatch& table) {
  // A handle's address may be used again.
  table.clCreateKernel = [](auto... all) {
    cl_kernel kernel = next->clCreateKernel(all...);
    if (kernel != nullptr) state_of(kernel) = {};
    return kernel;
  };
  table.clCreateKernelsInProgram = [](cl_program program, cl_uint room, cl_kernel* kernels,
                                      cl_uint* count) {
    cl_uint made = 0;
    const cl_int code = next->clCreateKernelsInProgram(program, room, kernels, &made);
    if (code != CL_SUCCESS) return code;
    if (count != nullptr) *count = made;
    for (cl_uint n = 0; kernels != nullptr && n < made; ++n) state_of(kernels[n]) = {};
    return code;
  };
  table.clCloneKernel = [](cl_kernel model, cl_int* code) {
    cl_kernel kernel = next->clCloneKernel(model, code);
    if (kernel != nullptr) state_of(kernel) = state_of(model);
    return kernel;
  };
  table.clSetKernelArg = [](cl_kernel kernel, cl_uint index, size_t bytes, const void* value) {
    const cl_int code = next->clSetKernelArg(kernel, index, bytes, value);
    const auto* first = static_cast<const uint8_t*>(value);
    if (code == CL_SUCCESS)
      argument_of(kernel, index) = {true, bytes, {first, first + (first != nullptr ? bytes : 0)}};
    return code;
  };
  table.clSetKernelArgSVMPointer = [](cl_kernel kernel, cl_uint index, const void* pointer) {
    const cl_int code = next->clSetKernelArgSVMPointer(kernel, index, pointer);
    if (code == CL_SUCCESS) argument_of(kernel, index) = {};
    return code;
  };
  table.clSetKernelExecInfo = [](cl_kernel kernel, auto... rest) {
    state_of(kernel).has_hidden_memory = true;
    return next->clSetKernelExecInfo(kernel, rest...);
  };
}

void hook_events(cl_icd_dispatch& table) {
  table.clCreateUserEvent = [](cl_context context, cl_int* code) {
    const auto turn = share_turn();
    cl_event event = next->clCreateUserEvent(context, code);
    const std::lock_guard lock(launches.mutex);
    if (event != nullptr) launches.user_events.insert(event);
    return event;
  };
  table.clSetUserEventStatus = [](cl_event event, cl_int status) {
    const cl_int code = next->clSetUserEventStatus(event, status);
    const std::lock_guard lock(launches.mutex);
    if (code == CL_SUCCESS) launches.user_events.erase(event);
    return code;
  };
  using Notify = void (*)(cl_event, cl_int, void*);
  table.clSetEventCallback = [](cl_event event, cl_int status, Notify notify, void* user) {
    using Callback = std::pair<Notify, void*>;
    const Notify marked = [](cl_event done, cl_int state, void* given) {
      const std::unique_ptr<Callback> callback(static_cast<Callback*>(given));
      const bool was_in_one = std::exchange(in_callback, true);
      callback->first(done, state, callback->second);
      in_callback = was_in_one;
    };
    return next->clSetEventCallback(event, status, notify != nullptr ? marked : nullptr,
                                    new Callback(notify, user));
  };
  table.clReleaseCommandQueue = [](cl_command_queue queue) {
    {
      const std::lock_guard lock(launches.mutex);
      launches.busy.erase(queue);
    }
    return next->clReleaseCommandQueue(queue);
  };
}

}  // namespace

void hook_launches(cl_icd_dispatch& table) {
  hook_kernels(table);
  hook_events(table);
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                                    const size_t* offset, const size_t* global, const size_t* local,
                                    cl_uint count, const cl_event* waits, cl_event* event) {
    return on_launch({queue, kernel, axes, offset, global, local, count, waits}, [&] {
      return next->clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, count, waits,
                                          event);
    });
  };
  table.clEnqueueTask = [](cl_command_queue queue, cl_kernel kernel, cl_uint count,
                           const cl_event* waits, cl_event* event) {
    const size_t one = 1;
    return on_launch({queue, kernel, 1, nullptr, &one, &one, count, waits},
                     [&] { return next->clEnqueueTask(queue, kernel, count, waits, event); });
  };
  table.clEnqueueNativeKernel = [](cl_command_queue queue, void (*function)(void*), void* values,
                                   size_t bytes, cl_uint count, const cl_mem* buffers,
                                   auto... rest) {
    std::for_each_n(buffers, buffers != nullptr ? count : 0, take_as_set);
    tell_loss("a native kernel", ++spool->counters->launches, "it is a function of the host");
    return next->clEnqueueNativeKernel(queue, function, values, bytes, count, buffers, rest...);
  };
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
    if (name != nullptr && std::string_view(name) == "clEnqueueCommandBufferKHR")
      tell_loss("a command buffer", 0,
                "the program looked up cl_khr_command_buffer, whose launches are not seen");
    return next->clGetExtensionFunctionAddressForPlatform(platform, name);
  };
}

}  // namespace computectl::capture
