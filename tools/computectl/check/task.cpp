// The worker's side of a check.
#include <cstdlib>

#include "check/detectors/examination.hpp"
#include "check/detectors/rounding.hpp"
#include "check/detectors/simulator.hpp"
#include "check/launch/signature.hpp"
#include "common/errors.hpp"

namespace computectl {
namespace check {
namespace {

void describe_step(const libcompute::Device& device, const Launch& launch, const Emit& emit) {
  Json devices = Json::array();
  for (const libcompute::DeviceInfo& info : libcompute::devices())
    devices.push_back(device_json(info));
  emit({{"device", device_json(device.info())}, {"devices", devices}});
  try {
    emit({{"signature", describe_kernel(device, launch)}});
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

void examine_step(const libcompute::Device& device, Launch& launch, const Json& request,
                  const Emit& emit) {
  const bool may_reverse = request["rehearsed"].get<bool>() || !launch.traits.may_wait;
  Examination exam(device, launch, request["seconds"], emit);
  emit({{"log", build_log_of(exam.guarded.kernel({}), launch)}});
  const std::vector<Contents> poisoned = poison_outputs(exam);
  vary_order(exam, may_reverse);
  judge_outputs(exam, poisoned);
  poison_guards(exam);
  poison_local_memory(exam);
  judge_race(exam, may_reverse);
  send_contents(request["results"], launch, exam.first);
}

void run_step(const libcompute::Device& device, Launch& launch, const Json& request,
              const Emit& emit) {
  if (request["nudged"].get<bool>()) nudge_inputs(launch);
  const Trial trial{
      .title = "its run",
      .build = {request["unoptimised"], request["uncontracted"], request["reversed"]}};
  send_contents(request["results"], launch,
                GuardedLaunch(device, launch, request["seconds"], emit).run(trial).contents);
}

}  // namespace
}  // namespace check

void check_task(const Json& request, const Emit& emit) {
  check::Launch launch = check::receive_launch(request);
  const std::string step = request["step"];
  if (step == "simulate") return check::simulate_step(launch, request, emit);
  // NVIDIA's driver has no warnings for a program that it takes from its cache.
  if (step == "describe") setenv("CUDA_CACHE_DISABLE", "1", 1);
  const libcompute::Device device(request["device"].get<std::string>());
  check::announce_build(emit, request["seconds"]);
  if (step == "describe") return check::describe_step(device, launch, emit);
  (step == "examine" ? check::examine_step : check::run_step)(device, launch, request, emit);
}

}  // namespace computectl
