#include "check/detectors/examination.hpp"

#include <fmt/format.h>

#include "check/detectors/rounding.hpp"
#include "check/report/causes.hpp"

namespace computectl::check {

Examination::Examination(GuardedLaunch& guarded, Launch& launch, Emit emit)
    : launch(launch),
      emit(std::move(emit)),
      guarded(guarded),
      opencl(dynamic_cast<OpenClLaunch*>(&guarded)) {
  first = run({});
}

Contents Examination::run(const Trial& trial) {
  Outcome outcome = guarded.run(trial);
  // A kernel that is launched with another size than it expects may stray through no fault.
  if (trial.global.empty()) {
    // So may one that takes an index from poison, and then the poison is what matters.
    if (trial.poison == 0 || trial.region == Area::guards) report_damage(outcome.damage);
    if (trial.poison == 0) report_modified(outcome.contents);
  }
  return std::move(outcome.contents);
}

std::vector<size_t> Examination::changed(const Contents& a, const Contents& b) const {
  std::vector<size_t> indices = launch.buffers();
  std::erase_if(indices, [&](size_t index) { return same_bits(a[index], b[index]); });
  return indices;
}

void Examination::judge_change(const Contents& a, const Contents& b, const std::string& when) {
  for (const size_t index : changed(a, b)) {
    steady = false;
    const std::string& name = launch.arguments[index].name;
    if (race && std::ranges::count(race->arguments, name) > 0) continue;
    const auto comparison = compare_rounded(launch, index, a[index], b[index]);
    if (launch.traits.atomics && comparison.outside == 0) {
      emit(event_of(Note{
          "order-dependent-rounding",
          fmt::format("`{}` changes {} {}. That is order-dependent rounding: atomics add floats in "
                      "no fixed order. For the same bits each time, sum in a fixed tree.",
                      name, size_of_difference(comparison), when),
          name}));
    } else if (launch.traits.atomics && is_permutation(a[index], b[index])) {
      emit(event_of(Note{"order-dependent",
                         fmt::format("`{}` holds the same values in another order {}, since "
                                     "atomics hand out its places.",
                                     name, when),
                         name}));
    } else {
      if (!race) race = {.bug = Bug::observed_race};
      race->add(name, differing(a[index], b[index]).describe(name, "changes/change " + when));
    }
  }
}

void Examination::report_damage(const std::vector<Damage>& damage) {
  bool grew = false;
  for (Damage seen : damage) {
    // A value's first or last bytes can equal the band's.
    const int64_t item = launch.arguments[seen.argument].item_bytes;
    seen.reach = (seen.reach + item - 1) / item * item;
    Damage& known = damage_[{seen.argument, seen.before}];
    if (seen.reach <= known.reach) continue;
    known = seen;
    grew = true;
  }
  if (!grew) return;
  Finding finding{.bug = Bug::stray_write};
  for (const auto& entry : damage_) {
    const Damage& worst = entry.second;
    const Argument& argument = launch.arguments[worst.argument];
    const int64_t size = compute_dtype_size(argument.array.dtype());
    finding.add(argument.name, fmt::format("The kernel writes {} {} {} of `{}`, which has {}",
                                           worst.band_ends ? "at least" : "up to",
                                           counted((worst.reach + size - 1) / size, "element"),
                                           worst.before ? "before the start" : "past the end",
                                           argument.name, argument.array.count()));
    if (finding.cause.empty()) {
      finding.cause = stray_cause(launch, worst.argument, worst.before, worst.reach);
    }
  }
  emit(event_of(finding));
}

void Examination::report_modified(const Contents& contents) {
  if (inputs_modified_) return;
  Finding finding{.bug = Bug::input_modified};
  for (const size_t index : launch.buffers()) {
    const Argument& argument = launch.arguments[index];
    if (argument.role != Role::in || same_bits(argument.array, contents[index])) continue;
    const Marks marks = differing(argument.array, contents[index]);
    finding.add(argument.name, marks.describe(argument.name, "changed"));
  }
  if (finding.arguments.empty()) return;
  inputs_modified_ = true;
  finding.cause = fmt::format(
      "the kernel stores to `{}`, so a second launch would start from other data. Declare it const "
      "to have the compiler find the store, or pass it as inout: if that is meant.",
      finding.arguments.front());
  emit(event_of(finding));
}

}  // namespace computectl::check
