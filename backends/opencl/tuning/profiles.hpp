// The profiles of the loaded plugins, and the choice of a schedule among them.
#pragma once

#include <string_view>
#include <vector>

#include "opencl/tuning/profile.hpp"

namespace libcompute::opencl {

void register_profile(const Profile& profile);
std::vector<const Profile*> registered_profiles();

// `request` lists, with commas, a profile's name and overrides such as "stencil.rows=2". Without a
// name, the overrides apply to `tuning`.
Tuning resolve_tuning(Tuning tuning, std::string_view request);

}  // namespace libcompute::opencl
