// The header of a NumPy .npy file: a Python dictionary with a type, an order and a shape.
#pragma once

#include <string_view>

#include "formats/base/cells.hpp"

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

}  // namespace computectl
