// What the self-test found on each device, and the forms in which that is reported.
#include <fmt/format.h>

#include <array>

#include "common/markup.hpp"
#include "selftest/selftest.hpp"

namespace computectl {
namespace {

constexpr std::array outcome_names{"pass", "fail", "warning", "skipped"};

// One fault usually fails many checks, and the first few say it all.
constexpr int64_t faults_shown = 4;

void print_layers(const DeviceResult& result) {
  fmt::print("  {:<14} {:<8} {}\n", "LAYER", "VERDICT", "CHECKS");
  std::vector<std::string> layers;
  for (const CheckResult& check : result.checks) {
    if (std::ranges::count(layers, check.layer) == 0) layers.push_back(check.layer);
  }
  for (const std::string& layer : layers) {
    std::string counts;
    const char* verdict = "skipped";
    constexpr std::array words{"passed", "failed", "warned", "skipped"};
    for (const int32_t outcome :
         {COMPUTE_CHECK_SKIP, COMPUTE_CHECK_PASS, COMPUTE_CHECK_WARN, COMPUTE_CHECK_FAIL}) {
      const int64_t count = result.count(outcome, layer);
      if (count == 0) continue;
      verdict = outcome == COMPUTE_CHECK_FAIL ? "FAIL" : outcome_names.at(outcome);
      counts =
          fmt::format("{} {}{}{}", count, words.at(outcome), counts.empty() ? "" : ", ", counts);
    }
    fmt::print("  {:<14} {:<8} {}\n", layer, verdict, counts);
  }
}

void print_faults(const DeviceResult& result, int32_t outcome, bool verbose) {
  int64_t seen = 0;
  for (const CheckResult& check : result.checks) {
    if (check.diagnosis == "no-denormals" && !verbose) continue;
    if (check.outcome != outcome || (++seen > faults_shown && !verbose)) continue;
    const std::string rate =
        check.runs > 1 ? fmt::format(", in {} of {} rounds", check.faults, check.runs) : "";
    fmt::print("\n{} {}: {}, {}{}\n  {}\n  Replay: {}\n",
               outcome == COMPUTE_CHECK_FAIL ? "FAIL" : "WARNING", check.name, check.diagnosis,
               check.persistence(), rate, check.detail, check.replay);
  }
  if (seen > faults_shown && !verbose)
    fmt::print("\n... and {} more; --verbose shows them.\n", seen - faults_shown);
}

int64_t checks_without_denormals(const DeviceResult& result) {
  return std::ranges::count(result.checks, "no-denormals", &CheckResult::diagnosis);
}

}  // namespace

std::string DeviceResult::limit() const {
  return checks_without_denormals(*this) == 0
             ? ""
             : "The driver declares that it has no float32 denormals. Its bits may differ from "
               "other devices' "
               "where a float32 input, intermediate value or result is not zero and is under "
               "1.18e-38 in size, and nowhere else.";
}

std::string DeviceResult::conclusion() const {
  if (checks.empty() && burn.interrupted) return "NOT TESTED: the run was interrupted before it.";
  if (passed()) {
    const std::string start = burn.interrupted ? "PASSED, as far as it got" : "PASSED";
    const int64_t warnings = count(COMPUTE_CHECK_WARN) - checks_without_denormals(*this);
    if (count(COMPUTE_CHECK_WARN, "burn") > 0)
      return start + ", with a warning from the card's counters.";
    if (warnings == 0) return start + (limit().empty() ? "." : ", with that limit.");
    return fmt::format(
        "{}, with {} warning{} about things that libcompute's own kernels do not use.", start,
        warnings, warnings == 1 ? "" : "s");
  }
  const std::string layer = layer_at_fault();
  if (layer.empty()) return "FAILED: no check could run.";
  if (layer == "driver")
    return "FAILED in the driver. `computectl doctor` tries each driver alone.";
  return fmt::format("FAILED. The lowest layer at fault is: {}.{}", layer,
                     not_run > 0 ? fmt::format(" {} checks were not run.", not_run) : "");
}

CheckResult failed_start(const std::string& why, std::string_view diagnosis) {
  return {.name = "driver/start",
          .layer = "driver",
          .detail = why,
          .diagnosis = std::string(diagnosis),
          .replay = "computectl devices",
          .outcome = COMPUTE_CHECK_FAIL,
          .faults = 1};
}

int64_t DeviceResult::count(int32_t outcome, std::string_view layer) const {
  return std::ranges::count_if(checks, [&](const CheckResult& check) {
    return check.outcome == outcome && (layer.empty() || check.layer == layer);
  });
}

bool DeviceResult::passed() const {
  const auto gave_values = [](const CheckResult& check) {
    constexpr std::array no_values{"crash", "hang", "build-failed", "driver-error",
                                   "out-of-memory"};
    return check.outcome != COMPUTE_CHECK_SKIP &&
           std::ranges::count(no_values, check.diagnosis) == 0;
  };
  return count(COMPUTE_CHECK_FAIL) == 0 && std::ranges::any_of(checks, gave_values);
}

std::string DeviceResult::layer_at_fault() const {
  const auto found = std::ranges::find(checks, COMPUTE_CHECK_FAIL, &CheckResult::outcome);
  return found != checks.end() ? found->layer : "";
}

std::string DeviceResult::title() const {
  if (device.is_null()) return name;
  Json named = device;
  named["name"] = name;
  return device_title(named);
}

std::string DeviceResult::card() const {
  std::string text;
  for (const auto& [key, label] : {std::pair("uuid", "UUID"), {"pci_address", "PCI"}}) {
    const std::string value = device.is_null() ? "" : device.value(key, "");
    if (!value.empty()) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", label, value);
  }
  return text;
}

void print_verdict(const DeviceResult& result, bool verbose) {
  fmt::print("{}\n", result.title());
  if (result.burn.seconds > 0 && !result.card().empty()) fmt::print("{}\n", result.card());
  for (const CheckResult& check : result.checks) {
    if (!verbose || check.is_fault()) continue;
    fmt::print("  {:<8} {:<38} {}\n", outcome_names.at(check.outcome), check.name, check.detail);
  }
  if (!result.checks.empty()) print_layers(result);
  if (result.burn.seconds > 0) fmt::print("\n{}\n", burn_summary(result.burn));
  print_faults(result, COMPUTE_CHECK_FAIL, verbose);
  print_faults(result, COMPUTE_CHECK_WARN, verbose);
  if (const std::string limit = result.limit(); !limit.empty()) fmt::print("\nLIMIT: {}\n", limit);
  fmt::print("\n{} {} ({}{:.1f} s)\n", result.name, result.conclusion(),
             result.rounds > 1 ? fmt::format("{} rounds, ", result.rounds) : "", result.seconds);
}

Json selftest_json(const DeviceResult& result) {
  Json checks = Json::array();
  for (const CheckResult& check : result.checks) {
    Json entry{{"name", check.name},
               {"layer", check.layer},
               {"outcome", outcome_names.at(check.outcome)},
               {"detail", check.detail},
               {"digest", check.digest},
               {"seconds", check.seconds},
               {"runs", check.runs}};
    if (check.is_fault()) {
      entry.update({{"diagnosis", check.diagnosis},
                    {"persistence", check.persistence()},
                    {"faults", check.faults},
                    {"replay", check.replay}});
    }
    checks.push_back(entry);
  }
  const std::string layer = result.layer_at_fault();
  return {{"name", result.name},
          {"device", result.device},
          {"passed", result.passed()},
          {"layer_at_fault", layer.empty() ? Json() : Json(layer)},
          {"limit", result.limit().empty() ? Json() : Json(result.limit())},
          {"not_run", result.not_run},
          {"seconds", result.seconds},
          {"checks", checks},
          {"burn", result.burn.seconds > 0 ? Json(nlohmann::json(result.burn)) : Json()}};
}

std::string junit_xml(const std::vector<DeviceResult>& results) {
  std::string xml(junit_start);
  for (const DeviceResult& result : results) {
    // Skips alone would read as a pass.
    const int nothing_ran = !result.passed() && result.layer_at_fault().empty() ? 1 : 0;
    xml += fmt::format(
        "<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" skipped=\"{}\" time=\"{:.3f}\">\n",
        escaped(result.title()), result.checks.size() + nothing_ran,
        result.count(COMPUTE_CHECK_FAIL) + nothing_ran, result.count(COMPUTE_CHECK_SKIP),
        result.seconds);
    for (const CheckResult& check : result.checks) {
      const std::string detail = escaped(check.detail);
      const std::string account =
          fmt::format("{} ({})\nReplay: {}", detail, check.persistence(), escaped(check.replay));
      const std::array<std::string, outcome_names.size()> bodies{
          "",
          fmt::format("<failure type=\"{0}\" message=\"{0}\">{1}</failure>",
                      escaped(check.diagnosis), account),
          fmt::format("<system-out>Warning: {}</system-out>", account),
          fmt::format("<skipped message=\"{}\"/>", detail)};
      xml +=
          fmt::format("<testcase classname=\"{}.{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
                      escaped(result.name), check.layer, escaped(check.name), check.seconds,
                      bodies.at(check.outcome));
    }
    if (nothing_ran != 0)
      xml += "<testcase name=\"any check\"><failure message=\"no check could run\"/></testcase>\n";
    xml += "</testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

}  // namespace computectl
