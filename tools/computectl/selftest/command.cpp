#include <sstream>

#include "files/numbers.hpp"
#include "files/output_file.hpp"
#include "isolation/worker.hpp"
#include "selftest/supervisor.hpp"

namespace computectl {
namespace {

std::vector<std::string> device_names(const std::string& list, double deadline) {
  std::vector<std::string> names;
  if (list == "all") {
    run_isolated({{"task", "devices"}}, deadline, [&](const Json& event) {
      for (const Json& device : event["devices"]) {
        if (device["kind"] != "reference") names.push_back(device["name"]);
      }
    });
    // With no device, or a driver that dies in listing them, trying `auto` tells the user why.
    if (names.empty()) names.emplace_back("auto");
    return names;
  }
  std::istringstream words(list);
  for (std::string name; std::getline(words, name, ',');) names.push_back(name);
  if (names.empty()) reject("--device is empty");
  return names;
}

}  // namespace

ExitStatus run_selftest(const Common& common, const SelftestArguments& arguments) {
  const Regime regime{arguments.only, common.profile, arguments.full,
                      seconds_in(arguments.deadline, "--deadline"),
                      arguments.soak ? seconds_in(*arguments.soak, "--soak") : 0};
  const std::optional<OutputFile> junit(arguments.junit);
  std::vector<DeviceResult> results;
  Json devices = Json::array();
  bool passed = true;
  bool missing = false;
  const std::vector<std::string> names = device_names(common.device, regime.deadline);
  for (const std::string& name : names) {
    try {
      results.push_back(supervise(name, regime));
    } catch (const libcompute::Error& error) {
      // One missing device must not cost the others their report.
      if (names.size() == 1 || error.status() != COMPUTE_NO_DEVICE) throw;
      missing = true;
      results.push_back({name,
                         nullptr,
                         {{.name = "driver/start",
                           .layer = "driver",
                           .detail = error.what(),
                           .diagnosis = "no-device",
                           .replay = "computectl devices",
                           .outcome = COMPUTE_CHECK_FAIL,
                           .faults = 1}}});
    }
    const DeviceResult& result = results.back();
    passed &= result.passed();
    devices.push_back(selftest_json(result));
    if (name == "auto" && !result.device.is_null() && result.device["kind"] != "gpu") {
      fmt::print(stderr, "No GPU was found; `computectl doctor` says why.\n");
    }
    if (common.json) continue;
    if (results.size() > 1) fmt::print("\n");
    print_verdict(result, arguments.verbose);
    std::fflush(stdout);
  }
  if (common.json) {
    print_json({{"passed", passed},
                {"level", arguments.full ? "full" : "default"},
                {"numerics_revision", compute_numerics_revision()},
                {"environment", driver_environment()},
                {"devices", devices}});
  }
  if (junit) {
    const std::string xml = junit_xml(results);
    junit->write({std::as_bytes(std::span(xml))});
  }
  return missing ? exit_device : passed ? exit_ok : exit_check_failed;
}

}  // namespace computectl
