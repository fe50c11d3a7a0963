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

// How many of the launch's groups the watcher ran.
enum class Coverage { none, some, all };

class Supervisor {
 public:
  // Builds the kernel on the device, and refuses a launch that does not suit it.
  Supervisor(Launch launch, const std::string& device, double deadline, bool rehearse);

  // The runs of an Examination on the device. Before them come the watcher's if it is `wanted`, and
  // the same runs on the CPU if there is a rehearsal. Gives the first run's contents, if it ended.
  std::optional<Contents> examine(bool wanted);
  // One run, rehearsed in the same way. Throws an Error that says why it could not be had.
  Contents run(const std::string& on, Build build, Variation inputs = {});

  [[nodiscard]] std::string name() const { return device["name"]; }
  [[nodiscard]] bool is_cpu(const std::string& on) const;

  Launch launch;
  double deadline;
  Json device;   // As device_json gives it.
  Json devices;  // All of them.
  std::string build_log;
  Report report;
  Coverage coverage = Coverage::none;
  std::optional<Contents> watched;  // What the watcher's first run gave, if it ran every group.
  std::vector<Finding> suspicions;  // For Report::locate.

 private:
  // Runs a step of check_task.
  Ending work(const std::string& step, Json request, const Emit& on_event) const;
  // For the events of an Examination.
  void take(const Json& event, const std::string& on);
  void watch(bool wanted);
  void add_sightings();
  // Why the kernel must not run on the device, after what the watcher saw; empty if it may.
  [[nodiscard]] std::string hazard() const;
  std::optional<Contents> examine_cuda();
  std::optional<Contents> examine_opencl();
  void choose_local_size(const Json& signature);
  // These two give whether the examination was not cut short by the kernel.
  bool rehearse();
  bool examine_on(const std::string& on, const SharedFile& results);

  SharedLaunch shared_;
  std::string rehearsal_;  // The CPU device, if runs elsewhere are to be tried there first.
  std::string why_no_rehearsal_;
  std::vector<Finding> seen_;  // By the watcher.
  // The arguments that are also read without an atomic; an empty name stands for other memory.
  std::set<std::string> read_beside_atomics_;
};

}  // namespace computectl::check
