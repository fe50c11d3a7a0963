// A card's own counters, from NVIDIA's NVML or from amdgpu's files in /sys. Nothing here writes.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "common/report.hpp"

namespace computectl {

// By the names in `counter_kinds`. One that the card does not tell is absent.
using Counters = std::map<std::string, double>;

struct CounterKind {
  const char* name;
  const char* help;
  // What stands for a whole burn.
  enum : uint8_t { highest, lowest, growth } figure = highest;
};

inline constexpr std::array counter_kinds{
    CounterKind{"power_watts", "The card's power"},
    CounterKind{"power_limit_watts", "The card's power limit"},
    CounterKind{"temperature_celsius", "The chip's temperature"},
    CounterKind{"clock_mhz", "The clock of the compute units", CounterKind::lowest},
    CounterKind{"throttled", "1 while heat or a power fault slows the card"},
    CounterKind{"corrected_errors", "Memory errors that ECC has corrected", CounterKind::growth},
    CounterKind{"uncorrected_errors", "Memory errors that ECC could not correct",
                CounterKind::growth},
    CounterKind{"link_width", "The PCI Express lanes in use"},
    CounterKind{"most_link_width", "The PCI Express lanes that the card could use"},
    CounterKind{"free_bytes", "The card's free memory"}};

// `root` holds the /sys to read.
Counters read_counters(const libcompute::DeviceInfo& device, const std::string& root);

}  // namespace computectl
