#include "check/detectors/simulator.hpp"

#include <fmt/core.h>

#include <sstream>

#include "check/detectors/simulator_log.hpp"
#include "check/launch/signature.hpp"
#include "check/run/guarded_launch.hpp"
#include "common/errors.hpp"

namespace computectl::check {
namespace {

namespace fs = std::filesystem;

// Oclgrind interprets, at some tens of thousands of simple work-items in a second, and its race
// detector takes about 50 bytes for each byte of a buffer.
constexpr double most_seconds = 15;
constexpr int64_t most_items = 1 << 18;
constexpr int64_t most_bytes_with_races = 1 << 24;
constexpr int64_t most_bytes = 1 << 29;
constexpr int64_t most_reports = 20000;

// The driver that belongs to the `oclgrind` on the PATH. It installs no .icd file.
fs::path find_oclgrind() {
  const char* variable = std::getenv("PATH");
  std::istringstream folders(variable != nullptr ? variable : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::error_code error;
    const fs::path program = fs::canonical(fs::path(folder) / "oclgrind", error);
    if (error || !fs::path(folder).is_absolute()) continue;
    for (const char* place : {"lib/oclgrind", "lib", "lib64/oclgrind", "lib64"}) {
      fs::path library = program.parent_path().parent_path() / place / "liboclgrind-rt-icd.so";
      if (fs::exists(library, error)) return library;
    }
  }
  return {};
}

struct Simulation {
  Simulated seen;
  std::string failure;  // Empty if it ran to the end.
  bool too_slow = false;
  bool broke = false;
};

Simulation simulate_once(const Supervisor& supervisor, const Source& source, Json request) {
  const SharedFile log;
  request["log"] = log.descriptor();
  request["seconds"] = std::min(supervisor.deadline, most_seconds);
  Simulation simulation;
  try {
    const Ending ending = supervisor.work("simulate", request, [](const Json&) {});
    simulation.too_slow = ending.exit_reason.kind == "hang";
    simulation.broke = ending.exit_reason.kind == "crash";
    if (!ending.finished()) {
      simulation.failure = simulation.too_slow ? fmt::format("it did not finish in {:g} s",
                                                             request["seconds"].get<double>())
                                               : "it crashed";
    }
  } catch (const libcompute::Error& error) {
    simulation.failure =
        error.status() == COMPUTE_BUILD_FAILED ? "the kernel does not build there" : error.what();
  }
  simulation.seen =
      read_simulator_log(read_shared_text(log.descriptor()), supervisor.launch, source);
  if (simulation.seen.gave_up) {
    simulation.failure = "it met something that it cannot simulate";
    simulation.broke = true;
  }
  return simulation;
}

// Outputs that are left unset show where they are read. That takes a run of its own, because
// Oclgrind then objects to a store to one lane of a vector too, and blames nothing in particular.
void locate_stale_output(Supervisor& supervisor, const Source& source, Json request) {
  Report& report = supervisor.report;
  if (report.find(Bug::stale_output) == nullptr || report.find(Bug::stale_private) != nullptr)
    return;
  request.update({{"unset_outputs", true}, {"races", false}});
  for (const Finding& finding : simulate_once(supervisor, source, request).seen.findings) {
    if (finding.bug == Bug::stale_private)
      report.add(Finding{.bug = Bug::stale_output, .lines = finding.lines});
  }
}

// Atomics may rightly decide who comes first, as in a hash table. Only a simulator can vouch that
// they are the one thing that does, and not where a compare-and-swap might fail to try again.
void excuse_atomics(Report& report, const Simulated& seen) {
  const Finding* race = report.find(Bug::observed_race);
  if (race == nullptr || report.findings.size() > 1 || seen.reports >= most_reports) return;
  const auto doubtful = [&](const std::string& name) {
    return seen.read_before_atomics.contains(name);
  };
  if (doubtful("") || std::ranges::any_of(race->arguments, doubtful)) return;
  report.add(Note{"order-dependent",
                  race->evidence.front() +
                      ". Oclgrind finds no race, so that comes from the order of the atomics."});
  report.remove(Bug::observed_race);
}

}  // namespace

void simulate(Supervisor& supervisor, const Source& source, bool wanted) {
  Report& report = supervisor.report;
  const Launch& launch = supervisor.launch;
  const fs::path library = find_oclgrind();
  int64_t bytes = 0;
  for (const size_t index : launch.buffers()) bytes += launch.arguments[index].array.bytes();
  if (!wanted || library.empty() || bytes > most_bytes) {
    return report.not_tried.push_back(
        fmt::format("Oclgrind, which adds source lines and sees races and stray accesses that "
                    "change no output here: {}",
                    !wanted           ? "--no-oclgrind"
                    : library.empty() ? "it is not installed"
                                      : "the buffers are too large for it"));
  }
  const bool races = bytes <= most_bytes_with_races;
  bool whole = launch.items() <= most_items && report.find(Bug::hang) == nullptr;
  Json request{{"library", library},
               {"races", races},
               {"whole", whole},
               {"unset_values", true},
               {"unset_outputs", false}};
  Simulation simulation = simulate_once(supervisor, source, request);
  const auto retry_without = [&](const char* feature) {
    request[feature] = false;
    Simulation next = simulate_once(supervisor, source, request);
    if (next.seen.findings.size() >= simulation.seen.findings.size()) simulation = std::move(next);
  };
  // Its tracking of unset values knows fewer instructions and built-ins than the rest of it.
  if (simulation.broke) retry_without("unset_values");
  if (whole && simulation.too_slow) {
    retry_without("whole");
    whole = false;
  }
  for (const Finding& finding : simulation.seen.findings) report.add(finding);
  if (simulation.failure.empty()) locate_stale_output(supervisor, source, request);

  if (!simulation.failure.empty()) {
    return report.not_tried.push_back("A whole run under Oclgrind: " + simulation.failure);
  }
  report.tried.emplace_back(whole ? "Oclgrind" : "Oclgrind, on the first and last groups");
  if (!whole) report.not_tried.emplace_back("Oclgrind on the other groups: that takes too long");
  if (request["unset_values"] == false)
    report.not_tried.emplace_back("Oclgrind's search for unset values: it fails on this kernel");
  if (!races) report.not_tried.emplace_back("Oclgrind's race detector: the buffers are too large");
  if (simulation.seen.reports >= most_reports && report.findings.empty()) {
    report.not_tried.push_back(fmt::format("Oclgrind beyond its first {} reports", most_reports));
  }
  if (whole && races && launch.traits.atomics) excuse_atomics(report, simulation.seen);
}

void simulate_step(const Launch& launch, const Json& request, const Emit& emit) {
  const auto flag = [&](bool on) { return std::string(on ? "1" : "0"); };
  const std::map<std::string, std::string> variables{
      {"OCL_ICD_VENDORS", request["library"]},    // For ocl-icd.
      {"OCL_ICD_FILENAMES", request["library"]},  // For the Khronos loader.
      {"OCLGRIND_LOG", fmt::format("/proc/self/fd/{}", request["log"].get<int>())},
      {"OCLGRIND_DATA_RACES", flag(request["races"])},
      {"OCLGRIND_QUICK", flag(!request["whole"].get<bool>())},
      {"OCLGRIND_UNINITIALIZED", flag(request["unset_values"])},
      {"OCLGRIND_UNIFORM_WRITES", "0"},
      {"OCLGRIND_INTERACTIVE", "0"},
      {"OCLGRIND_NUM_THREADS", "1"},  // The same reports every time.
      {"OCLGRIND_MAX_ERRORS", std::to_string(most_reports)},
      // The real device's limits have been checked, and these are above any of them.
      {"OCLGRIND_GLOBAL_MEM_SIZE", std::to_string(2 * most_bytes)},
      {"OCLGRIND_CONSTANT_MEM_SIZE", std::to_string(most_bytes)},
      {"OCLGRIND_LOCAL_MEM_SIZE", std::to_string(most_bytes)},
      {"OCLGRIND_MAX_WGSIZE", "65536"}};
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);

