// The types of OpenCL C, in the terms of arrays.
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

}  // namespace computectl::check
