// The examination on the watcher. For CUDA it stands in for a CPU device. For OpenCL it adds to
// what the real devices show.
#pragma once

#include "check/launch/launch.hpp"
#include "process/worker.hpp"

namespace computectl::check {

// In a worker.
void watch_step(Launch& launch, const Json& request, const Emit& emit);

}  // namespace computectl::check
