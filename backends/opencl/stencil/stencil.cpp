// Which way a stencil takes, and the two that hold a whole window in registers.
#include "opencl/stencil/stencil.hpp"

#include <fmt/ranges.h>

#include "opencl/workloads.hpp"

namespace libcompute::opencl {
namespace {

// A GPU's cells in a vector. A narrow cell takes a whole register all the same.
int64_t register_lanes(const Tuning& tuning, compute_dtype dtype) {
  return std::max<int64_t>(tuning.stencil_bytes / std::max<int64_t>(element_bytes(dtype), 4), 1);
}

// The default: 8 neighbours, with cells beyond the edge ignored.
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
    const int64_t lanes = register_lanes(tuning, dtype);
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

class SmallWindow final : public StencilWork {
 public:
  explicit SmallWindow(Planner& planner) : StencilWork(planner) {
    const Tuning& tuning = planner.tuning();
    const int64_t lanes = register_lanes(tuning, dtype_);
    // More rows share the rows around them, and more planes leave fewer registers.
    const int64_t rows = std::max<int64_t>(
        tuning.stencil_rows * 3 / 4 * (sides_[1] > 3 ? 2 : 1) / (sides_[0] > 3 ? 3 : 1), 1);
    run_ = sides_[0] > 1 ? tuning.stencil_planes : 1;
    items_ = batch_ * divide_up(extents_[0], run_) * divide_up(extents_[1], rows) *
             divide_up(extents_[2], lanes);
    most_ = launch_cells_ / (run_ * rows * lanes);
    std::vector<uint32_t> masks(sides_[0] * sides_[1]);
    for (int64_t n = 0; n < std::ssize(masks) * sides_[2]; ++n) {
      if (work_.footprint == nullptr || work_.footprint[n] != 0)
        masks[n / sides_[2]] |= 1U << n % sides_[2];
    }
    Program source = program("stencil_small",
                             {{"LANES", lanes},
                              {"ROWS", rows},
                              {"ALIGNED", (extents_[2] | grid_offset_ | out_offset_) % lanes == 0},
                              {"EDGE", work_.edge},
                              {"DEPTH", sides_[0]},
                              {"HEIGHT", sides_[1]},
                              {"WIDTH", sides_[2]},
                              {"FRONT", before_[0]},
                              {"ABOVE", before_[1]},
                              {"LEFT", before_[2]}});
    source.written = fmt::format("#define MASKS {}\n", fmt::join(masks, ", "));
    kernel_ = planner.build_linear(source, "small_window", tuning.stencil_group);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    with_grid(operands[0], {operands[1], out_offset_}, [&](const auto&... grid) {
      runner.in_pieces(kernel_, items_, most_, grid..., static_cast<int32_t>(extents_[0]),
                       static_cast<int32_t>(run_));
    });
  }

 private:
  int64_t run_ = 1;
  int64_t items_ = 0;
  int64_t most_ = 0;
  LinearKernel kernel_;
};

}  // namespace

std::unique_ptr<Work> plan_stencil(Planner& planner) {
  const auto& work = planner.descriptor<compute_stencil_work>();
  const auto [height, width] = work.window;
  const bool is_plain = work.depth == 0 && work.shift[1] == 0 && work.shift[2] == 0;
  constexpr std::array<uint8_t, 9> ring{1, 1, 1, 1, 0, 1, 1, 1, 1};
  if (is_plain && work.batch == 0 && work.edge == COMPUTE_EDGE_IGNORE && height == 3 &&
      width == 3 && work.footprint != nullptr &&
      std::equal(ring.begin(), ring.end(), work.footprint))
    return std::make_unique<Stencil>(planner);

  // A mirror brings a cell into a window of an even side that the window does not hold.
  const bool is_rectangle = is_plain && work.footprint == nullptr && work.grid.rows > 1 &&
                            (work.edge != COMPUTE_EDGE_MIRROR || height * width % 2 == 1);
  const int64_t longest = work.depth > 0 || is_rectangle ? 5 : 9;
  // A compile for this very window pays only on larger work.
  const int64_t cells = std::max<int64_t>(work.batch, 1) * std::max<int64_t>(work.planes, 1) *
                        work.grid.rows * work.grid.columns;
  if (planner.tuning().kernels() == KernelSet::gpu &&
      std::max({work.depth, height, width}) <= longest &&
      cells >> planner.tuning().stencil_known_log2 > 0)
    return std::make_unique<SmallWindow>(planner);
  return is_rectangle && cells >= 1 << 12 ? plan_rectangle(planner)
                                          : plan_stencil_by_tables(planner);
}

}  // namespace libcompute::opencl
