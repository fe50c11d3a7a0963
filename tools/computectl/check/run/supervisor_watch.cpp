// The supervisor's dealings with the watcher.
#include <fmt/format.h>

#include <regex>

#include "check/run/supervisor.hpp"
#include "check/run/watched_launch.hpp"

namespace computectl::check {
namespace {

// The gist of a compiler's or a linker's complaint.
std::string obstacle_in(const std::string& log) {
  std::smatch part;
  if (std::regex_search(log, part, std::regex("undefined (?:reference to .|symbol: )([\\w]+)")))
    return fmt::format("it lacks the function {}", part.str(1));
  if (std::regex_search(log, part, std::regex("error: (.*)")))
    return "the kernel does not build for it: " + part.str(1);
  return log.substr(0, log.find('\n'));
}

}  // namespace

void Supervisor::watch(bool wanted) {
  const std::string on = launch.is_cuda ? cuda_cpu : "the watcher";
  std::string obstacle =
      !wanted ? "it was turned off"
      : std::ranges::any_of(launch.arguments,
                            [](const Argument& one) { return one.image.type != 0; })
          ? "it runs no kernel with images"
      : launch.compiler.program.empty() ? "it needs clang"
                                        : "";
  const SharedFile results;
  const auto listen = [&](const Json& event) {
    if (event.contains("seen")) {
      seen_.push_back(finding_in(event["seen"], on));
    } else if (event.contains("suspected")) {
      suspicions.push_back(finding_in(event["suspected"], on));
    } else if (event.contains("read_beside_atomics")) {
      read_beside_atomics_.insert(event["read_beside_atomics"].get<std::string>());
    } else if (event.contains("sent")) {
      watched = receive_contents(results.descriptor(), launch);
    } else if (!event.contains("groups")) {
      take(event, on);
    } else if (const std::string why = event["why_not_all"]; why.empty()) {
      coverage = Coverage::all;
      report.tried.emplace_back("Every access, watched on the CPU");
    } else {
      coverage = Coverage::some;
      report.tried.push_back(
          fmt::format("The accesses of {} of the {} work-groups, watched on the CPU",
                      event["groups"].get<int64_t>(), event["of"].get<int64_t>()));
      report.not_tried.push_back("Watching the rest: " + why);
    }
  };
  try {
    const Ending ending =
        obstacle.empty() ? work("watch", {{"results", results.descriptor()}}, listen) : Ending();
    if (!ending.finished()) throw libcompute::Error(COMPUTE_DEVICE_ERROR, ending.text());
  } catch (const libcompute::Error& error) {
    if (launch.is_cuda) throw;
    obstacle = obstacle_in(error.what());
  }
  if (!obstacle.empty()) {
    report.not_tried.push_back(
        "The watcher, which adds source lines and sees races and stray accesses that change no "
        "output here: " +
        obstacle);
  }
}

std::string Supervisor::hazard() const {
  for (const std::vector<Finding>* findings : {&seen_, &report.findings}) {
    for (const Finding& finding : *findings) {
      // Any wrong value could keep an open loop from ending.
      if (finding.bug == Bug::divergence || launch.traits.open_loops ||
          Token{kind_of(finding.bug)}.is_one_of("out-of-bounds hang crash"))
        return "a kernel that fails so on the CPU could hang the GPU";
    }
  }
  return "";
}

void Supervisor::add_sightings() {
  for (const Finding& finding : seen_) report.add_seen(finding);
  // Atomics may rightly decide who comes first, as in a hash table. Only the watcher can vouch that
  // they are the one thing that does, and not where a compare-and-swap might fail to try again.
  const Finding* race = report.find(Bug::observed_race);
  if (race == nullptr || report.findings.size() > 1 || coverage != Coverage::all ||
      !launch.traits.atomics)
    return;
  const auto doubtful = [&](const std::string& name) {
    return read_beside_atomics_.contains(name);
  };
  if (doubtful("") || std::ranges::any_of(race->arguments, doubtful)) return;
  report.add(Note{"order-dependent",
                  race->evidence.front() +
                      ". The watcher sees no race, so that comes from the order of the atomics."});
  report.remove(Bug::observed_race);
}

}  // namespace computectl::check
