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
  // Listing takes a process of its own, which one known device does not need.
  if (list == "auto" ||
      (list.find(':') != std::string::npos && list.find(',') == std::string::npos))
    return {list};
  std::vector<std::string> names;
  for (const std::string& name : devices_named(list, listed_devices(deadline), All::to_test)) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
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
    if (!results.empty() && results.back().burn.interrupted) {
      results.push_back({.name = name, .burn = {.interrupted = true}});
    } else {
      results.push_back((names.size() == 1 ? supervise : supervise_one_of_many)(name, regime));
    }
    if (!common.json) {
      if (results.size() > 1) fmt::print("\n");
      print_verdict(results.back(), verbose);
      std::fflush(stdout);
    }
  }
  return results;
}

// A pass on the CPU is not what somebody who leaves the choice to us is hoping for.
void note_missing_gpu(const Common& common, const std::vector<DeviceResult>& results) {
  const auto is_cpu = [](const DeviceResult& result) {
    return !result.device.is_null() && result.device["kind"] != "gpu";
  };
  if ((common.device == "auto" && std::ranges::any_of(results, is_cpu)) ||
      (common.device == "all" && std::ranges::all_of(results, is_cpu)))
    fmt::print(stderr, "No GPU was found{}; `computectl doctor` says why.\n",
               common.team->has_ranks() ? " for some ranks" : "");
}

std::vector<DeviceResult> test_fleet(const Common& common, const Regime& regime, bool verbose) {
  Team& team = *common.team;
  const std::string name =
      device_for_rank(common.device, listed_devices(regime.deadline), team.local_rank());
  std::vector<DeviceResult> ranks = gather_fleet(team, supervise_one_of_many(name, regime));
  if (team.leads() && !common.json) print_fleet(ranks, verbose);
  return ranks;
}

// The files that a run writes beside its output.
class Reports {
 public:
  Reports(const SelftestArguments& arguments, bool wanted) {
    if (!wanted) return;
    if (arguments.junit) withdraw_junit(junit_.emplace(*arguments.junit));
    if (arguments.prometheus) prometheus_.emplace(*arguments.prometheus);
    if (arguments.html) {
      html_.emplace(*arguments.html)
          .withdraw_report(
              selftest_page_start,
              std::string(selftest_page_start) + "<p>The run did not finish.</p></body></html>\n");
    }
  }

  void write(const std::vector<DeviceResult>& results, const std::string& summary = "") const {
    if (junit_) junit_->write(junit_xml(results));
    if (prometheus_) prometheus_->write(prometheus_text(results));
    if (html_) html_->write(selftest_html(results, summary));
  }

 private:
  std::optional<OutputFile> junit_, prometheus_, html_;
};

std::string level_of(const SelftestArguments& arguments) {
  return !arguments.level.empty() ? arguments.level : arguments.burn ? "quick" : "default";
}

Regime regime_of(const Common& common, const SelftestArguments& arguments) {
  // One check of each kind that compiles little. A short burn then reaches every compute unit.
  constexpr const char* quick_checks =
      "driver,memory/transfer,arithmetic/fma,arithmetic/contraction,arithmetic/division,arithmetic/"
      "denormals,"
      "local-memory/sums,field/1025x31,stencil/37x1024,scale/4x4x1025,convolve/same";
  const bool is_quick = level_of(arguments) == "quick" && arguments.only.empty();
  const double deadline = seconds_in(arguments.deadline, "--deadline");
  const double burn = arguments.burn ? seconds_in(*arguments.burn, "--burn") : is_quick ? 0.3 : 0;
  return {is_quick ? quick_checks : arguments.only,
          common.profile,
          arguments.level == "full",
          deadline,
          arguments.soak ? seconds_in(*arguments.soak, "--soak") : 0,
          {"", burn, arguments.burn.has_value(), deadline, arguments.root}};
}

std::vector<DeviceResult> test(const Common& common, const SelftestArguments& arguments,
                               const Reports& reports) {
  try {
    return (common.team->has_ranks() ? test_fleet : test_devices)(
        common, regime_of(common, arguments), arguments.verbose);
  } catch (const libcompute::Error& error) {
    if (exit_status_for(error.status()) == exit_device) {
      const auto diagnosis = error.status() == COMPUTE_NO_DEVICE ? no_device : "driver-error";
      reports.write({{common.device, nullptr, {failed_start(error.what(), diagnosis)}}});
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
  const Reports reports(arguments, common.team->leads());
  const std::vector<DeviceResult> results = test(common, arguments, reports);
  if (!common.team->leads()) return exit_ok;
  note_missing_gpu(common, results);
  const bool passed = std::ranges::all_of(results, &DeviceResult::passed);
  if (common.json) {
    Json report{{"passed", passed},
                {"level", level_of(arguments)},
                {"numerics_revision", compute_numerics_revision()},
                {"environment", driver_environment()}};
    if (is_fleet) {
      report.update(fleet_json(results));
    } else {
      for (const DeviceResult& result : results) report["devices"].push_back(selftest_json(result));
    }
    print_json(report);
  }
  reports.write(results, is_fleet ? fleet_summary(results, arguments.verbose) : "");
  const bool missing = std::ranges::any_of(results, [](const DeviceResult& result) {
    return !result.checks.empty() && result.checks.front().diagnosis == no_device;
  });
  return missing ? exit_device : passed ? exit_ok : exit_check_failed;
}

}  // namespace computectl
