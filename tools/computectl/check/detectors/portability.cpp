// Whether the output changes, by more than rounding, with the optimiser or the device.
#include <fmt/ranges.h>

#include "check/detectors/rounding.hpp"
#include "check/detectors/values.hpp"
#include "check/launch/elements.hpp"
#include "check/launch/recorded.hpp"
#include "check/report/causes.hpp"
#include "check/run/watched_launch.hpp"

namespace computectl::check {
namespace {

// A run to compare with the default build on `base`.
struct Alternative {
  std::string title;  // "without optimisation", "on amd:0".
  std::string base;
  std::string device;  // Empty for the run that a record holds.
  Build build;
  Bug bug;
};

Contents result_of(Supervisor& supervisor, const Alternative& other, Build build) {
  return other.device.empty() ? recorded_contents(supervisor.launch)
                              : supervisor.run(other.device, build);
}

// Why large differences are rounding all the same; empty if they are not. A chaotic iteration, a
// threshold or a cancellation can turn a last bit into any difference.
std::string amplification(Supervisor& supervisor, const Contents& own, const Alternative& other) {
  const Launch& launch = supervisor.launch;
  Build strict = other.build;
  strict.uncontracted = true;
  const Differences left = differences(launch, supervisor.run(other.base, {.uncontracted = true}),
                                       result_of(supervisor, other, strict), true);
  if (left.empty())
    return fmt::format("the two agree with contraction off ({})",
                       launch.is_cuda ? "--fmad=false" : "#pragma OPENCL FP_CONTRACT OFF");

  const Contents nudged = supervisor.run(other.base, {}, {Change::nudged});
  const bool sensitive = std::ranges::all_of(left, [&](const auto& entry) {
    const auto moved = compare_rounded(launch, entry.first, own[entry.first], nudged[entry.first]);
    return 4 * moved.outside >= entry.second.outside &&
           4 * moved.difference_norm >= entry.second.difference_norm;
  });
  if (sensitive) return "a change to the last digits of the inputs moves it as much";

  const bool rare = std::ranges::all_of(
      left, [](const auto& entry) { return 1000 * entry.second.outside <= entry.second.count; });
  const bool built_ins = launch.traits.built_ins || launch.traits.rough_built_ins;
  return rare && built_ins && other.bug == Bug::device_dependent
             ? "so few elements differ that a built-in's last bit may have tipped a comparison"
             : "";
}

// PoCL's optimiser puts barriers of its own into loops, so a missing one may show only without it.
// `theirs` is the unoptimised result.
bool finds_hidden_race(Supervisor& supervisor, const Contents& theirs) try {
  const Launch& launch = supervisor.launch;
  if (supervisor.coverage == Coverage::all || !supervisor.is_cpu(supervisor.name()) ||
      !launch.traits.barriers || launch.traits.sees_lanes)
    return false;
  const Contents reversed =
      supervisor.run(supervisor.name(), {.unoptimised = true, .reversed = true});
  Finding race{.bug = Bug::group_race, .cause = group_race_cause, .device = supervisor.name()};
  for (const auto& [index, comparison] : differences(launch, theirs, reversed, true)) {
    race.evidence.push_back(describe_outside(
        comparison, race.arguments.emplace_back(launch.arguments[index].name),
        "changes/change when the work-items of an unoptimised build run in reverse order"));
  }
  if (!race.evidence.empty()) supervisor.report.add(race);
  return !race.evidence.empty();
} catch (const libcompute::Error&) {
  return false;  // The difference that led here is reported instead.
}

// The recording device cannot be asked again, so the watcher is the third opinion.
std::string recorded_culprit(const Supervisor& supervisor, const Contents& own,
                             const Contents& recorded) {
  const Launch& launch = supervisor.launch;
  const auto watcher_agrees = [&](const Contents& with) {
    return supervisor.watched && differences(launch, with, *supervisor.watched, true).empty();
  };
  const std::string calls = fmt::format("{}", fmt::join(launch.traits.inexact_calls, ", "));
  if (watcher_agrees(recorded)) {
    return fmt::format(
        "the result on {} is the wrong one, with or without optimisation: the watcher agrees with "
        "the record. The fault is {}.",
        supervisor.name(),
        calls.empty() ? "in its compiler" : "likely in a built-in function: " + calls);
  }
  if (!watcher_agrees(own))
    return calls.empty()
               ? ""
               : "a built-in function, whose accuracy on these inputs varies between devices: " +
                     calls + ".";
  // A product less itself is 0 whatever the inputs, so nudging those does not show it.
  if (std::ranges::all_of(differences(launch, own, recorded, true), [&](const auto& entry) {
        return !is_integer(own[entry.first].dtype()) &&
               std::string_view(entry.second.worst_a).starts_with("0 (");
      })) {
    return fmt::format(
        "{} agrees with the watcher, which saw nothing undefined. Either the recording device ({}) "
        "contracts a * b + c into one operation, and the kernel magnifies that, or the fault is in "
        "its "
        "optimiser{}. To tell which, run this check there.",
        supervisor.name(), launch.recorded_on,
        calls.empty() ? "" : " or a built-in function (" + calls + ")");
  }
  return fmt::format(
      "the recorded result is the wrong one: {} agrees with the watcher, which saw nothing "
      "undefined. The fault is likely in the optimiser{} of the recording device ({}). To be sure, "
      "run this check there.",
      supervisor.name(), calls.empty() ? "" : ", or a built-in function (" + calls + "),",
      launch.recorded_on);
}

// Which side of a difference is wrong, where a third run can tell.
std::string culprit(Supervisor& supervisor, const Contents& own, const Contents& theirs,
                    const Alternative& other) try {
  const Launch& launch = supervisor.launch;
  const auto agree = [&](const Contents& a, const Contents& b) {
    return differences(launch, a, b, true).empty();
  };
  const bool is_watched = supervisor.coverage == Coverage::all;
  const auto blame = [&](const std::string& device, const std::string& witness) {
    const char* doubt =
        !is_watched ? ", unless the kernel does something undefined, such as a signed overflow"
        : launch.traits.casts_pointers
            ? ", unless the kernel reads memory through a pointer of another type"
            : "";
    return fmt::format(
        "the result on {0} is the wrong one: without optimisation, {0} agrees with {1}. {2}The "
        "fault is in its optimiser{3}.",
        device, witness, is_watched ? "The watcher saw nothing undefined. " : "", doubt);
  };
  if (other.bug == Bug::optimiser_dependent) {
    if (!launch.is_cuda && supervisor.watched && agree(theirs, *supervisor.watched))
      return blame(other.base, "the watcher");
    return !launch.recorded_on.empty() && agree(theirs, recorded_contents(launch))
               ? blame(other.base, "the record")
               : "";
  }
  if (other.device.empty()) return recorded_culprit(supervisor, own, theirs);
  if (agree(own, supervisor.run(other.device, {.unoptimised = true})))
    return blame(other.device, other.base);
  return agree(theirs, supervisor.run(other.base, {.unoptimised = true}))
             ? blame(other.base, other.device)
             : "";
} catch (const libcompute::Error&) {
  return "";
}

void compare_with(Supervisor& supervisor, const Contents& own, const Alternative& other) {
  const Launch& launch = supervisor.launch;
  Report& report = supervisor.report;
  const Contents theirs = result_of(supervisor, other, other.build);
  const Differences any = differences(launch, own, theirs, false);
  const Differences gross = differences(launch, own, theirs, true);
  const bool race =
      !gross.empty() && other.build.unoptimised && finds_hidden_race(supervisor, theirs);
  const std::string reason = gross.empty() || race ? "" : amplification(supervisor, own, other);
  report.tried.push_back(
      fmt::format("A run {}{}", other.title, any.empty() ? ": the same bits" : ""));
  if (race || any.empty() || (gross.empty() && report.has_note("order-dependent-rounding"))) return;

  if (gross.empty() || !reason.empty()) {
    const auto& [index, comparison] = *(gross.empty() ? any : gross).begin();
    const bool built_ins = launch.traits.built_ins || launch.traits.rough_built_ins;
    const std::string why =
        !gross.empty()         ? "That is rounding, which the kernel magnifies: " + reason
        : other.device.empty() ? "That is rounding: " + recorded_rounding(supervisor)
        : built_ins ? "That is rounding: built-in functions and the contraction of a * b + c vary"
                    : "That is rounding: division and the contraction of a * b + c vary";
    return report.add(Note{"rounding",
                           fmt::format("`{}` differs {} {}. {}.", launch.arguments[index].name,
                                       size_of_difference(comparison),
                                       other.device.empty() ? "from the record" : other.title, why),
                           other.title});
  }
  const Finding* earlier = report.find(other.bug);
  Finding finding = earlier != nullptr ? *earlier
                                       : Finding{.bug = other.bug,
                                                 .cause = culprit(supervisor, own, theirs, other),
                                                 .device = other.base};
  for (const auto& [index, comparison] : gross) {
    const std::string& name = launch.arguments[index].name;
    finding.add(
        name, fmt::format("{}. At worst, {} there",
                          describe_outside(comparison, name,
                                           other.device.empty() ? "differs/differ from the record"
                                                                : "differs/differ " + other.title),
                          worst_element(comparison, "here and")));
  }
  report.add(finding);
}

// A driver may exploit what is undefined even when told not to optimise. The watcher never does.
void compare_with_watcher(Supervisor& supervisor, const Contents& own) {
  const Launch& launch = supervisor.launch;
  if (launch.is_cuda || !supervisor.watched || !supervisor.report.findings.empty() ||
      launch.traits.atomics ||
      std::ranges::count(supervisor.suspicions, Bug::optimiser_dependent, &Finding::bug) == 0)
    return;
  Finding finding{.bug = Bug::optimiser_dependent, .device = supervisor.name()};
  for (const auto& [index, comparison] : differences(launch, own, *supervisor.watched, true)) {
    const std::string& name = launch.arguments[index].name;
    if (is_integer(own[index].dtype()))
      finding.add(name, describe_outside(comparison, name,
                                         "differs/differ without optimisation, on the watcher"));
  }
  if (!finding.evidence.empty()) supervisor.report.add(finding);
}

}  // namespace

std::string recorded_rounding(Supervisor& supervisor) {
  const Launch& launch = supervisor.launch;
  if (differences(launch, supervisor.run(supervisor.name(), {.uncontracted = true}),
                  recorded_contents(launch), false)
          .empty())
    return fmt::format(
        "{} contracts a * b + c into one operation. Without that, it gives the recorded bits",
        supervisor.name());
  if (launch.traits.atomics) return "atomics add in no fixed order";
  if (launch.traits.inexact_calls.empty())
    return "division and the contraction of a * b + c vary between devices";
  return fmt::format(
      "built-in functions ({}) and the contraction of a * b + c vary between devices",
      fmt::join(launch.traits.inexact_calls, ", "));
}

void judge_portability(Supervisor& supervisor, const Contents& contents) {
  const std::string own = supervisor.name();
  std::vector<Alternative> others{
      supervisor.launch.is_cuda
          ? Alternative{"on the CPU with optimisation",
                        cuda_cpu,
                        cuda_cpu,
                        {.optimised = true},
                        Bug::optimiser_dependent}
          : Alternative{
                "without optimisation", own, own, {.unoptimised = true}, Bug::optimiser_dependent}};
  for (const Json& device : supervisor.devices) {
    const std::string name = device["name"];
    if (name != own && device["kind"] != "reference" && device["kind"] != "simulator")
      others.push_back({"on " + name, own, name, {}, Bug::device_dependent});
  }
  if (others.size() == 1) supervisor.report.not_tried.emplace_back("Other devices: there are none");
  if (!supervisor.launch.recorded_on.empty())
    others.push_back({"in the record", own, "", {}, Bug::device_dependent});
  for (const Alternative& other : others) {
    // What the unoptimised build has shown would show on other devices too, and is the same bug.
    if (!supervisor.report.findings.empty() &&
        supervisor.report.find(Bug::device_dependent) == nullptr) {
      supervisor.report.not_tried.emplace_back("Other devices: mend the finding first");
      return;
    }
    try {
      compare_with(supervisor, other.base == own ? contents : supervisor.run(other.base, {}),
                   other);
    } catch (const libcompute::Error& error) {
      const std::string_view message = error.what();
      supervisor.report.not_tried.push_back(fmt::format(
          "A run {}: {}", other.title,
          error.status() == COMPUTE_BUILD_FAILED ? "the kernel does not build"
                                                 : message.substr(0, message.find('\n'))));
    }
  }
  compare_with_watcher(supervisor, contents);
}

}  // namespace computectl::check
