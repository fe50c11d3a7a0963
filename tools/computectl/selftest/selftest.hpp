// The parts of `computectl selftest`, and what they share.
#pragma once

#include "burn/burn.hpp"
#include "common/commands.hpp"
#include "common/report.hpp"
#include "process/team.hpp"

namespace computectl {

struct CheckResult {
  std::string name;
  std::string layer;
  std::string detail;
  std::string diagnosis;
  std::string digest;
  std::string replay;  // A command, for a fault.
  int32_t outcome = COMPUTE_CHECK_PASS;
  bool advisory = false;
  bool intermittent = false;
  double seconds = 0;
  int64_t runs = 1;  // More than one in a soak.
  int64_t faults = 0;

  [[nodiscard]] bool is_fault() const {
    return outcome == COMPUTE_CHECK_FAIL || outcome == COMPUTE_CHECK_WARN;
  }
  [[nodiscard]] const char* persistence() const {
    return intermittent ? "intermittent" : "permanent";
  }
};

// For the way from a worker or a rank.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CheckResult, name, layer, detail, diagnosis, digest, replay,
                                   outcome, advisory, intermittent, seconds, runs, faults)

// For a device that got to no check.
CheckResult failed_start(const std::string& why, std::string_view diagnosis);

struct DeviceResult {
  std::string name;
  Json device;  // Null if the driver died before it described the device.
  std::vector<CheckResult> checks;
  int64_t not_run = 0;
  int64_t rounds = 0;
  double seconds = 0;
  Burn burn;
  std::string host;  // Of a rank.

  [[nodiscard]] int64_t count(int32_t outcome, std::string_view layer = "") const;
  // No check failed, and at least one ran to its end.
  [[nodiscard]] bool passed() const;
  // The lowest layer with a failure, or empty.
  [[nodiscard]] std::string layer_at_fault() const;
  // Where its bits may differ from other devices', or empty.
  [[nodiscard]] std::string limit() const;
  // The verdict as a sentence, which starts with PASSED, FAILED or NOT TESTED.
  [[nodiscard]] std::string conclusion() const;
  [[nodiscard]] std::string title() const;
  // Its UUID and PCI address, as far as they are known.
  [[nodiscard]] std::string card() const;
};

void print_verdict(const DeviceResult& result, bool verbose);
Json selftest_json(const DeviceResult& result);
inline constexpr std::string_view junit_start =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"computectl selftest\">\n";
std::string junit_xml(const std::vector<DeviceResult>& results);

std::string prometheus_text(const std::vector<DeviceResult>& results);
inline constexpr std::string_view selftest_page_start = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>computectl selftest</title>
<style>body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; max-width: 54rem; margin: 2rem auto }</style>
</head><body><h1>Self-test</h1>
)";
std::string selftest_html(const std::vector<DeviceResult>& results, const std::string& summary);

std::vector<CheckResult> burn_checks(const Burn& burn, const ExitReason& exit_reason);
std::string burn_summary(const Burn& burn);

struct Regime {
  std::string only;
  std::string profile;
  bool full = false;
  double deadline = 0;  // Seconds for one check.
  double soak = 0;      // Seconds for which to start new rounds.
  BurnRequest burn;     // After the checks, if it has any seconds.
};

DeviceResult supervise(const std::string& device, const Regime& regime);

// Every rank must call this. The leader gets all results, each named by its rank, host and device.
std::vector<DeviceResult> gather_fleet(Team& team, const DeviceResult& own);

// Groups the ranks by device, driver and answers, the largest group first, and names those that
// stand out.
void print_fleet(const std::vector<DeviceResult>& ranks, bool verbose);
// The report's last lines: how many passed, and which ranks stand out.
std::string fleet_summary(const std::vector<DeviceResult>& ranks, bool verbose);
Json fleet_json(const std::vector<DeviceResult>& ranks);

}  // namespace computectl
