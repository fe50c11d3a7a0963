#include "check/run/opencl_launch.hpp"

#include "check/launch/signature.hpp"
#include "common/errors.hpp"

namespace computectl::check {

OpenClLaunch::OpenClLaunch(libcompute::Device device, const Launch& launch, double deadline,
                           Emit emit, std::shared_ptr<Built> built)
    : GuardedLaunch(launch, deadline, std::move(emit)),
      device_(std::move(device)),
      built_(std::move(built)) {
  for (const size_t index : launch.buffers()) {
    const Argument& argument = launch.arguments[index];
    if (argument.image.type != 0) {
      handles_[index] = make_image(device_, argument);
    } else {
      parents_.try_emplace(index, device_, argument.array.bytes() + 2 * band_of(index));
    }
  }
  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    const Argument& argument = launch.arguments[index];
    const size_t owner = argument.role == Role::alias ? argument.owner : index;
    if (argument.is_sampler) handles_[index] = make_sampler(device_, argument);
    if (handles_.contains(owner)) handles_[index] = handles_.at(owner);
    if (!parents_.contains(owner)) continue;
    const int64_t start = band_of(owner) + argument.view_start;
    const int64_t bytes =
        argument.view_bytes > 0 ? argument.view_bytes : launch.arguments[owner].array.bytes();
    views_.emplace(index, argument.view_start == 0
                              ? libcompute::Buffer(parents_.at(owner), start, bytes)
                              : sub_buffer(device_, parents_.at(owner), start, bytes));
  }
}

const libcompute::Kernel& OpenClLaunch::kernel(Build build) {
  if (!built_->kernels.contains(build)) {
    announce_build(emit_, deadline_);
    const libcompute::Kernel built = build_kernel(device_, launch_, build);
    require_fit(device_.info(), built, launch_);
    built_->kernels.emplace(build, built);
    if (launch_.traits.local_memory && !built_->local_memory) built_->local_memory.emplace(device_);
  }
  return built_->kernels.at(build);
}

bool OpenClLaunch::keeps_local_memory() {
  kernel({});
  return built_->local_memory && built_->local_memory->lasts();
}

// An image has no bands, so it moves whole or not at all.
void OpenClLaunch::write(size_t index, int64_t offset, std::span<const std::byte> bytes) {
  if (parents_.contains(index)) return parents_.at(index).write(bytes, band_of(index) + offset);
  if (!bytes.empty())
    write_image(device_, handles_.at(index), launch_.arguments[index].image, bytes.data());
}

void OpenClLaunch::read(size_t index, int64_t offset, std::span<std::byte> bytes) {
  if (parents_.contains(index)) return parents_.at(index).read(bytes, band_of(index) + offset);
  if (!bytes.empty())
    read_image(device_, handles_.at(index), launch_.arguments[index].image, bytes.data());
}

void OpenClLaunch::execute(const Trial& trial) {
  std::vector<compute_argument> arguments;
  std::vector<void*> handles(launch_.arguments.size());
  for (const Argument& argument : launch_.arguments) {
    const size_t index = arguments.size();
    const void* value = argument.role == Role::value ? argument.array.memory().data() : nullptr;
    arguments.push_back(
        argument.is_null()       ? compute_argument{}
        : views_.contains(index) ? compute_argument{views_.at(index).get()}
        : handles_.contains(index)
            ? compute_argument{nullptr, &(handles[index] = handles_.at(index).get()), sizeof(void*)}
            : compute_argument{nullptr, value, argument.array.bytes()});
  }
  if (built_->local_memory) built_->local_memory->fill(trial.fill_of(Area::local));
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
