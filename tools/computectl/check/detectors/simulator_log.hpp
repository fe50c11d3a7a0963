// Oclgrind's log, as findings.
#pragma once

#include "check/launch/launch.hpp"
#include "check/report/findings.hpp"
#include "check/source/source.hpp"

namespace computectl::check {

struct Simulated {
  std::vector<Finding> findings;
  int64_t reports = 0;  // With those that are harmless, or say the same as another.
  // The arguments that are also read without an atomic; an empty name stands for local memory.
  std::set<std::string> read_before_atomics;
  bool gave_up = false;
};

// The launch's buffers must have been the first that were allocated, in order.
Simulated read_simulator_log(const std::string& log, const Launch& launch, const Source& source);

}  // namespace computectl::check
