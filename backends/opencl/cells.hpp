#pragma once

#include "opencl/work.hpp"

namespace libcompute::opencl {

// cells.cl for this grid, then `file`.
inline Program cell_program(std::string_view file, compute_dtype dtype, const compute_grid& grid,
                            bool maximum, std::vector<Define> defines) {
  const int64_t size = element_bytes(dtype);
  const bool is_unsigned = dtype == COMPUTE_UINT8 || dtype == COMPUTE_UINT16 ||
                           dtype == COMPUTE_UINT32 || dtype == COMPUTE_UINT64;
  defines.insert(defines.end(), {{"CELL", size == 1   ? "char"
                                          : size == 2 ? "short"
                                          : size == 4 ? "int"
                                                      : "long"},
                                 {"FLOATING", is_real_float(dtype)},
                                 {"UNSIGNED", is_unsigned},
                                 {"MAXIMUM", maximum},
                                 {"HAS_NODATA", grid.has_nodata}});
  return {{"cells", file}, std::move(defines)};
}

}  // namespace libcompute::opencl
