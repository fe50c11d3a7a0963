// A whole check of one launch.
#pragma once

#include "check/options.hpp"
#include "check/run/supervisor.hpp"

namespace computectl::check {

// Runs every detector, and leaves the supervisor's report ready to print. Gives the first run's
// contents if it ended, which `judge_more` sees too.
std::optional<Contents> investigate(Supervisor& supervisor, bool watch,
                                    const std::function<void(const Contents&)>& judge_more = {});

// The command, for a launch that the options do not describe.
ExitStatus run(const Common& common, const Options& options, Launch launch);

}  // namespace computectl::check
