// The folder through which the layer, inside the recorded program, hands launches to computectl.
// Each of the program's processes writes there at once, so what ran survives however they end.
//
//   choice     which launches to keep, as JSON
//   counters   the struct below, which all processes map
//   events     a line of JSON for each thing that happened
//   data/      a file for each content, named by its digest
#pragma once

#include <atomic>
#include <set>

#include "formats/record/launches.hpp"

namespace computectl::capture {

inline constexpr const char* spool_variable = "COMPUTECTL_SPOOL";

struct Choice {
  int64_t each = 0;               // So many of each kernel's first launches.
  std::set<std::string> kernels;  // Empty for all.
  Ranges numbers;                 // If not empty, only these.
  int64_t max_bytes = 0;          // Of data and events together.
  int64_t max_event_bytes = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Choice, each, kernels, numbers, max_bytes, max_event_bytes)

struct Counters {
  struct Kernel {
    std::atomic<uint64_t> key;  // 0 while the slot is free.
    std::atomic<int64_t> launches;
  };

  std::atomic<int64_t> launches, objects, bytes, event_bytes;
  std::array<Kernel, 1 << 16> kernels;
};

}  // namespace computectl::capture
