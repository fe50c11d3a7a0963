// The supervisor's side of a check: it starts the workers, and gathers what they find.
#pragma once

#include "check/launch/build.hpp"
#include "check/report/findings.hpp"
#include "process/worker.hpp"

namespace computectl::check {

// How a worker ended, and what it was doing then.
struct Ending {
  ExitReason exit_reason;
  Json stage = {{"stage", "starting the driver"}, {"compiling", true}};

  [[nodiscard]] bool finished() const { return exit_reason.kind.empty(); }
  // Whether it was running the kernel, as opposed to starting or compiling.
  [[nodiscard]] bool in_kernel() const { return !stage.value("compiling", false); }
  [[nodiscard]] std::string text() const;
};

class Supervisor {
 public:
  // Builds the kernel on the device, and refuses a launch that does not suit it.
  Supervisor(Launch launch, const std::string& device, double deadline, bool rehearse);

  // The runs of an Examination on the device, after the same on the CPU if there is a rehearsal.
  // Gives the first run's contents, unless the kernel crashed or hung.
  std::optional<Contents> examine();
  // One run, rehearsed in the same way. Throws an Error that says why it could not be had.
  Contents run(const std::string& on, Build build, bool nudged = false);
  // Runs a step of check_task.
  Ending work(const std::string& step, Json request, const Emit& on_event) const;

  [[nodiscard]] std::string name() const { return device["name"]; }
  [[nodiscard]] bool is_cpu(const std::string& on) const;

  Launch launch;
  double deadline;
  Json device;   // As device_json gives it.
  Json devices;  // All of them.
  std::string build_log;
  Report report;

 private:
  void choose_local_size(const Json& signature);
  // These two give whether the examination was not cut short by the kernel.
  bool rehearse();
  bool examine_on(const std::string& on, const SharedFile& results);

  SharedLaunch shared_;
  std::string rehearsal_;  // The CPU device, if runs elsewhere are to be tried there first.
  std::string why_no_rehearsal_;
};

}  // namespace computectl::check
