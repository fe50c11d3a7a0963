// A CUDA kernel's parameters, in the form that `bind_arguments` takes.
#pragma once

#include "check/watch/library.hpp"

namespace computectl::check {

Json describe_cuda_kernel(const Launch& launch, const Library& library);

// Of a struct, less those that are named as padding.
std::vector<Member> members_in(const DebugInfo& types, DebugInfo::TypeId type);

}  // namespace computectl::check
