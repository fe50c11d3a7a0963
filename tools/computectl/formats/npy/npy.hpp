// NumPy .npy files: versions 1 to 3, either byte order and either memory order.
#pragma once

#include <istream>

#include "formats/base/output_file.hpp"
#include "formats/npy/npy_header.hpp"

namespace computectl {

// float16 is widened to float32, and bool to uint8. `name` starts each message.
Array read_npy(std::istream& stream, const std::string& name);
Array read_npy(const std::string& path);

// Leaves the stream at the elements.
NpyHeader read_npy_header(std::istream& stream, const std::string& name);
// What surplus bytes mean in a .npy file.
inline constexpr const char* npy_surplus = "holds more than one array, or is damaged";
// Refuses a file whose `available` bytes after the header are not exactly its elements.
void require_size(const NpyHeader& header, int64_t available, const std::string& name,
                  const char* if_longer = npy_surplus);
// The rest of the stream, which must be exactly what `header` describes.
Array read_elements(std::istream& stream, const NpyHeader& header, const std::string& name,
                    const char* if_longer = npy_surplus);

void write_npy(const OutputFile& file, const Array& array);

}  // namespace computectl
