// The stencil's default: 8 neighbours, with cells beyond the edge ignored.
#include "opencl/grid/cells.hpp"
#include "opencl/workloads.hpp"

namespace libcompute::opencl {
namespace {

class Stencil final : public Work {
 public:
  explicit Stencil(Planner& planner)
      : work_(planner.descriptor<compute_stencil_work>()),
        grid_offset_(planner.offset(0)),
        out_offset_(planner.offset(1)) {
    const Tuning& tuning = planner.tuning();
    const compute_dtype dtype = planner.operand(0).dtype;
    const int64_t size = element_bytes(dtype);
    if (tuning.kernels() == KernelSet::cpu) {
      const int64_t lanes = stencil_lanes(tuning, dtype);
      const int64_t run =
          std::min(round_up(tuning.run, lanes), planner.local_bytes() / 4 / size / lanes * lanes);
      items_ = divide_up(work_.grid.columns, run) * divide_up(work_.grid.rows, tuning.stencil_rows);
      most_ = planner.launch_cells() / (std::min(run, work_.grid.columns) * tuning.stencil_rows);
      kernel_ = planner.build_linear(
          cell_program({"cells_cpu", "stencil_cpu"}, dtype, work_.grid, work_.maximum != 0,
                       {{"LANES", lanes}, {"ROWS", tuning.stencil_rows}, {"RUN", run}}),
          "stencil_runs", 1);
      return;
    }
    // A narrow cell takes a whole register all the same.
    const int64_t lanes = std::max<int64_t>(tuning.stencil_bytes / std::max<int64_t>(size, 4), 1);
    const bool aligned = (work_.grid.columns | grid_offset_ | out_offset_) % lanes == 0;
    items_ = divide_up(work_.grid.columns, lanes) * divide_up(work_.grid.rows, tuning.stencil_rows);
    most_ = planner.launch_cells() / (lanes * tuning.stencil_rows);
    kernel_ = planner.build_linear(
        cell_program({"stencil"}, dtype, work_.grid, work_.maximum != 0,
                     {{"LANES", lanes}, {"ROWS", tuning.stencil_rows}, {"ALIGNED", aligned}}),
        "stencil", tuning.stencil_group);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    runner.in_pieces(kernel_, items_, most_, operands[0], grid_offset_, operands[1], out_offset_,
                     work_.grid.rows, work_.grid.columns, work_.grid.nodata_bits);
  }

 private:
  compute_stencil_work work_;
  int64_t grid_offset_;
  int64_t out_offset_;
  int64_t items_ = 0;
  int64_t most_ = 0;
  LinearKernel kernel_;
};

}  // namespace

std::unique_ptr<Work> plan_stencil(Planner& planner) {
  const auto& work = planner.descriptor<compute_stencil_work>();
  constexpr std::array<uint8_t, 9> ring{1, 1, 1, 1, 0, 1, 1, 1, 1};
  const bool is_default = work.edge == COMPUTE_EDGE_IGNORE && work.window[0] == 3 &&
                          work.window[1] == 3 && work.footprint != nullptr &&
                          std::equal(ring.begin(), ring.end(), work.footprint);
  return is_default ? std::make_unique<Stencil>(planner) : plan_stencil_window(planner);
}

}  // namespace libcompute::opencl
