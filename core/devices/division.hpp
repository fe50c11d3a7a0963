// An integer division by zero must trap in the host program, and must not in an OpenCL kernel. PoCL
// serves the second by a handler of SIGFPE that steps over every such division in the process.
#pragma once

#include <csignal>

namespace libcompute::core {

// Gives SIGFPE back to the host, if a driver takes it during this object's lifetime.
class HostDivisionTrap {
 public:
  HostDivisionTrap();
  HostDivisionTrap(const HostDivisionTrap&) = delete;
  HostDivisionTrap& operator=(const HostDivisionTrap&) = delete;
  ~HostDivisionTrap();

 private:
  struct sigaction before_ {};
};

// For a kernel of the user's, since ours never divide by zero. From now on, the driver's handler
// gets the signals that come from its kernels, and the host's gets all others.
void let_kernels_divide_by_zero();

}  // namespace libcompute::core
