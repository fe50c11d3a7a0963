// Which elements depend on a poison, as opposed to varying for another reason.
#pragma once

#include "check/detectors/examination.hpp"

namespace computectl::check {

// By the argument's index.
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
