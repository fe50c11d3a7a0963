// The OpenCL devices of this machine, each with the one profile that claims it.
#pragma once

#include <CL/cl.h>

#include <string>
#include <vector>

#include "opencl/tuning/profile.hpp"

namespace libcompute::opencl {

struct Hardware {
  cl_device_id id;
  const Profile* profile;
  Tuning tuning;
  Quirks quirks;
  compute_device_info info;
  bool exact_division;
  std::string identity;  // All that a compiled binary depends on.
};

// These last as long as the process.
std::vector<const Hardware*> hardware_of(const Profile& profile);

// Why `profile` has no device, and what to do about it.
std::string absence_note(const Profile& profile);

}  // namespace libcompute::opencl
