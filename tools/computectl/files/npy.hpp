// NumPy .npy files: versions 1 to 3, either byte order and either memory order.
#pragma once

#include <istream>
#include <libcompute/compute.hpp>

#include "files/output_file.hpp"

namespace computectl {

// float16 is widened to float32, and bool to uint8. `name` starts each message.
libcompute::Array read_npy(std::istream& stream, const std::string& name);
libcompute::Array read_npy(const std::string& path);

void write_npy(const OutputFile& file, const libcompute::Array& array);

}  // namespace computectl
