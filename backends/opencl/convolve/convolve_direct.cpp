// The convolution as its sum.
#include <cstring>

#include "opencl/fft/tiling.hpp"

namespace libcompute::opencl {
namespace {

// As in convolve_direct.cl.
struct Span {
  int64_t extent, period, taps, outputs, shift;
};
constexpr int64_t run_taps = 8;

class DirectConvolve final : public Work {
 public:
  DirectConvolve(Planner& planner, const compute_convolve_work& work)
      : grid_offset_(planner.offset(0)), out_offset_(planner.offset(1)) {
    std::ranges::transform(three_axes(work), spans_.begin(), [](const compute_convolve_axis& axis) {
      return Span{axis.extent, axis.periodic * axis.extent, axis.taps, axis.outputs, axis.shift};
    });
    auto& [deep, down, across] = spans_;
    int64_t batch = work.batch;
    if (work.rank == 1 && batch < (int64_t{1} << 29))
      down.extent = down.outputs = std::exchange(batch, 1);

    const Tuning& tuning = planner.tuning();
    const compute_dtype dtype = planner.operand(0).dtype;
    const int64_t lanes = divide_up(tuning.direct_bytes, element_bytes(dtype));
    const int64_t rows = 2 * down.outputs > tuning.direct_rows ? tuning.direct_rows : 1;
    // A compile for this very kernel pays only on large work.
    const int64_t plane_taps = down.taps * across.taps;
    const int64_t outputs = batch * deep.outputs * down.outputs * across.outputs;
    const bool known = plane_taps <= 128 && down.taps <= tuning.direct_known_rows &&
                       outputs >> tuning.direct_known_log2 > 0;
    kernel_ = planner.build_linear({{"tiles", "convolve_direct"},
                                    {{"LANES", lanes},
                                     {"ROWS", rows},
                                     {"HEIGHT", known ? down.taps : 0},
                                     {"WIDTH", known ? across.taps : 0}},
                                    is_double(dtype)},
                                   "convolve_direct", tuning.direct_group);
    items_ =
        batch * deep.outputs * divide_up(down.outputs, rows) * divide_up(across.outputs, lanes);
    // A strip takes a small share of the time that a cell does in a pass over memory.
    most_ = planner.launch_cells() /
            (lanes * rows * divide_up(deep.taps * divide_up(down.taps, run_taps) * across.taps, 8));
    const std::vector<std::byte> zeros((across.taps + lanes) * element_bytes(dtype));
    zeros_ = planner.upload(zeros.data(), std::ssize(zeros));
    upload_strips(planner, static_cast<const std::byte*>(work.kernel), element_bytes(dtype));
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    runner.in_pieces(kernel_, items_, most_, operands[0], grid_offset_, operands[1], out_offset_,
                     spans_[0], spans_[1], spans_[2], strips_, zeros_);
  }

 private:
  void upload_strips(Planner& planner, const std::byte* taps, int64_t size) {
    const auto& [deep, down, across] = spans_;
    const int64_t runs = divide_up(down.taps, run_taps);
    std::vector<std::byte> strips(deep.taps * runs * across.taps * run_taps * size);
    for (int64_t z = 0; z < deep.taps; ++z) {
      for (int64_t y = 0; y < down.taps; ++y) {
        for (int64_t x = 0; x < across.taps; ++x, taps += size) {
          const int64_t strip = (z * runs + y / run_taps) * across.taps + x;
          std::memcpy(&strips[(strip * run_taps + y % run_taps) * size], taps, size);
        }
      }
    }
    strips_ = planner.upload(strips.data(), std::ssize(strips));
  }

  std::array<Span, 3> spans_{};
  int64_t grid_offset_;
  int64_t out_offset_;
  int64_t items_ = 0;
  int64_t most_ = 0;
  LinearKernel kernel_;
  Memory strips_, zeros_;
};

}  // namespace

std::unique_ptr<Work> plan_direct_convolve(Planner& planner) {
  return std::make_unique<DirectConvolve>(planner, planner.descriptor<compute_convolve_work>());
}

}  // namespace libcompute::opencl
