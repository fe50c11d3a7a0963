// NumPy .npy files: versions 1 to 3, either byte order and either memory order.
#pragma once

#include <istream>
#include <string_view>

#include "formats/base/cells.hpp"
#include "formats/base/output_file.hpp"

namespace computectl {

struct NpyHeader {
  char kind = 0;  // NumPy's letter: b, i, u, f or c.
  int item_bytes = 0;
  bool big_endian = false;
  libcompute::Order order = libcompute::Order::c;
  Shape shape;
};

// Refuses a damaged header and a type that is not numeric. `name` starts each message.
NpyHeader parse_npy_header(std::string_view text, std::string_view name);

// All of a version 1 file that comes before the data.
std::string npy_preamble(const Array& array);

// The library's type for a kind and size, or 0.
compute_dtype dtype_for(char kind, int item_bytes);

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

// Whether the name has the form FILE:TYPE[SHAPE] of raw binary, right or wrong in its details.
bool names_raw_file(std::string_view spec);

// "float32", and "float32[51,51,51]F". Messages name `spec`, which the text is a part of.
compute_dtype parse_dtype(std::string_view type, const std::string& spec);
NpyHeader parse_layout(std::string_view text, const std::string& spec);

Array read_raw(const std::string& spec);

}  // namespace computectl
