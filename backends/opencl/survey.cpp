#include <bit>

#include "opencl/work.hpp"

namespace libcompute::opencl {
namespace {

class Survey final : public Work {
 public:
  explicit Survey(Planner& planner) : offset_(planner.offset(0)), words_offset_(planner.offset(1)) {
    const auto& work = planner.descriptor<compute_survey_work>();
    const auto wanted = static_cast<uint64_t>(planner.group_size(planner.tuning().evaluate_group));
    kernel_ =
        planner.build_linear({{"survey"},
                              {{"WORD", is_double(planner.operand(0).dtype) ? "ulong" : "uint"},
                               {"BATCH", wanted == 1 ? 1 : 4}}},
                             "survey", static_cast<int64_t>(std::bit_floor(wanted)));
    int64_t groups = work.batch;
    for (size_t axis = 0; axis < 3; ++axis) {
      s_.shape[axis] = work.shape[axis];
      s_.grain[axis] = std::min(work.grain[axis], work.shape[axis]);
      groups *= s_.units[axis] = divide_up(work.shape[axis], work.grain[axis]);
    }
    constexpr uint32_t patch_cells = 1 << 14;
    s_.patch[1] = std::min(s_.grain[2], patch_cells);
    // Each work-item should have a few batches of a row, and all of them as many rows.
    s_.across =
        std::min<uint32_t>(std::bit_floor(std::max<uint32_t>(s_.patch[1] / 32, 32)), kernel_.group);
    s_.patch[0] = round_up(patch_cells / s_.patch[1], kernel_.group / s_.across);
    for (size_t axis = 0; axis < 2; ++axis)
      groups *= s_.patches[axis] = divide_up(s_.grain[axis + 1], s_.patch[axis]);
    if (groups * s_.grain[0] > UINT32_MAX) fail(COMPUTE_UNSUPPORTED, "a survey counts in 32 bits");
    items_ = groups * s_.grain[0] * kernel_.group;
    most_ = planner.launch_cells() / patch_cells * kernel_.group;
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    runner.in_pieces(kernel_, items_, most_, operands[0], offset_, operands[1], words_offset_, s_);
  }

 private:
  // As in survey.cl.
  struct {
    std::array<uint32_t, 3> shape, grain, units;
    std::array<uint32_t, 2> patch, patches;
    uint32_t across;
  } s_{};
  int64_t offset_;
  int64_t words_offset_;
  int64_t items_ = 0;
  int64_t most_ = 0;
  LinearKernel kernel_;
};

}  // namespace

std::unique_ptr<Work> plan_survey(Planner& planner) { return std::make_unique<Survey>(planner); }

}  // namespace libcompute::opencl
