// The rounds of fill.cl, which other work on terrain builds on.
#pragma once

#include <optional>

#include "opencl/grid/cells.hpp"

namespace libcompute::opencl {

// cells.cl and terrain.cl for the first operand, then `files`.
Program terrain_program(const Planner& planner, const compute_grid& grid,
                        std::vector<std::string_view> files, bool holes = false);

class Fill {
 public:
  // As in terrain.cl.
  enum Rule : int32_t { default_outlets, marked_outlets, marked_holes };
  struct Outputs {
    cl_mem out;
    int64_t offset;
    cl_mem unreached;
  };

  // The grid is the first operand. Without `fills`, it only marks the outlets.
  Fill(Planner& planner, const compute_fill_work& work, bool fills);

  // Before `marks` is used, or the grid filled.
  void mark_outlets(cl_mem grid, const Runner& runner);
  void fill(cl_mem grid, const Outputs& outputs, const Runner& runner) {
    contract(*ground_, runner, grid, rule, outputs);
  }

  // Launches over all cells. The kernel takes terrain.cl's GRID_PARAMETERS, and then the rest.
  template <class... Arguments>
  void over_grid(const Runner& runner, LinearKernel& kernel, cl_mem grid, int64_t offset,
                 const Arguments&... rest) const {
    with_grid(grid, offset,
              [&](const auto&... g) { runner.in_pieces(kernel, cells, most, g..., rest...); });
  }

  const int64_t cells;
  const int64_t most;  // Cells in one launch.
  const Rule rule;
  Memory marks;

 private:
  struct Kernels {
    LinearKernel descend, follow, open_round, bid, join, close_round, flood, clear_count;
    int32_t words;

    Kernels(const Planner& planner, const compute_grid& grid, bool holes);
  };

  template <class Launch>
  void with_grid(cl_mem grid, int64_t offset, const Launch& launch) const {
    launch(grid, offset, static_cast<uint32_t>(work_.grid.rows),
           static_cast<uint32_t>(work_.grid.columns), work_.grid.nodata_bits,
           int32_t{work_.neighbours == 8});
  }
  // Gives what a launch adds to the counter.
  template <class Launch>
  int64_t counted(Kernels& k, const Runner& quiet, const Launch& launch);
  void follow(Kernels& k, const Runner& quiet, int64_t count, Memory& links, Memory& spare);
  void contract(Kernels& k, const Runner& runner, cl_mem grid, Rule by, const Outputs& outputs);

  compute_fill_work work_;
  int64_t grid_offset_;
  int64_t tiles_;  // Of fill_cpu.cl, or 0 where cells bid.
  std::optional<Kernels> ground_, holes_;
  Memory links_, list_, border_, components_, joins_, spare_joins_, levels_, bids_, counter_;
};

std::unique_ptr<Work> plan_sloping_fill(Planner& planner);

}  // namespace libcompute::opencl
