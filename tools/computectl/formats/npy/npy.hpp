// NumPy .npy files: versions 1 to 3, either byte order and either memory order.
#pragma once

#include <istream>
#include <libcompute/compute.hpp>

#include "formats/base/output_file.hpp"
#include "formats/npy/npy_header.hpp"

namespace computectl {

// float16 is widened to float32, and bool to uint8. `name` starts each message.
libcompute::Array read_npy(std::istream& stream, const std::string& name);
libcompute::Array read_npy(const std::string& path);

// Leaves the stream at the elements.
NpyHeader read_npy_header(std::istream& stream, const std::string& name);
// The elements that follow it.
libcompute::Array read_npy(std::istream& stream, const NpyHeader& header, const std::string& name);
// Refuses a file whose `available` bytes after the header are not exactly its elements.
void require_npy_size(const NpyHeader& header, int64_t available, const std::string& name);

// The rest of the stream, which must be exactly what `header` describes. `if_longer` says what
// surplus bytes mean.
libcompute::Array read_elements(std::istream& stream, const NpyHeader& header,
                                const std::string& name, const char* if_longer);

void write_npy(const OutputFile& file, const libcompute::Array& array);

}  // namespace computectl
