// In a worker: the runs on one device, each with one thing changed, and what they show.
#pragma once

#include <array>

#include "check/launch/elements.hpp"
#include "check/report/findings.hpp"
#include "check/run/opencl_launch.hpp"

namespace computectl::check {

// As bytes that repeat: a huge number, a hugely negative one, and NaN or -1. A minimum ignores the
// first, a maximum the second, and only the third survives a product with zero.
inline constexpr std::array<uint8_t, 3> poisons{0x7b, 0xe1, 0xff};

// What the parts of an examination share.
class Examination {
 public:
  // Makes the first run. `launch` gains the padding and sum errors that are found.
  Examination(GuardedLaunch& guarded, Launch& launch, Emit emit);

  // A whole launch's writes to guard bands and inputs are reported as soon as they are seen.
  Contents run(const Trial& trial);
  // The buffers that differ between two runs.
  [[nodiscard]] std::vector<size_t> changed(const Contents& a, const Contents& b) const;
  // For two runs between which nothing changed that a kernel without races can see. `when`
  // completes "the output changes".
  void judge_change(const Contents& a, const Contents& b, const std::string& when);

  Launch& launch;
  Emit emit;
  GuardedLaunch& guarded;
  OpenClLaunch* opencl;  // The same, if it is one.
  Contents first;
  bool steady = true;    // So far, equal runs have given equal bits.
  bool may_lag = false;  // Builds with a `Lag` are safe to run.
  std::optional<Finding> race;

 private:
  void report_damage(const std::vector<Damage>& damage);
  void report_modified(const Contents& contents);

  std::map<std::pair<size_t, bool>, Damage> damage_;
  bool inputs_modified_ = false;
};

// The parts, in the order in which they run.
// Gives the runs with each poison in the outputs, and finds the padding of structs.
std::vector<Contents> poison_outputs(Examination& exam);
// `may_reverse` is false where a kernel that waits for an earlier group could hang a GPU.
void vary_order(Examination& exam, bool may_reverse);
void judge_outputs(Examination& exam, const std::vector<Contents>& poisoned);
void poison_unset_bytes(Examination& exam);
void poison_guards(Examination& exam);
void poison_local_memory(Examination& exam);
void judge_race(Examination& exam, bool may_reverse);

// `poisoned` are an argument's contents after runs with the first few `poisons` in its unset bytes.
// Those that kept the poison each time get their first values back, and are returned.
Ranges restore_untouched(const Argument& argument, std::span<const Array> poisoned);

// Sets `sum_error` for those of the `changed` buffers that hold floats.
void measure_sums(Examination& exam, const std::vector<size_t>& changed);

// The finding for output that changes with what local memory held.
Finding stale_local_finding(std::vector<std::string> evidence);

// The elements that depend on a poison, by the argument's index.
using Taint = std::map<size_t, Marks>;

// Adds what the `contents` of a poisoned `trial` show, once further runs have confirmed it.
// `ignore` undoes, in those runs, differences that are no dependence.
void add_taint(Examination& exam, const Trial& trial, const Contents& contents, Taint& all,
               const std::function<void(const Contents&)>& ignore = {});
// Runs the trial with each poison.
Taint taint_from(Examination& exam, Trial trial);

// A sentence for each argument, which ends in "depend on `source`".
std::vector<std::string> describe_taint(const Examination& exam, const Taint& taint,
                                        const std::string& source);

}  // namespace computectl::check
