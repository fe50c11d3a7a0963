// Access to the cells of an array of any type and memory order.
#pragma once

#include <libcompute/compute.hpp>
#include <optional>

namespace computectl {

using libcompute::Array;
using libcompute::Shape;

constexpr bool is_complex(compute_dtype dtype) {
  return dtype == COMPUTE_COMPLEX64 || dtype == COMPUTE_COMPLEX128;
}
constexpr bool is_integer(compute_dtype dtype) { return dtype >= COMPUTE_INT8; }

// Calls `visitor` with a span of the elements, in memory order.
template <class Visitor>
decltype(auto) visit_cells(const libcompute::Array& array, Visitor&& visitor) {
  switch (array.dtype()) {
    case COMPUTE_FLOAT32: return visitor(array.values<float>());
    case COMPUTE_COMPLEX64: return visitor(array.values<std::complex<float>>());
    case COMPUTE_COMPLEX128: return visitor(array.values<std::complex<double>>());
    case COMPUTE_INT8: return visitor(array.values<int8_t>());
    case COMPUTE_UINT8: return visitor(array.values<uint8_t>());
    case COMPUTE_INT16: return visitor(array.values<int16_t>());
    case COMPUTE_UINT16: return visitor(array.values<uint16_t>());
    case COMPUTE_INT32: return visitor(array.values<int32_t>());
    case COMPUTE_UINT32: return visitor(array.values<uint32_t>());
    case COMPUTE_INT64: return visitor(array.values<int64_t>());
    case COMPUTE_UINT64: return visitor(array.values<uint64_t>());
    default: return visitor(array.values<double>());
  }
}

// For each axis, how many elements apart its neighbours lie in memory.
libcompute::Shape steps_of(const libcompute::Array& array);

// The cell value that stands for `number`: the nearest for a float, the same for an integer.
// Nothing if the type has none.
std::optional<double> as_cell(double number, compute_dtype dtype);

// The index of a cell that `marker` stands for. NaN finds NaN.
std::optional<libcompute::Shape> find_cell(const libcompute::Array& array, double marker);

// As NumPy prints it: "(3, 4)".
std::string shape_text(const libcompute::Shape& shape);

}  // namespace computectl
