// One check of the self-test, and the judgement of a workload's output that most of them end in.
#pragma once

#include "devices/device.hpp"
#include "selftest/cases.hpp"

namespace libcompute::core {

// The device under test.
struct Subject {
  std::shared_ptr<Device> device;
  std::shared_ptr<Device> cpu;  // The second opinion, if there is one.
  Settings settings;

  [[nodiscard]] Settings in_mode(int32_t mode) const {
    Settings changed = settings;
    changed.mode = mode;
    return changed;
  }
};

struct Finding {
  std::string detail;
  std::string digest;
  int32_t outcome = COMPUTE_CHECK_PASS;
};

struct Check {
  std::string name;
  std::string layer;
  // A Failure fails the check, or skips it if it says that the device lacks what the check needs.
  std::function<Finding(const Subject&)> run;
  // Whether a failure is only a warning, because our own kernels do not depend on what it shows.
  bool advisory = false;
};

// Holds `out` to the reference and, in reproducible mode, to the bits of the CPU device.
Finding judge(const Subject& subject, const std::shared_ptr<const Job>& job, int32_t mode,
              const Array& out, double typical_error = 0);

// Fails unless the two agree. `what` starts the message.
Difference require_agreement(const Array& got, const Array& expected, const Tolerance& tolerance,
                             std::string_view what);

std::vector<Check> scenario_checks();

// Runs the checks that `options.only` selects. Fails if one of them did, or if none ran.
void run_selftest(const std::shared_ptr<Device>& device, const compute_selftest_options& options);

}  // namespace libcompute::core
