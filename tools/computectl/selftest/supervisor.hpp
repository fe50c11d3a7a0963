// Runs the self-test on one device through workers, and carries on when one of them dies.
#pragma once

#include "common/commands.hpp"
#include "selftest/results.hpp"

namespace computectl {

struct Regime {
  std::string only;
  std::string profile;
  bool full = false;
  double deadline = 0;  // Seconds for one check.
  double soak = 0;      // Seconds for which to start new rounds.
};

DeviceResult supervise(const std::string& device, const Regime& regime);

}  // namespace computectl
