// Little-endian binary with no header, named as FILE:float32[51,51,51], with F after it for Fortran
// order.
#pragma once

#include "formats/npy/npy_header.hpp"

namespace computectl {

// Whether the name has that form, right or wrong in its details.
bool names_raw_file(std::string_view spec);

// "float32", and "float32[51,51,51]F". Messages name `spec`, which the text is a part of.
compute_dtype parse_dtype(std::string_view type, const std::string& spec);
NpyHeader parse_layout(std::string_view text, const std::string& spec);

Array read_raw(const std::string& spec);

}  // namespace computectl
