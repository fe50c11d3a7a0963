// A kernel's parameters and limits on one device, and whether a launch suits them.
#pragma once

#include <map>

#include "check/launch/launch.hpp"

namespace computectl::check {

struct Type {
  compute_dtype dtype = 0;  // Of a lane. 0 for a struct or void.
  int64_t lanes = 1;
  int64_t bytes = 0;  // 0 if unknown.
};

// Only the compiler knows what a typedef or a struct is, so it is asked about those.
std::map<std::string, Type> resolve_types(const libcompute::Device& device, Launch launch,
                                          std::vector<std::string> names);

// In a worker: builds the kernel, and describes it. Typedefs are resolved.
Json describe_kernel(const libcompute::Device& device, const Launch& launch, Phrase code);

// Refuses arguments that do not suit the parameters, and completes those that do.
void bind_arguments(const Json& signature, Launch& launch);

// Refuses a group size, or a use of local or constant memory, that the device does not allow.
void require_fit(const libcompute::DeviceInfo& device, const libcompute::Kernel& kernel,
                 const Launch& launch);

// A group of at most `limit` work-items that divides `global`, as large and square as may be.
Shape fitting_group(const Shape& global, int64_t limit);

}  // namespace computectl::check