  const std::vector<libcompute::DeviceInfo> all = libcompute::devices();
  const auto found = std::ranges::find(all, COMPUTE_KIND_SIMULATOR, &libcompute::DeviceInfo::kind);
  if (found == all.end()) reject("{} offers no device", request["library"].get<std::string>());
  const libcompute::Device device(found->name);

  // Made before the program's own constants, these get the numbers that the log's reader expects.
  std::map<size_t, libcompute::Buffer> buffers;
  std::vector<compute_argument> arguments;
  for (size_t index = 0; const Argument& argument : launch.arguments) {
    const libcompute::Buffer* buffer = nullptr;
    if (argument.is_buffer()) {
      buffer = &buffers.try_emplace(index++, device, argument.array.bytes()).first->second;
      if (argument.has_values()) {
        buffer->write(argument.array.memory());
      } else if (request["unset_outputs"] == false) {
        buffer->write(zeros_like(argument.array).memory());
      }
    }
    arguments.push_back(passed(argument, buffer));
  }
  // An optimiser would drop the reads of unset variables, and blur the lines.
  const libcompute::Kernel kernel = build_kernel(device, launch, {.unoptimised = true});
  emit({{"stage", "the simulation"}, {"deadline", request["seconds"]}});
  // Left to itself, Oclgrind makes groups of one, and its race detector is slow for each group.
  kernel.launch_with(launch.global,
                     launch.local.empty() ? fitting_group(launch.global, 1024) : launch.local,
                     arguments);
  device.finish();
}

}  // namespace computectl::check
