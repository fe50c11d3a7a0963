// The ways in which the user's kernel is compiled.
#pragma once

#include "check/launch.hpp"

namespace computectl::check {

// All false is the kernel as the user's own program would build it.
struct Build {
  bool unoptimised = false;
  bool uncontracted = false;  // No fused multiply-adds but the explicit ones.
  // Work-items and groups are numbered from the other end. The same work is done, but a device
  // that goes through them in order does it backwards. A kernel without races cannot tell.
  bool reversed = false;

  friend auto operator<=>(const Build&, const Build&) = default;
};

libcompute::Kernel build_kernel(const libcompute::Device& device, const Launch& launch,
                                Build build);

}  // namespace computectl::check
