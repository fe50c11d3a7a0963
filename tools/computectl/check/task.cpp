// The worker's side of a check.
#include <fmt/ranges.h>

#include <cstdlib>

#include "check/detectors/examination.hpp"
#include "check/detectors/rounding.hpp"
#include "check/detectors/watch.hpp"
#include "check/launch/reading.hpp"
#include "check/launch/signature.hpp"
#include "check/run/cuda_launch.hpp"
#include "check/run/watched_launch.hpp"
#include "check/source/cuda.hpp"
#include "check/watch/cuda_signature.hpp"
#include "common/errors.hpp"

namespace computectl {
namespace check {
namespace {

void describe_opencl(const std::string& wanted, Launch& launch, const Emit& emit) {
  // NVIDIA's driver has no warnings for a program that it takes from its cache.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  const libcompute::Device device(wanted);
  Json devices = Json::array();
  for (const libcompute::DeviceInfo& info : libcompute::devices())
    devices.push_back(device_json(info));
  emit({{"device", device_json(device.info())}, {"devices", devices}});
  const std::string code = read_opencl(device, launch);
  write_file(launch.scratch + "/for_cpu", code);
  try {
    emit({{"reading", reading_json(launch)},
          {"signature", describe_kernel(device, launch, tokens_in(code))}});
  } catch (const libcompute::Error& error) {
    const std::string message = error.what();
    // Unlike one of our own kernels that fails to build, this is bad input.
    if (error.status() == COMPUTE_BUILD_FAILED) {
      reject("the kernel does not build on {}:{}", device.info().name,
             message.substr(std::min(message.find('\n'), message.size())));
    }
    // PoCL renames the built-in functions with macros, and with them a kernel of the same name.
    if (message.find(" _cl_" + launch.kernel) == std::string::npos) throw;
    reject("`{}` is a built-in function of OpenCL C, so the kernel needs another name",
           launch.kernel);
  }
}

// The CPU comes first.
void choose_cuda_device(const std::string& wanted, const Compiler& compiler, const Emit& emit) {
  Json devices = nvidia_devices();
  Json cpu = device_json({.kind = COMPUTE_KIND_CPU, .has_float64 = 1});
  cpu.update({{"name", cuda_cpu},
              {"model", "the watcher"},
              {"platform", compiler.is_clang ? "clang" : "g++"},
              {"driver", std::to_string(compiler.version)},
              {"max_group_size", 1024}});
  devices.insert(devices.begin(), cpu);
  const std::string name = wanted == "auto"
                               ? devices[devices.size() > 1 ? 1 : 0]["name"].get<std::string>()
                           : wanted == "cpu:0"                     ? cuda_cpu
                           : wanted == "nvidia" || wanted == "gpu" ? "nvidia:0"
                                                                   : wanted;
  std::vector<std::string> names;
  for (const Json& device : devices) {
    if (names.emplace_back(device["name"]) == name)
      return emit({{"device", device}, {"devices", devices}});
  }
  throw libcompute::Error(COMPUTE_NO_DEVICE,
                          fmt::format("there is no device {} that runs CUDA; this machine has {}",
                                      wanted, fmt::join(names, ", ")));
}

void describe_cuda(const std::string& wanted, Launch& launch, const Emit& emit) {
  const std::optional<Compiler> compiler = find_compiler();
  if (!compiler)
    throw libcompute::Error(COMPUTE_NO_DEVICE,
                            "checking CUDA needs a C++ compiler; install g++ or clang");
  choose_cuda_device(wanted, *compiler, emit);
  const CudaCode code = read_cuda(*compiler, launch.source, launch.kernel, launch.scratch);
  static_cast<Reading&>(launch) = {code.traits, *compiler, "", code.shared};
  write_file(launch.scratch + "/for_cpu", code.for_cpu);
  write_file(launch.scratch + "/for_gpu", code.for_gpu);
  const std::string missing = code.missing.empty()
                                  ? ""
                                  : fmt::format(
                                        "These headers were not found, and were taken to be empty: "
                                        "{}. If the kernel needs one, give its folder with -I.",
                                        fmt::join(code.missing, ", "));
  if (!missing.empty()) emit(event_of(Note{"missing-header", missing}));
  try {
    const Library library(launch, {});
    // Only those in code that the templates' arguments select.
    std::vector<std::string> dynamic;
    for (const std::string& name : code.dynamic) {
      if (library.types.type_named(name + "_computectl") != 0)
        launch.dynamic = dynamic.emplace_back(name);
    }
    if (dynamic.size() > 1)
      emit(event_of(Note{
          "same-array",
          fmt::format(
              "All extern __shared__ arrays start at one address, so `{}` are the same memory.",
              fmt::join(dynamic, "` and `"))}));
    emit({{"reading", reading_json(launch)}, {"signature", describe_cuda_kernel(launch, library)}});
  } catch (const libcompute::Error& error) {
    if (error.status() != COMPUTE_BUILD_FAILED) throw;
    const std::string_view log = error.what();
    if (log.substr(log.rfind('\n', log.find("error:")) + 1).starts_with("--kernel:")) {
      reject(
          "--kernel {} does not name one function. Give its namespace and template arguments, and "
          "for one of several overloads its parameters, as in 'sums::tree<float>(float*, int)'",
          launch.kernel);
    }
    reject(
        "the kernel does not build for the CPU, where check knows most of CUDA but not all:\n{}{}",
        error.what(), missing);
  }
}

std::unique_ptr<GuardedLaunch> open_launch(const Launch& launch, const Json& request,
                                           const Emit& emit) {
  const std::string name = request["device"];
  const double seconds = request["seconds"];
  if (!launch.is_cuda)
    return std::make_unique<OpenClLaunch>(libcompute::Device(name), launch, seconds, emit);
  if (name == cuda_cpu) return std::make_unique<WatchedLaunch>(launch, seconds, emit, false);
  return std::make_unique<CudaLaunch>(std::stoi(name.substr(name.find(':') + 1)), launch, seconds,
                                      emit);
}

void examine_step(Launch& launch, const Json& request, const Emit& emit) {
  const bool may_reverse = request["rehearsed"].get<bool>() || !launch.traits.may_wait;
  const std::unique_ptr<GuardedLaunch> guarded = open_launch(launch, request, emit);
  Examination exam(*guarded, launch, emit);
  if (!launch.is_cuda) emit({{"log", build_log_of(exam.opencl->kernel({}), launch)}});
  const std::vector<Contents> poisoned = poison_outputs(exam);
  vary_order(exam, may_reverse);
  judge_outputs(exam, poisoned);
  poison_unset_bytes(exam);
  if (!launch.is_cuda || request["watched"] == false) poison_guards(exam);
  if (!launch.is_cuda) poison_local_memory(exam);
  judge_race(exam, may_reverse);
  send_contents(request["results"], launch, exam.first);
}

void run_step(Launch& launch, const Json& request, const Emit& emit) {
  vary_inputs(launch, {request["change"], request["argument"]});
  const Trial trial{.title = "its run",
                    .build = {.unoptimised = request["unoptimised"],
                              .uncontracted = request["uncontracted"],
                              .reversed = request["reversed"],
                              .optimised = request["optimised"]}};
  send_contents(request["results"], launch,
                open_launch(launch, request, emit)->run(trial).contents);
}

}  // namespace
}  // namespace check

void check_task(const Json& request, const Emit& emit) {
  check::Launch launch = check::receive_launch(request);
  const std::string step = request["step"];
  check::announce_build(emit, request["seconds"]);
  if (step == "describe")
    return (launch.is_cuda ? check::describe_cuda : check::describe_opencl)(request["device"],
                                                                            launch, emit);
  (step == "watch"     ? check::watch_step
   : step == "examine" ? check::examine_step
                       : check::run_step)(launch, request, emit);
}

}  // namespace computectl
