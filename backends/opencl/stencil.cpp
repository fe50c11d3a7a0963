#include "opencl/work.hpp"

namespace libcompute::opencl {
namespace {

const char* cell_type(int64_t bytes) {
  return bytes == 1 ? "char" : bytes == 2 ? "short" : bytes == 4 ? "int" : "long";
}

bool is_unsigned(compute_dtype dtype) {
  return dtype == COMPUTE_UINT8 || dtype == COMPUTE_UINT16 || dtype == COMPUTE_UINT32 ||
         dtype == COMPUTE_UINT64;
}

class Stencil final : public Work {
 public:
  explicit Stencil(Planner& planner)
      : work_(planner.descriptor<compute_stencil_work>()),
        grid_offset_(planner.offset(0)),
        out_offset_(planner.offset(1)) {
    const Tuning& tuning = planner.tuning();
    const compute_dtype dtype = planner.operand(0).dtype;
    const int64_t size = element_bytes(dtype);
    // A narrow cell takes a whole register all the same.
    const int64_t lanes = std::max<int64_t>(tuning.stencil_bytes / std::max<int64_t>(size, 4), 1);
    const bool aligned = (work_.columns | grid_offset_ | out_offset_) % lanes == 0;
    items_ = divide_up(work_.columns, lanes) * divide_up(work_.rows, tuning.stencil_rows);
    most_ = planner.launch_cells() / (lanes * tuning.stencil_rows);
    kernel_ = planner.build_linear({{"stencil"},
                                    {{"CELL", cell_type(size)},
                                     {"FLOATING", is_real_float(dtype)},
                                     {"UNSIGNED", is_unsigned(dtype)},
                                     {"MAXIMUM", work_.maximum},
                                     {"HAS_NODATA", work_.has_nodata},
                                     {"LANES", lanes},
                                     {"ROWS", tuning.stencil_rows},
                                     {"ALIGNED", aligned}}},
                                   "stencil", tuning.stencil_group);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    runner.in_pieces(kernel_, items_, most_, operands[0], grid_offset_, operands[1], out_offset_,
                     work_.rows, work_.columns, work_.nodata_bits);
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

std::unique_ptr<Work> plan_stencil(Planner& planner) { return std::make_unique<Stencil>(planner); }

}  // namespace libcompute::opencl
