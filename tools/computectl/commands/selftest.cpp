#include <array>

#include "commands/commands.hpp"
#include "commands/report.hpp"

namespace computectl {

ExitStatus run_selftest(const Common& common, const std::string& only) {
  const libcompute::Device device = open_device(common.device);
  constexpr std::array outcomes{"pass", "fail", "warning", "skipped"};
  std::array<int, outcomes.size()> counts{};
  Json checks = Json::array();
  const auto on_check = [&](const libcompute::Check& check) {
    ++counts.at(check.outcome);
    checks.push_back({{"name", check.name},
                      {"layer", check.layer},
                      {"outcome", outcomes.at(check.outcome)},
                      {"detail", check.detail},
                      {"digest", check.digest},
                      {"seconds", check.seconds}});
    if (common.json) return;
    fmt::print("{:<8} {:<34} {}\n", outcomes.at(check.outcome), check.name, check.detail);
    std::fflush(stdout);
  };
  const bool passed = libcompute::selftest(device, {only, common.profile, on_check});
  if (common.json) {
    print_json({{"device", device_json(device.info())}, {"passed", passed}, {"checks", checks}});
  } else {
    fmt::print("\n{} {}: {} passed, {} failed, {} warnings, {} skipped\n",
               device_title(device.info()), passed ? "PASSED" : "FAILED", counts[0], counts[1],
               counts[2], counts[3]);
  }
  return passed ? exit_ok : exit_check_failed;
}

}  // namespace computectl
