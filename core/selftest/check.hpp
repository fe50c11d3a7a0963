// One check of the self-test, and what the layers of checks share.
#pragma once

#include "devices/device.hpp"
#include "selftest/fault.hpp"
#include "workloads/list.hpp"

namespace libcompute::core {

// The device under test.
struct Subject {
  std::shared_ptr<Device> device;
  Settings settings;
  bool full = false;

  [[nodiscard]] Settings in_mode(int32_t mode) const {
    Settings changed = settings;
    changed.mode = mode;
    return changed;
  }
};

// What a check that passed has to say.
struct Finding {
  std::string detail;
  std::string digest;
};

struct Check {
  std::string name;
  // Throws a Fault for a wrong result. Any other Failure fails the check too, or skips it if it
  // says that the device lacks what the check needs.
  std::function<Finding(const Subject&)> run;
  // Whether a fault is only a warning, because our own kernels do not depend on what it shows.
  bool advisory = false;
  bool only_at_full_level = false;
  // Whether a fault is only a warning on a device that flushes denormals, and declares it.
  bool needs_denormals = false;
};

// The layers, from the bottom up.
std::vector<Check> driver_checks();
std::vector<Check> memory_checks();
std::vector<Check> arithmetic_checks();
std::vector<Check> compiler_checks();
std::vector<Check> local_memory_checks();
std::vector<Check> workload_checks();
std::vector<Check> repeatability_checks();
std::vector<Check> scenario_checks();
std::vector<Check> library_checks();

// Shared between layers.
Finding check_private_structs(const Subject& subject, const std::string& options);
Finding check_local_exchange(const Subject& subject, int64_t group, const std::string& options);
Finding check_convolve_repeat(const Subject& subject, int32_t mode);

// Holds `out` to the reference and, in reproducible mode, to the known answer called `name`.
Finding judge(const Subject& subject, const std::string& name,
              const std::shared_ptr<const Job>& job, int32_t mode, const Array& out,
              double typical_error = 0);

// Runs a plan `passes` times, and gives its output if that never changes.
Array run_repeatedly(const Subject& subject, const std::shared_ptr<const Job>& job, int32_t mode,
                     int passes);

// A kernel of kernels/probes/FILE.cl that takes buffers for `inputs`, then one for `out`.
struct Probe {
  const char* file;
  const char* kernel;
  std::string options;
  int64_t items;
  int64_t group = 16;
};
Array run_probe(const Subject& subject, const Probe& probe, const std::vector<Array>& inputs,
                const Layout& out);

// Runs the checks that `options` selects. Fails if one of them did, or if none ran.
void run_selftest(const std::shared_ptr<Device>& device, const compute_selftest_options& options);

}  // namespace libcompute::core
