// Little-endian binary with no header, named as FILE:float32[51,51,51], with F after it for Fortran
// order.
#pragma once

#include <libcompute/compute.hpp>

namespace computectl {

// Whether the name has that form, right or wrong in its details.
bool names_raw_file(std::string_view spec);

libcompute::Array read_raw(const std::string& spec);

}  // namespace computectl
