// The plugin table that all OpenCL profiles share.
#include <cstring>
#include <optional>

#include "opencl/cuda/stream_queue.hpp"
#include "opencl/runtime/queue.hpp"
#include "opencl/runtime/signature.hpp"
#include "opencl/tuning/profiles.hpp"
#include "opencl/workloads.hpp"

// NOLINTBEGIN(readability-identifier-naming): named by the plugin interface.
struct compute_plugin_queue {
  std::unique_ptr<libcompute::opencl::Queue> own;
};
struct compute_plugin_memory {
  libcompute::opencl::Memory memory;
};
struct compute_plugin_plan {
  libcompute::opencl::Queue& queue;
  std::unique_ptr<libcompute::opencl::Work> work;
  std::vector<cl_mem> operands;
  int64_t scratch_bytes;
};
struct compute_plugin_kernel {
  libcompute::opencl::Queue& queue;
  libcompute::opencl::Kernel kernel;
  // Only on OpenCL. It is taken before any launch, since local arguments count towards the kernel's
  // local memory.
  std::optional<libcompute::opencl::Signature> signature;
};
// NOLINTEND(readability-identifier-naming)

namespace libcompute::opencl {
namespace {

std::string& last_error() {
  thread_local std::string message;
  return message;
}

template <class Body>
compute_status guarded(const char* step, Body&& body) noexcept {
  return status_of(last_error(), [&] {
    try {
      body();
    } catch (...) {
      rethrow_as_failure(step);
    }
  });
}

compute_status finish(compute_plugin_queue* queue) {
  return guarded("waiting", [&] { queue->own->finish(); });
}

compute_status allocate(compute_plugin_queue* queue, int64_t bytes, compute_plugin_memory** made) {
  return guarded("allocating",
                 [&] { *made = new compute_plugin_memory{queue->own->allocate(bytes)}; });
}

compute_status wrap(compute_plugin_queue* queue, void* data, int64_t bytes, int32_t writable,
                    compute_plugin_memory** made) {
  return guarded("borrowing host memory", [&] {
    *made = new compute_plugin_memory{queue->own->opencl().wrap(data, bytes, writable != 0)};
  });
}

compute_status part(compute_plugin_memory* whole, int64_t offset, int64_t bytes,
                    compute_plugin_memory** made) {
  return guarded("making a part of a buffer",
                 [&] { *made = new compute_plugin_memory{whole->memory.part(offset, bytes)}; });
}

compute_status write(compute_plugin_queue* queue, compute_plugin_memory* to, int64_t offset,
                     const void* data, int64_t bytes) {
  return guarded("writing to a buffer",
                 [&] { queue->own->write(to->memory, offset, data, bytes); });
}

compute_status read(compute_plugin_queue* queue, compute_plugin_memory* from, int64_t offset,
                    void* data, int64_t bytes) {
  return guarded("reading a buffer", [&] { queue->own->read(from->memory, offset, data, bytes); });
}

compute_status copy(compute_plugin_queue* queue, compute_plugin_memory* from, int64_t from_offset,
                    compute_plugin_memory* to, int64_t to_offset, int64_t bytes) {
  return guarded("copying between buffers", [&] {
    queue->own->copy(from->memory, from_offset, to->memory, to_offset, bytes);
  });
}

compute_status plan_create(compute_plugin_queue* queue, const compute_work* work,
                           compute_plugin_plan** plan) {
  return guarded("planning", [&] {
    Planner planner(*queue->own, *work);
    std::unique_ptr<Work> planned = plan_work(planner, *work);
    *plan =
        new compute_plugin_plan{*queue->own, std::move(planned),
                                std::vector<cl_mem>(work->operand_count), planner.scratch_bytes()};
  });
}

compute_status plan_run(compute_plugin_plan* plan, compute_plugin_memory* const* operands,
                        compute_progress progress, void* user) {
  return guarded("running a plan", [&] {
    for (size_t i = 0; i < plan->operands.size(); ++i)
      plan->operands[i] = operands[i]->memory.get();
    plan->work->run(plan->operands, Runner(plan->queue, progress, user));
  });
}

compute_status kernel_build(compute_plugin_queue* queue, const char* source, const char* name,
                            const char* options, compute_plugin_kernel** kernel) {
  return guarded("building a kernel", [&] {
    compute_plugin_kernel built{*queue->own, queue->own->build(source, name, options)};
    if (const auto* opencl = dynamic_cast<const OpenClQueue*>(&built.queue))
      built.signature.emplace(built.kernel, *opencl);
    *kernel = new compute_plugin_kernel(std::move(built));
  });
}

// The core may be older than this plugin, and its struct shorter.
template <class Info>
void fill_sized(Info value, Info* info) {
  value.size = info->size;
  std::memcpy(info, &value, std::min(value.size, sizeof value));
}

compute_status kernel_describe(compute_plugin_kernel* built, compute_kernel_info* info) {
  return guarded("describing a kernel", [&] {
    if (!built->signature) fail(COMPUTE_UNSUPPORTED, "only OpenCL describes a kernel");
    fill_sized(built->signature->info(), info);
  });
}

compute_status kernel_parameter(compute_plugin_kernel* built, int64_t index,
                                compute_parameter_info* info) {
  return guarded("describing a parameter",
                 [&] { fill_sized(describe_parameter(built->kernel, index), info); });
}

compute_status kernel_launch(compute_plugin_kernel* built, int32_t dimensions,
                             const int64_t* global, const int64_t* local,
                             const compute_plugin_argument* arguments, int64_t count) {
  return guarded("launching a kernel", [&] {
    for (int index = 0; index < count; ++index) {
      const compute_plugin_argument& argument = arguments[index];
      if (argument.memory != nullptr) {
        built->kernel.set(index, argument.memory->memory);
      } else {
        built->kernel.set_bytes(index, argument.value, argument.bytes);
      }
    }
    using Sizes = std::vector<size_t>;
    built->queue.launch(built->kernel, Sizes(global, global + dimensions),
                        local != nullptr ? Sizes(local, local + dimensions) : Sizes());
  });
}

compute_status plan_replace(compute_plugin_plan* plan, compute_plugin_memory* kernel,
                            int32_t conjugate) {
  return guarded("replacing a kernel", [&] {
    plan->work->replace(kernel->memory.get(), conjugate != 0, Runner(plan->queue));
  });
}

compute_status adopt(compute_plugin_queue* queue, void* native, compute_native_memory* info,
                     compute_plugin_memory** made) {
  return guarded("adopting a buffer", [&] {
    const auto* opencl = dynamic_cast<const OpenClQueue*>(queue->own.get());
    compute_native_memory found{.bytes = info->bytes, .whole = native};
    *made = new compute_plugin_memory{
        opencl != nullptr ? adopt_memory(*opencl, static_cast<cl_mem>(native), found)
                          : Memory(nullptr, native)};
    fill_sized(found, info);
  });
}

}  // namespace

compute_plugin shared_table(const Profile& profile) {
  register_profile(profile);
  return {.version = COMPUTE_PLUGIN_VERSION,
          .size = sizeof(compute_plugin),
          .name = profile.name,
          .last_error = [] { return last_error().c_str(); },
          .close = [](compute_plugin_queue* queue) { delete queue; },
          .finish = finish,
          .allocate = allocate,
          .release = [](compute_plugin_memory* memory) { delete memory; },
          .write = write,
          .read = read,
          .copy = copy,
          .plan_create = plan_create,
          .plan_run = plan_run,
          .plan_release = [](compute_plugin_plan* plan) { delete plan; },
          .kernel_build = kernel_build,
          .kernel_launch = kernel_launch,
          .kernel_release = [](compute_plugin_kernel* kernel) { delete kernel; },
          .plan_scratch_bytes = [](compute_plugin_plan* plan) { return plan->scratch_bytes; },
          .wrap = wrap,
          .part = part,
          .kernel_describe = kernel_describe,
          .kernel_parameter = kernel_parameter,
          .native_api = COMPUTE_NATIVE_OPENCL,
          .adopt_memory = adopt,
          .native_queue = [](compute_plugin_queue* queue) -> void* { return queue->own->native(); },
          .native_memory = [](compute_plugin_memory* own) -> void* { return own->memory.get(); },
          .plan_replace = plan_replace};
}

compute_status enumerate(const Profile& profile, int64_t* count) {
  return guarded("listing devices", [&] {
    *count = std::ssize(hardware_of(profile));
    if (*count == 0) throw Failure(COMPUTE_NO_DEVICE, absence_note(profile));
  });
}

compute_status describe(const Profile& profile, int64_t index, compute_device_info* info) {
  return guarded("describing a device", [&] { *info = hardware_of(profile).at(index)->info; });
}

compute_status open(const Profile& profile, int64_t index, compute_plugin_queue** queue) {
  return guarded("opening the device", [&] {
    *queue =
        new compute_plugin_queue{std::make_unique<OpenClQueue>(*hardware_of(profile).at(index))};
  });
}

compute_status adopt_queue(const Profile& profile, void* native, int64_t* index,
                           compute_plugin_queue** queue) {
  return guarded("adopting a queue", [&] {
    auto* const given = static_cast<cl_command_queue>(native);
    *index = index_of_queue(profile, given);
    *queue = new compute_plugin_queue{
        std::make_unique<OpenClQueue>(*hardware_of(profile).at(*index), given)};
  });
}

compute_status adopt_cuda_stream(const Profile& profile, int32_t ordinal, void* stream,
                                 int64_t* index, compute_plugin_queue** queue) {
  return guarded("adopting a stream", [&] {
    *index = index_of_cuda_device(profile, ordinal);
    *queue = new compute_plugin_queue{
        queue_on_stream(*hardware_of(profile).at(*index), ordinal, stream)};
  });
}

}  // namespace libcompute::opencl
