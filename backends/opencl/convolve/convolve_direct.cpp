// The convolution as its sum.
#include <cmath>

#include "opencl/convolve/taps.hpp"

namespace libcompute::opencl {
namespace {

// As in convolve_direct.cl.
struct Span {
  int64_t extent, taps, outputs, shift;
  Edge edge;
};
constexpr int64_t run_taps = 8;

class DirectConvolve final : public Work {
 public:
  DirectConvolve(Planner& planner, const compute_convolve_work& work)
      : work_(work),
        is_double_(is_double(planner.operand(0).dtype)),
        parts_(work.is_complex != 0 ? 2 : 1),
        grid_offset_(planner.offset(0)),
        out_offset_(planner.offset(1)) {
    std::ranges::transform(three_axes(work), spans_.begin(), [](const EdgedAxis& axis) {
      return Span{axis.extent, axis.taps, axis.outputs, axis.shift, axis.edge()};
    });
    auto& [deep, down, across] = spans_;
    int64_t batch = work.batch;
    if (work.rank == 1 && work.kernels <= 1 && batch < (int64_t{1} << 29))
      down.extent = down.outputs = std::exchange(batch, 1);

    const Tuning& tuning = planner.tuning();
    const int64_t size = element_bytes(planner.operand(0).dtype);
    const int64_t cells = divide_up(tuning.direct_bytes, size);
    const int64_t rows = 2 * down.outputs > tuning.direct_rows ? tuning.direct_rows : 1;
    // A compile for this very kernel pays only on large work.
    const int64_t plane_taps = down.taps * across.taps;
    const int64_t outputs = batch * deep.outputs * down.outputs * across.outputs;
    const bool known = plane_taps <= 128 && down.taps <= tuning.direct_known_rows &&
                       outputs >> tuning.direct_known_log2 > 0;
    kernel_ = planner.build_linear({{"tiles", "convolve_direct"},
                                    {{"LANES", cells * parts_},
                                     {"PARTS", parts_},
                                     {"ROWS", rows},
                                     {"HEIGHT", known ? down.taps : 0},
                                     {"WIDTH", known ? across.taps : 0},
                                     {"EDGED", is_edged(work)},
                                     {"BANKED", work.kernels > 1},
                                     {"MISSING", work.skips_missing}},
                                    is_double_},
                                   "convolve_direct", tuning.direct_group);
    items_ =
        batch * deep.outputs * divide_up(down.outputs, rows) * divide_up(across.outputs, cells);
    strip_count_ = deep.taps * divide_up(down.taps, run_taps) * across.taps;
    // A strip takes a small share of the time that a cell does in a pass over memory.
    most_ =
        planner.launch_cells() /
        (cells * rows * divide_up(strip_count_ * parts_ * parts_ * (work.skips_missing + 1), 8));

    fill_ = {work.edge_value[0], work.edge_value[1]};
    if (work.skips_missing != 0 && !is_edged(work)) fill_[0] = NAN;
    std::vector<double> fills((across.taps + cells) * parts_);
    for (size_t n = 0; n < fills.size(); ++n) fills[n] = fill_[n % parts_];
    fills_ = upload_reals(planner, fills);
    strips_ = planner.scratch(kernels_of(work) * strip_count_ * run_taps * size);
    make_strips_ = build_for_taps(planner, "make_strips");
    if (work.skips_missing == 0) return;
    totals_ = planner.scratch(kernels_of(work) * size);
    sum_strips_ = build_for_taps(planner, "sum_strips");
  }

  void replace(cl_mem taps, bool conjugate, const Runner& runner) override {
    runner.over(make_strips_, kernels_of(work_) * strip_count_, taps,
                static_cast<int32_t>(spans_[1].taps), static_cast<int32_t>(spans_[2].taps), parts_,
                int32_t{conjugate}, strips_);
    if (work_.skips_missing != 0)
      runner.over(sum_strips_, kernels_of(work_), strips_, strip_count_, totals_);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    runner.in_pieces(kernel_, items_, most_, operands[0], grid_offset_, operands[1], out_offset_,
                     spans_[0], spans_[1], spans_[2], per_kernel(work_, 1), work_.bank, strips_,
                     totals_, fills_, Real{fill_[0], is_double_}, Real{fill_[1], is_double_},
                     Real{work_.nodata, is_double_});
  }

 private:
  compute_convolve_work work_;  // Its pointers last only while planning.
  bool is_double_;
  int32_t parts_;
  int64_t grid_offset_;
  int64_t out_offset_;
  std::array<Span, 3> spans_{};
  std::array<double, 2> fill_{};
  int64_t strip_count_ = 0;  // Of one kernel.
  int64_t items_ = 0;
  int64_t most_ = 0;
  LinearKernel kernel_, make_strips_, sum_strips_;
  Memory strips_, totals_, fills_;
};

}  // namespace

std::unique_ptr<Work> plan_direct_convolve(Planner& planner) {
  return std::make_unique<DirectConvolve>(planner, planner.descriptor<compute_convolve_work>());
}

}  // namespace libcompute::opencl
