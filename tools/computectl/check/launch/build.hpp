// The ways in which the user's kernel is compiled.
#pragma once

#include "check/launch/launch.hpp"

namespace computectl::check {

// Which of a group's work-items fall behind at the kernel's start and after each barrier.
enum class Lag { none, last_items, first_items };

// All false is the kernel as the user's own program would build it.
struct Build {
  bool unoptimised = false;
  bool uncontracted = false;  // No fused multiply-adds but the explicit ones.
  // Work-items and groups are numbered from the other end. The same work is done, but a device
  // that goes through them in order does it backwards. A kernel without races cannot tell.
  bool reversed = false;
  bool whole_size = false;  // The kernel sees the launch's own global size, however few items run.
  // A GPU's warps keep nearly in step, which can hide a missing barrier for years.
  Lag lag = Lag::none;
  // These two are for the watcher, whose default build is not optimised, and zeroes every variable.
  bool optimised = false;
  bool poisoned_variables = false;

  friend auto operator<=>(const Build&, const Build&) = default;
};

libcompute::Kernel build_kernel(const libcompute::Device& device, const Launch& launch,
                                Build build);
// The compiler's warnings for a kernel of the default build.
std::string build_log_of(const libcompute::Kernel& kernel, const Launch& launch);

// The `count` ints that one work-item writes to the kernel's only parameter. Empty if it does not
// build.
std::vector<int32_t> ask_kernel(const libcompute::Device& device, const Launch& launch,
                                size_t count);

}  // namespace computectl::check
