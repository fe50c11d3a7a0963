// Races: whether the output changes between runs, or with the order or grouping of work-items.
#include <fmt/ranges.h>

#include "check/detectors/examination.hpp"
#include "check/detectors/rounding.hpp"
#include "check/launch/signature.hpp"
#include "check/report/causes.hpp"

namespace computectl::check {
namespace {

constexpr int repeats = 4;
constexpr std::array lags{Lag::last_items, Lag::first_items};
constexpr const char* uses_lanes = "the kernel uses sub-groups, scans, linear ids or assembly";

// Another order or group size means other machine code, which may round differently: a CPU's uses
// vector built-ins, and a GPU's fuses other products. Builds that do neither settle the matter.
bool only_compiled_differently(Examination& exam, Trial trial, bool rounding) {
  const bool cpu = exam.guarded.on_cpu();
  if (exam.race || exam.opencl == nullptr || (cpu && !rounding) ||
      (trial.build == Build{} && trial.local.empty())) {
    return false;
  }
  const Build strict{.unoptimised = cpu, .uncontracted = true};
  trial.build.unoptimised = strict.unoptimised;
  trial.build.uncontracted = strict.uncontracted;
  return exam
      .changed(exam.run({.title = "a run without fused products", .build = strict}),
               exam.run(trial))
      .empty();
}

// `when` completes "the output changes".
void compare_with_first(Examination& exam, const Trial& trial, const std::string& when) {
  const Contents other = exam.run(trial);
  const std::vector<size_t> changed = exam.changed(exam.first, other);
  if (changed.empty()) return;
  if (exam.launch.traits.atomics) measure_sums(exam, changed);
  const bool rounding = std::ranges::all_of(changed, [&](size_t index) {
    return compare_rounded(exam.launch, index, exam.first[index], other[index]).outside == 0;
  });
  if (!exam.launch.traits.atomics && only_compiled_differently(exam, trial, rounding)) return;
  exam.judge_change(exam.first, other, when);
}

void reverse_items(Examination& exam, bool may_reverse) {
  std::string obstacle =
      exam.launch.traits.sees_lanes ? uses_lanes
      : may_reverse                 ? ""
                    : "a kernel that waits for another group could hang the device, and there was "
                      "no rehearsal on a CPU";
  if (obstacle.empty() && !exam.guarded.builds({.reversed = true}))
    obstacle = "the kernel does not build or fit with its ids redefined";
  if (!obstacle.empty()) return exam.emit({{"not_tried", "The reverse order: " + obstacle}});
  compare_with_first(exam, {.title = "the run in reverse order", .build = {.reversed = true}},
                     "when the work-items run in reverse order");
  exam.emit({{"tried", "The work-items in reverse order"}});
}

// Why the work-items cannot be made to lag; empty if they can.
std::string lag_obstacle(Examination& exam) {
  // For a kernel that does little but meet at barriers. Displays' watchdogs allow a few seconds.
  constexpr double most_slowdown = 1000;
  constexpr double most_seconds = 5;
  const Traits& traits = exam.launch.traits;
  if (traits.sees_lanes) return uses_lanes;
  if (traits.open_loops) return "a race could make a loop that has no counter endless";
  if (most_slowdown * exam.guarded.quickest() > std::min(exam.guarded.deadline(), most_seconds))
    return "that could take too long; make the launch smaller";
  for (const Lag lag : lags) {
    if (!exam.guarded.builds({.lag = lag})) return "the kernel does not build with the delays";
  }
  return "";
}

// A CPU runs a group's work-items one after another, so there the reverse order shows as much.
void delay_items(Examination& exam) {
  const Traits& traits = exam.launch.traits;
  if (exam.guarded.on_cpu() || !(traits.local_memory || traits.barriers)) return;
  if (const std::string obstacle = lag_obstacle(exam); !obstacle.empty())
    return exam.emit({{"not_tried", "Work-items that lag behind their group: " + obstacle}});
  exam.may_lag = true;
  for (const Lag lag : lags) {
    compare_with_first(exam, {.title = "a run with lagging work-items", .build = {.lag = lag}},
                       "when some work-items of each group lag");
  }
  exam.emit({{"tried", "Work-items that lag behind their group"}});
}

void vary_group_size(Examination& exam) {
  const Launch& launch = exam.launch;
  if (launch.traits.sees_groups) {
    return exam.emit(
        {{"not_tried", "Other local sizes: the kernel may rightly depend on its own"}});
  }
  const libcompute::KernelInfo limits = exam.opencl->kernel({}).info();
  std::vector<std::string> sizes;
  for (const int64_t limit : {8, 64}) {
    const Shape local = fitting_group(launch.global, std::min(limit, limits.max_group_size));
    bool allowed = local != launch.local && std::ranges::count(sizes, sizes_text(local)) == 0;
    for (size_t axis = 0; axis < local.size(); ++axis) {
      // NVIDIA's GPUs have at most 65535 groups along the second and third axes.
      allowed &= local[axis] <= limits.max_group_shape[axis] &&
                 (axis == 0 || launch.global[axis] / local[axis] <= 65535);
    }
    if (!allowed) continue;
    const std::string& size = sizes.emplace_back(sizes_text(local));
    compare_with_first(exam, {.title = "the run with the local size " + size, .local = local},
                       "with the local size " + size);
  }
  if (sizes.empty()) return exam.emit({{"not_tried", "Other local sizes: no small one fits"}});
  exam.emit({{"tried", fmt::format("The local size {}", fmt::join(sizes, ", and "))}});
}

// What differs between a run of one group and `plain`, another such.
std::vector<std::string> changes_in_group(Examination& exam, const Contents& plain, Trial trial,
                                          const std::string& when) {
  trial.global = exam.launch.local;
  trial.title = "a run of one group";
  const Contents other = exam.run(trial);
  std::vector<std::string> evidence;
  for (const size_t index : exam.changed(plain, other)) {
    if (exam.launch.traits.atomics &&
        (is_permutation(plain[index], other[index]) ||
         compare_rounded(exam.launch, index, plain[index], other[index]).outside == 0)) {
      continue;
    }
    evidence.push_back(differing(plain[index], other[index])
                           .describe(exam.launch.arguments[index].name, "changes/change " + when));
  }
  return evidence;
}

}  // namespace

void vary_order(Examination& exam, bool may_reverse) {
  // This goes first since its evidence, on a CPU, is the same every time.
  const bool is_watcher = exam.opencl == nullptr && exam.guarded.on_cpu();
  if (exam.opencl != nullptr || is_watcher) reverse_items(exam, may_reverse);
  if (is_watcher) return;  // It never varies by itself.
  for (int repeat = 0; repeat < repeats; ++repeat) {
    compare_with_first(exam, {.title = "a repeat of the first run"}, "from one run to the next");
  }
  exam.emit({{"tried", fmt::format("{} runs on the same input", repeats + 1)}});
  if (exam.opencl == nullptr) return;
  delay_items(exam);
  vary_group_size(exam);
}

// With local memory there are three reasons for unsteady output: a race inside a group, one between
// groups, and reading what an earlier group left behind. A group that runs alone tells them apart.
void judge_race(Examination& exam, bool may_reverse) {
  if (!exam.race) return;
  const Traits& traits = exam.launch.traits;
  // A lone group might wait for others that never come, which only a CPU can be stopped from.
  const bool may_wait = traits.may_wait && !exam.guarded.on_cpu();
  if (!traits.local_memory || may_wait || exam.opencl == nullptr)
    return exam.emit(event_of(*exam.race));

  const Contents plain = exam.run({.title = "a run of one group", .global = exam.launch.local});
  std::vector<std::string> evidence;
  if (may_reverse && !traits.sees_lanes) {
    evidence = changes_in_group(exam, plain, {.build = {.reversed = true}},
                                "when one group runs alone, first forwards and then backwards");
  }
  for (const Lag lag : lags) {
    if (!exam.may_lag || !evidence.empty()) break;
    evidence = changes_in_group(exam, plain, {.build = {.lag = lag}},
                                "when one group runs alone and some of its work-items lag");
  }
  for (int repeat = 0; repeat < repeats && evidence.empty(); ++repeat) {
    evidence = changes_in_group(exam, plain, {}, "between runs of one group alone");
  }
  if (!evidence.empty()) {
    return exam.emit(
        event_of(Finding{Bug::group_race, evidence, group_race_cause, exam.race->arguments}));
  }
  for (const uint8_t poison : poisons) {
    evidence = changes_in_group(exam, plain, {.region = Area::local, .poison = poison},
                                "with what local memory held, when one group runs alone");
    if (!evidence.empty()) return exam.emit(event_of(stale_local_finding(evidence)));
  }
  exam.emit(event_of(*exam.race));
}

}  // namespace computectl::check
