// What the ways to a stencil share.
#pragma once

#include "opencl/grid/cells.hpp"

namespace libcompute::opencl {

// Planes, rows and columns.
using Sides = std::array<int64_t, 3>;

class StencilWork : public Work {
 protected:
  explicit StencilWork(const Planner& planner)
      : work_(planner.descriptor<compute_stencil_work>()),
        dtype_(planner.operand(0).dtype),
        batch_(std::max<int64_t>(work_.batch, 1)),
        extents_{std::max<int64_t>(work_.planes, 1), work_.grid.rows, work_.grid.columns},
        sides_{std::max<int64_t>(work_.depth, 1), work_.window[0], work_.window[1]},
        grid_offset_(planner.offset(0)),
        out_offset_(planner.offset(1)),
        launch_cells_(planner.launch_cells()),
        lanes_(planner.tuning().kernels() == KernelSet::cpu
                   ? stencil_lanes(planner.tuning(), dtype_)
                   : 1) {
    for (size_t n = 0; n < 3; ++n) before_[n] = sides_[n] / 2 + work_.shift[n];
  }

  [[nodiscard]] bool in_lanes() const { return lanes_ > 1; }

  // cells.cl and stencil_edges.cl, then `file`.
  [[nodiscard]] Program program(std::string_view file, std::vector<Define> defines) const {
    std::vector<std::string_view> files{"stencil_edges", file};
    if (in_lanes()) {
      files.insert(files.begin(), "cells_cpu");
      defines.emplace_back("LANES", lanes_);
    }
    return cell_program(files, dtype_, work_.grid, work_.maximum != 0, std::move(defines));
  }

  struct Place {
    cl_mem memory;
    int64_t offset;
  };

  // Calls `launch` with the GRID_PARAMETERS of stencil_edges.cl.
  template <class Launch>
  void with_grid(cl_mem grid, Place out, const Launch& launch) const {
    launch(grid, grid_offset_, static_cast<int32_t>(extents_[1]), static_cast<int32_t>(extents_[2]),
           work_.grid.nodata_bits, work_.edge_bits, out.memory, out.offset);
  }

  compute_stencil_work work_;  // Its footprint lasts only while planning.
  compute_dtype dtype_;
  int64_t batch_;
  Sides extents_, sides_;
  Sides before_{};  // The window's cells before its centre.
  int64_t grid_offset_;
  int64_t out_offset_;
  int64_t launch_cells_;
  int64_t lanes_;
};

std::unique_ptr<Work> plan_rectangle(Planner& planner);
std::unique_ptr<Work> plan_stencil_by_tables(Planner& planner);

}  // namespace libcompute::opencl
