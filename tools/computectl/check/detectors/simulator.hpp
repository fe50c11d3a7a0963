// A run under Oclgrind, which sees each access and knows its source line.
#pragma once

#include "check/run/supervisor.hpp"
#include "check/source/source.hpp"

namespace computectl::check {

// Adds to the supervisor's report, if only that there is no Oclgrind.
void simulate(Supervisor& supervisor, const Source& source, bool wanted);

// In a worker that has not yet touched OpenCL.
void simulate_step(const Launch& launch, const Json& request, const Emit& emit);

}  // namespace computectl::check
