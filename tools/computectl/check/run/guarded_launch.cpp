#include "check/run/guarded_launch.hpp"

#include <chrono>

#include "check/launch/signature.hpp"
#include "common/errors.hpp"

namespace computectl::check {
namespace {

// A stray index is seldom further out than the array is long, or than the launch is large.
int64_t band_bytes(const Launch& launch, const Argument& argument) {
  constexpr int64_t least = 1 << 18;
  constexpr int64_t most = 1 << 23;
  const int64_t launched = std::min(launch.items(), most) * argument.item_bytes;
  const int64_t bytes = std::clamp(std::max(argument.array.bytes(), launched), least, most);
  return bytes - bytes % COMPUTE_PART_ALIGNMENT;
}

uint8_t fill_of(const Trial& trial, Region region, size_t index) {
  const bool band = region == Region::guard_before || region == Region::guard_after;
  const bool chosen = trial.region == region || (band && trial.region == Region::guards);
  return chosen && trial.only.value_or(index) == index ? trial.poison : 0;
}

}  // namespace

void announce_build(const Emit& emit, double deadline) {
  // A deadline that suits a short kernel must not make a slow compiler look hung.
  emit({{"stage", "compiling"}, {"compiling", true}, {"deadline", std::max(deadline, 120.0)}});
}

compute_argument passed(const Argument& argument, const libcompute::Buffer* buffer) {
  if (buffer != nullptr) return {buffer->get(), nullptr, 0};
  return {nullptr, argument.role == Role::value ? argument.array.memory().data() : nullptr,
          argument.array.bytes()};
}

void clear_padding(const Argument& argument, const Array& array) {
  const std::span<std::byte> bytes = array.memory();
  for (const int64_t offset : argument.padding) {
    for (int64_t at = offset; at < std::ssize(bytes); at += argument.item_bytes) bytes[at] = {};
  }
}

GuardedLaunch::GuardedLaunch(libcompute::Device device, const Launch& launch, double deadline,
                             Emit emit)
    : device_(std::move(device)), launch_(launch), deadline_(deadline), emit_(std::move(emit)) {
  for (const size_t index : launch.buffers()) {
    const int64_t bytes = launch.arguments[index].array.bytes();
    const int64_t band = band_bytes(launch, launch.arguments[index]);
    const libcompute::Buffer whole(device_, bytes + 2 * band);
    buffers_.emplace(index, Guarded{band, whole, libcompute::Buffer(whole, band, bytes)});
  }
}

const libcompute::Kernel& GuardedLaunch::kernel(Build build) {
  if (!kernels_.contains(build)) {
    announce_build(emit_, deadline_);
    const libcompute::Kernel built = build_kernel(device_, launch_, build);
    require_fit(device_.info(), built, launch_);
    kernels_.emplace(build, built);
    if (launch_.traits.local_memory && !local_memory_) local_memory_.emplace(device_);
  }
  return kernels_.at(build);
}

bool GuardedLaunch::keeps_local_memory() {
  kernel({});
  return local_memory_ && local_memory_->lasts();
}

void GuardedLaunch::load(size_t index, const Trial& trial) {
  const Argument& argument = launch_.arguments[index];
  const Guarded& buffer = buffers_.at(index);
  const auto fill = [&](Region region, int64_t offset, int64_t bytes) {
    buffer.whole.write(std::vector<uint8_t>(bytes, fill_of(trial, region, index)), offset);
  };
  fill(Region::guard_before, 0, buffer.band);
  fill(Region::guard_after, buffer.band + argument.array.bytes(), buffer.band);
  if (argument.has_values()) {
    buffer.whole.write(argument.array.memory(), buffer.band);
  } else {
    fill(Region::outputs, buffer.band, argument.array.bytes());
  }
}

void GuardedLaunch::unload(size_t index, const Trial& trial, Outcome& outcome) {
  const Argument& argument = launch_.arguments[index];
  const Guarded& buffer = buffers_.at(index);
  const Array& array = outcome.contents[index] = zeros_like(argument.array);
  buffer.whole.read(array.memory(), buffer.band);
  clear_padding(argument, array);

  std::vector<uint8_t> band(buffer.band);
  for (const bool before : {true, false}) {
    buffer.whole.read(band, before ? 0 : buffer.band + array.bytes());
    const uint8_t fill = fill_of(trial, before ? Region::guard_before : Region::guard_after, index);
    if (band == std::vector<uint8_t>(band.size(), fill)) continue;
    const auto changed = [&](uint8_t byte) { return byte != fill; };
    const int64_t reach = before ? band.end() - std::find_if(band.begin(), band.end(), changed)
                                 : band.rend() - std::find_if(band.rbegin(), band.rend(), changed);
    outcome.damage.push_back({index, before, reach, reach > buffer.band - argument.item_bytes});
  }
}

bool GuardedLaunch::builds(Build build) try {
  kernel(build);
  return true;
} catch (const libcompute::Error&) {
  return false;
}

Outcome GuardedLaunch::run(const Trial& trial) {
  const libcompute::Kernel& built = kernel(trial.build);
  emit_({{"stage", trial.title},
         {"poisoned", trial.poison != 0},
         {"reversed", trial.build.reversed},
         {"lagging", trial.build.lag != Lag::none},
         {"deadline", deadline_}});
  Outcome outcome;
  std::vector<compute_argument> arguments;
  for (size_t index = 0; const Argument& argument : launch_.arguments) {
    if (argument.is_buffer()) load(index, trial);
    arguments.push_back(
        passed(argument, argument.is_buffer() ? &buffers_.at(index).part : nullptr));
    outcome.contents.push_back(argument.array);
    ++index;
  }
  if (local_memory_) local_memory_->fill(fill_of(trial, Region::local, 0));
  const Shape& local = trial.local.empty() ? launch_.local : trial.local;
  const Shape& global = trial.global.empty() ? launch_.global : trial.global;
  const auto start = std::chrono::steady_clock::now();
  try {
    built.launch_with(global, local, arguments);
  } catch (const libcompute::Error& error) {
    if (product_of(local) <= built.info().max_group_size) throw;
    reject("the local size is {}, and this kernel's groups hold at most {} work-items ({})",
           sizes_text(local), built.info().max_group_size, error.what());
  }
  device_.finish();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (trial.global.empty()) quickest_ = std::min(quickest_, time.count());
  for (const size_t index : launch_.buffers()) unload(index, trial, outcome);
  return outcome;
}

}  // namespace computectl::check
