#include "common/commands.hpp"
#include "doctor/doctor.hpp"
#include "process/worker.hpp"

namespace computectl {
namespace {

void examine_plugins(Examination& examination, const Json& plugins) {
  auto& findings = examination.findings;
  if (plugins.empty()) {
    findings.push_back(
        {"no-plugins", true, "No backend plugin was found.",
         "Keep the folder lib/libcompute beside libcompute.so, or set LIBCOMPUTE_PLUGIN_PATH."});
  }
  bool loader_reported = false;
  for (const Json& plugin : plugins) {
    if (plugin["loaded"].get<bool>()) continue;
    const std::string note = plugin["note"];
    if (note.find("libOpenCL.so") == std::string::npos) {
      findings.push_back(
          {"plugin-rejected", true,
           fmt::format("The plugin {} was rejected: {}", plugin["path"].get<std::string>(), note),
           "Install what it lacks, rebuild it for this version of libcompute, or remove it."});
    } else if (!std::exchange(loader_reported, true)) {
      findings.push_back({"no-loader", true,
                          "The OpenCL loader is missing or damaged, so no plugin loads: " + note,
                          "Install the package ocl-icd-libopencl1."});
    }
  }
}

void examine_listing(Examination& examination) {
  const ExitReason exit_reason =
      run_isolated({{"task", "devices"}}, doctor_deadline, [&](const Json& listing) {
        for (const Json& device : listing["devices"]) {
          if (device["kind"] != "reference") examination.devices.push_back(device);
        }
        examine_plugins(examination, listing["plugins"]);
      });
  if (exit_reason.kind.empty()) return;
  examination.findings.push_back(
      {"listing-crashes", true, "The devices could not be listed. " + exit_reason.text,
       "If no single driver is named below, two of them clash. Point "
       "OCL_ICD_VENDORS at a folder with only the .icd files that you need."});
}

void examine_environment(Examination& examination) {
  const Json variables = driver_environment();
  for (const auto& variable : variables.items()) {
    examination.findings.push_back(
        {"environment", false,
         fmt::format(
             "{} is set to '{}', which changes how kernels are compiled and can change results.",
             variable.key(), variable.value().get<std::string>()),
         "Unset it, or run `computectl selftest` with it set."});
  }
}

}  // namespace

bool Examination::has_backend(const std::string& name) const {
  return std::ranges::any_of(devices,
                             [&](const Json& device) { return device["name"] == name + ":0"; });
}

ExitStatus run_doctor(const Common& common, const std::string& root) {
  Examination examination{root};
  examine_listing(examination);
  examine_drivers(examination);
  examine_hardware(examination);
  examine_environment(examination);
  const Json& devices = examination.devices;
  if (!devices.empty() && !examination.has_backend("cpu")) {
    examination.findings.push_back(
        {"no-cpu-device", false,
         "There is no CPU device, so --verify uses the slower host reference.",
         "Install PoCL (pocl-opencl-icd)."});
  }

  int problems = 0;
  Json findings = Json::array();
  for (const Diagnosis& finding : examination.findings) {
    problems += finding.is_problem ? 1 : 0;
    findings.push_back({{"id", finding.id},
                        {"severity", finding.is_problem ? "problem" : "note"},
                        {"text", finding.text},
                        {"remedy", finding.remedy}});
  }
  if (common.json) {
    print_json({{"devices", devices}, {"findings", findings}});
  } else {
    for (const Json& device : devices) fmt::print("Found {}\n", device_title(device));
    for (const Diagnosis& finding : examination.findings) {
      fmt::print("\n{}: {}\n  Remedy: {}\n", finding.is_problem ? "PROBLEM" : "Note", finding.text,
                 finding.remedy);
    }
    fmt::print("\n{}\n", devices.empty() ? "There is no usable device."
                         : problems == 0
                             ? "No problem was found. `computectl selftest` checks the answers."
                             : fmt::format("Problems found: {}.", problems));
  }
  return devices.empty() ? exit_device : problems > 0 ? exit_check_failed : exit_ok;
}

}  // namespace computectl
