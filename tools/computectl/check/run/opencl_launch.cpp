#include "check/run/opencl_launch.hpp"

#include "check/launch/signature.hpp"
#include "common/errors.hpp"

namespace computectl::check {

OpenClLaunch::OpenClLaunch(libcompute::Device device, const Launch& launch, double deadline,
                           Emit emit)
    : GuardedLaunch(launch, deadline, std::move(emit)), device_(std::move(device)) {
  for (const size_t index : launch.buffers()) {
    const int64_t bytes = launch.arguments[index].array.bytes();
    const libcompute::Buffer parent(device_, bytes + 2 * band_of(index));
    buffers_.emplace(index, Guarded{parent, libcompute::Buffer(parent, band_of(index), bytes)});
  }
}

const libcompute::Kernel& OpenClLaunch::kernel(Build build) {
  if (!kernels_.contains(build)) {
    announce_build(emit_, deadline_);
    const libcompute::Kernel built = build_kernel(device_, launch_, build);
    require_fit(device_.info(), built, launch_);
    kernels_.emplace(build, built);
    if (launch_.traits.local_memory && !local_memory_) local_memory_.emplace(device_);
  }
  return kernels_.at(build);
}

bool OpenClLaunch::keeps_local_memory() {
  kernel({});
  return local_memory_ && local_memory_->lasts();
}

void OpenClLaunch::execute(const Trial& trial) {
  std::vector<compute_argument> arguments;
  for (const Argument& argument : launch_.arguments) {
    const void* value = argument.role == Role::value ? argument.array.memory().data() : nullptr;
    arguments.push_back(argument.is_null() ? compute_argument{}
                        : argument.is_buffer()
                            ? compute_argument{buffers_.at(arguments.size()).array.get()}
                            : compute_argument{nullptr, value, argument.array.bytes()});
  }
  if (local_memory_) local_memory_->fill(trial.fill_of(Area::local));
  const libcompute::Kernel& built = kernel(trial.build);
  const Shape& local = trial.local.empty() ? launch_.local : trial.local;
  try {
    built.launch_with(trial.global.empty() ? launch_.global : trial.global, local, arguments);
  } catch (const libcompute::Error& error) {
    if (product_of(local) <= built.info().max_group_size) throw;
    reject("the local size is {}, and this kernel's groups hold at most {} work-items ({})",
           sizes_text(local), built.info().max_group_size, error.what());
  }
  device_.finish();
}

}  // namespace computectl::check
