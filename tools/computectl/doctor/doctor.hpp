// Why a device is missing. Each examination adds its findings to a list.
#pragma once

#include <filesystem>

#include "common/report.hpp"

namespace computectl {

struct Diagnosis {
  std::string id;
  bool is_problem;  // Else a note, which needs no action.
  std::string text;
  std::string remedy;
};

struct Examination {
  std::filesystem::path root;  // Where /etc, /dev and /sys are found.
  Json devices = Json::array();
  std::vector<Diagnosis> findings;

  [[nodiscard]] bool has_backend(const std::string& name) const;
};

// Seconds for which a driver may be silent.
inline constexpr double doctor_deadline = 60;

// The registered drivers, and installed ones that are not registered.
void examine_drivers(Examination& examination);
// GPUs on the bus, and access to their device nodes.
void examine_hardware(Examination& examination);

}  // namespace computectl
