// A burn-in: a heavy load on one device, with every result checked.
#pragma once

#include "burn/counters.hpp"
#include "process/worker.hpp"

namespace computectl {

// The names of the kernel's operations, in its order.
inline constexpr std::array burn_operations{"float32", "float64", "integer", "local-memory",
                                            "memory"};

struct BurnFault {
  int64_t operation = 0;
  int64_t unit = -1;  // -1 if the device cannot tell.
  uint64_t wrong_bits = 0;
  int64_t byte = 0;  // For memory: the word's place in all that is tested.
  double seconds = 0;
  bool pulsed = false;
};

struct BurnSample {
  double seconds = 0;
  bool pulsed = false;
  Counters counters;
};

struct Burn {
  double seconds = 0;  // 0 if there was none.
  bool interrupted = false;
  bool has_float64 = false;
  int64_t device_units = 0;
  std::vector<int64_t> units;  // Those that took part, if the device can tell.
  int64_t memory_bytes = 0;    // That have been read back at least once.
  double operations = 0;
  double steady_rate = 0;  // Operations in a second.
  int64_t fault_count = 0;
  std::vector<BurnFault> faults;    // The first few of them.
  std::vector<BurnSample> samples;  // The first is from before the load.

  // A counter's values in the steady phase, in rising order.
  [[nodiscard]] std::vector<double> steady(const std::string& counter) const;
  // By how much a counter has grown.
  [[nodiscard]] double growth(const std::string& counter) const;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BurnFault, operation, unit, wrong_bits, byte, seconds, pulsed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BurnSample, seconds, pulsed, counters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Burn, seconds, interrupted, has_float64, device_units, units,
                                   memory_bytes, operations, steady_rate, fault_count, faults,
                                   samples)

struct BurnRequest {
  std::string device;
  double seconds = 0;
  bool all_memory = true;  // Or else only a little of it.
  double deadline = 0;
  std::string root;  // For read_counters.
};

// In a worker of its own. SIGINT and SIGTERM end it early, and `burn` then holds what there is.
ExitReason run_burn(const BurnRequest& request, Burn& burn);

}  // namespace computectl
