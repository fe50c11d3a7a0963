// OpenCL C, preprocessed as the device's own compiler would do it.
#pragma once

#include "check/launch/launch.hpp"

namespace computectl::check {

// In a worker. Completes the launch's `Reading`, and gives the code that the kernel reaches. If no
// preprocessor takes the source, that is the file as it stands, and there is no watcher.
std::string read_opencl(const libcompute::Device& device, Launch& launch);

}  // namespace computectl::check
