#include <sstream>

#include "formats/base/numbers.hpp"
#include "formats/base/output_file.hpp"
#include "process/worker.hpp"
#include "selftest/selftest.hpp"

namespace computectl {
namespace {

// In a worker, since a driver may die in listing them.
Json listed_devices(double deadline) {
  Json devices = Json::array();
  run_isolated({{"task", "devices"}}, deadline,
               [&](const Json& event) { devices = event["devices"]; });
  return devices;
}

std::vector<std::string> device_names(const std::string& list, double deadline) {
  std::vector<std::string> names;
  if (list == "all") {
    for (const Json& device : listed_devices(deadline)) {
      if (device["kind"] != "reference") names.push_back(device["name"]);
    }
    // With no device, or a driver that dies in listing them, trying `auto` tells the user why.
    if (names.empty()) names.emplace_back("auto");
    return names;
  }
  std::istringstream words(list);
  for (std::string name; std::getline(words, name, ',');) names.push_back(name);
  if (names.empty()) reject("--device is empty");
  return names;
}

constexpr std::string_view no_device = "no-device";

// One missing device must not cost the others their report.
DeviceResult supervise_one_of_many(const std::string& name, const Regime& regime) {
  try {
    return supervise(name, regime);
  } catch (const libcompute::Error& error) {
    if (error.status() != COMPUTE_NO_DEVICE) throw;
    return {name, nullptr, {failed_start(error.what(), no_device)}};
  }
}

std::vector<DeviceResult> test_devices(const Common& common, const Regime& regime, bool verbose) {
  std::vector<DeviceResult> results;
  const std::vector<std::string> names = device_names(common.device, regime.deadline);
  for (const std::string& name : names) {
    results.push_back((names.size() == 1 ? supervise : supervise_one_of_many)(name, regime));
    const DeviceResult& result = results.back();
    if (name == "auto" && !result.device.is_null() && result.device["kind"] != "gpu") {
      fmt::print(stderr, "No GPU was found; `computectl doctor` says why.\n");
    }
    if (common.json) continue;
    if (results.size() > 1) fmt::print("\n");
    print_verdict(result, verbose);
    std::fflush(stdout);
  }
  return results;
}

std::vector<DeviceResult> test_fleet(const Common& common, const Regime& regime, bool verbose) {
  Team& team = *common.team;
  const std::string name =
      device_for_rank(common.device, listed_devices(regime.deadline), team.local_rank());
  std::vector<DeviceResult> ranks = gather_fleet(team, supervise_one_of_many(name, regime));
  if (team.leads() && !common.json) print_fleet(ranks, verbose);
  return ranks;
}

std::vector<DeviceResult> test(const Common& common, const SelftestArguments& arguments,
                               const std::optional<OutputFile>& junit) {
  if (junit) withdraw_junit(*junit);
  const Regime regime{arguments.only, common.profile, arguments.full,
                      seconds_in(arguments.deadline, "--deadline"),
                      arguments.soak ? seconds_in(*arguments.soak, "--soak") : 0};
  try {
    return (common.team->has_ranks() ? test_fleet : test_devices)(common, regime,
                                                                  arguments.verbose);
  } catch (const libcompute::Error& error) {
    if (junit && exit_status_for(error.status()) == exit_device) {
      const auto diagnosis = error.status() == COMPUTE_NO_DEVICE ? no_device : "driver-error";
      junit->write(junit_xml({{common.device, nullptr, {failed_start(error.what(), diagnosis)}}}));
    }
    throw;
  }
}

}  // namespace

void withdraw_junit(const OutputFile& file) {
  const CheckResult unfinished = failed_start("The run did not finish", "unfinished");
  file.withdraw_report(junit_start, junit_xml({{"selftest", nullptr, {unfinished}}}));
}

ExitStatus run_selftest(const Common& common, const SelftestArguments& arguments) {
  const bool is_fleet = common.team->has_ranks();
  const std::optional<OutputFile> junit(common.team->leads() ? arguments.junit : std::nullopt);
  const std::vector<DeviceResult> results = test(common, arguments, junit);
  if (!common.team->leads()) return exit_ok;
  const bool passed = std::ranges::all_of(results, &DeviceResult::passed);
  if (common.json) {
    Json report{{"passed", passed},
                {"level", arguments.full ? "full" : "default"},
                {"numerics_revision", compute_numerics_revision()},
                {"environment", driver_environment()}};
    if (is_fleet) {
      report.update(fleet_json(results));
    } else {
      for (const DeviceResult& result : results) report["devices"].push_back(selftest_json(result));
    }
    print_json(report);
  }
  if (junit) junit->write(junit_xml(results));
  const bool missing = std::ranges::any_of(results, [](const DeviceResult& result) {
    return !result.checks.empty() && result.checks.front().diagnosis == no_device;
  });
  return missing ? exit_device : passed ? exit_ok : exit_check_failed;
}

}  // namespace computectl
