#include "check/run/cuda_launch.hpp"

#include "common/errors.hpp"

namespace computectl::check {

CudaLaunch::CudaLaunch(int ordinal, const Launch& launch, double deadline, Emit emit)
    : GuardedLaunch(launch, deadline, std::move(emit)), ordinal_(ordinal) {
  void* context = nullptr;
  call_driver("cuInit", 0U);
  call_driver("cuDevicePrimaryCtxRetain", &context, ordinal);
  call_driver("cuCtxSetCurrent", context);
  for (const size_t index : launch.buffers()) {
    call_driver("cuMemAlloc_v2", &starts_[index],
                launch.arguments[index].array.bytes() + 2 * band_of(index));
    starts_[index] += band_of(index);
  }
}

void CudaLaunch::prepare(Build build) {
  if (build != Build{.unoptimised = build.unoptimised, .uncontracted = build.uncontracted})
    throw libcompute::Error(COMPUTE_UNSUPPORTED, "CUDA has no such build");
  if (programs_.contains(build)) return;
  announce_build(emit_, deadline_);
  programs_.emplace(build, compile_for_gpu(launch_, ordinal_, build));
}

void CudaLaunch::execute(const Trial& trial) {
  const NvidiaProgram& program = programs_.at(trial.build);
  // Loaded anew, its variables start each run alike.
  void* module = nullptr;
  void* kernel = nullptr;
  call_driver("cuModuleLoadData", &module, program.binary.data());
  call_driver("cuModuleGetFunction", &kernel, module, program.names.at(launch_.kernel).c_str());
  for (const Argument& argument : launch_.arguments) {
    if (!argument.is_symbol) continue;
    uint64_t address = 0;
    call_driver("cuModuleGetGlobal_v2", &address, nullptr, module,
                program.names.at(argument.name).c_str());
    call_driver("cuMemcpyHtoD_v2", address, argument.array.memory().data(), argument.array.bytes());
  }
  auto parameters = launch_.packed([&](size_t index) { return starts_.at(index); });
  std::vector<void*> values;
  values.reserve(parameters.size());
  for (std::vector<std::byte>& bytes : parameters) values.push_back(bytes.data());
  std::array<unsigned, 3> grid{1, 1, 1};
  std::array<unsigned, 3> block{1, 1, 1};
  std::ranges::copy(launch_.groups(), grid.begin());
  std::ranges::copy(launch_.local, block.begin());
  const auto shared = static_cast<unsigned>(launch_.dynamic_bytes);
  try {
    constexpr int most_dynamic_shared = 8;
    call_driver("cuFuncSetAttribute", kernel, most_dynamic_shared, shared);
    call_driver("cuLaunchKernel", kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                shared, nullptr, values.data(), nullptr);
  } catch (const libcompute::Error& error) {
    reject("nvidia:{} does not launch this kernel with --block {} and --shared {} ({})", ordinal_,
           sizes_text(launch_.local), shared, error.what());
  }
  call_driver("cuCtxSynchronize");
  call_driver("cuModuleUnload", module);
}

}  // namespace computectl::check
