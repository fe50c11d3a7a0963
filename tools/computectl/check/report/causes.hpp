// The likely causes of findings, worked out from where they lie and the launch's numbers.
#pragma once

#include "check/launch/elements.hpp"

namespace computectl::check {

// `reach` is how many bytes beyond the array the accesses go, or 0 if that is not known.
std::string stray_cause(const Launch& launch, size_t index, bool before, int64_t reach);

std::string unwritten_cause(const Launch& launch, size_t index, const Marks& unwritten,
                            const Contents& contents);
// Why the kernel evidently means to leave those elements alone. Empty if nothing says so.
std::string unwritten_excuse(const Launch& launch, size_t index, const Marks& unwritten,
                             const Contents& contents);

// For a race on an argument in global memory.
std::string race_cause(const Launch& launch, size_t index);

inline constexpr const char* missing_barrier_cause =
    "a barrier is missing. Put barrier(CLK_LOCAL_MEM_FENCE) between a write to local memory and "
    "another work-item's read of it, and again before it is overwritten, as in a loop.";
inline constexpr const char* unset_variable_cause =
    "a variable, or an element of an array in the kernel, is used before it has been set. "
    "OpenCL zeroes neither private nor local memory.";

}  // namespace computectl::check
