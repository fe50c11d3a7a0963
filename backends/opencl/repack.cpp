#include <numeric>

#include "opencl/work.hpp"

namespace libcompute::opencl {
namespace {

// As in repack.cl.
struct Axes {
  std::array<int64_t, COMPUTE_MAX_RANK> shape;
  std::array<int64_t, COMPUTE_MAX_RANK> from_strides;
  std::array<int64_t, COMPUTE_MAX_RANK> to_strides;
};

const char* element_type(int64_t bytes) {
  switch (bytes) {
    case 1: return "uchar";
    case 2: return "ushort";
    case 4: return "uint";
    case 8: return "uint2";
    default: return "uint4";
  }
}

class Repack final : public Work {
 public:
  explicit Repack(Planner& planner)
      : rank_(planner.operand(0).rank),
        from_offset_(planner.offset(0)),
        to_offset_(planner.offset(1)),
        // Scattered reads make an element several times as dear as a cell.
        most_(planner.launch_cells() / 8) {
    const compute_array& from = planner.operand(0);
    const compute_array& to = planner.operand(1);
    // Neighbouring work-items write neighbouring elements.
    std::vector<int> order(rank_);
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](int a, int b) { return std::abs(to.strides[a]) > std::abs(to.strides[b]); });
    Axes axes{};
    for (int n = 0; n < rank_; ++n) {
      axes.shape[n] = to.shape[order[n]];
      axes.from_strides[n] = from.strides[order[n]] / element_bytes(from.dtype);
      axes.to_strides[n] = to.strides[order[n]] / element_bytes(to.dtype);
      count_ *= axes.shape[n];
    }
    const bool converts = from.dtype != to.dtype;
    const auto type_of = [&](const compute_array& array) {
      return converts ? type_name(array.dtype) : element_type(element_bytes(array.dtype));
    };
    axes_ = planner.upload(&axes, sizeof axes);
    kernel_ =
        planner.build_linear({{"repack"},
                              {{"FROM", type_of(from)},
                               {"TO", type_of(to)},
                               {"GAINS_PART", is_complex(to.dtype) && !is_complex(from.dtype)}},
                              converts && is_double(to.dtype)},
                             "repack");
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    runner.in_pieces(kernel_, count_, most_, operands[0], from_offset_, operands[1], to_offset_,
                     axes_, rank_);
  }

 private:
  int32_t rank_;
  int64_t from_offset_;
  int64_t to_offset_;
  int64_t most_;
  int64_t count_ = 1;
  Memory axes_;
  LinearKernel kernel_;
};

}  // namespace

std::unique_ptr<Work> plan_repack(Planner& planner) { return std::make_unique<Repack>(planner); }

}  // namespace libcompute::opencl
