#pragma once

#include "opencl/work.hpp"

namespace libcompute::opencl {

// Cells in a vector of the CPU's stencil kernels.
inline int64_t stencil_lanes(const Tuning& tuning, compute_dtype dtype) {
  return std::clamp<int64_t>(tuning.stencil_bytes / element_bytes(dtype), 2, 16);
}

// cells.cl for this grid, then `files`.
inline Program cell_program(std::vector<std::string_view> files, compute_dtype dtype,
                            const compute_grid& grid, bool maximum, std::vector<Define> defines) {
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
  files.insert(files.begin(), "cells");
  return {std::move(files), std::move(defines)};
}

}  // namespace libcompute::opencl
