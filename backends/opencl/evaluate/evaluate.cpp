// The launches of evaluate.cl.
#include <bit>

#include "opencl/evaluate/source.hpp"

namespace libcompute::opencl {
namespace {

class Evaluate final : public Work {
 public:
  explicit Evaluate(Planner& planner)
      : work_(planner.descriptor<compute_evaluate_work>()),
        result_(work_.steps[work_.step_count - 1].dtype),
        out_offset_(planner.offset(work_.inputs)) {
    for (const int64_t extent : std::span(work_.shape, work_.rank)) count_ *= extent;
    std::vector<Reach> reaches;
    for (int64_t n = 0; n < work_.inputs; ++n) reaches.push_back(reach_of(n));
    build(planner, reaches);
    set_arguments(planner, reaches);
    if (work_.reduction == COMPUTE_REDUCE_NONE) return;
    total_ = planner.scratch(is_sum() ? total_bytes : 8 * groups_);
    if (is_sum()) zeros_ = planner.upload(std::vector<std::byte>(total_bytes).data(), total_bytes);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    for (size_t n = 0; n < array_places_.size(); ++n)
      kernel_.kernel.set(array_places_[n], operands[n]);
    const int64_t items = groups_ * kernel_.group;
    if (work_.reduction == COMPUTE_REDUCE_NONE)
      return runner.in_pieces(kernel_, items, most_, operands.back(), out_offset_);
    if (is_sum() && !is_clear_) runner.queue().copy(zeros_, 0, total_, 0, total_bytes);
    is_clear_ = false;
    runner.in_pieces(kernel_, items, most_, total_, int64_t{0});
    runner.launch(finish_, kernel_.group, 1, 1, total_, groups_, operands.back(), out_offset_,
                  work_.is_partial);
    is_clear_ = true;
  }

 private:
  static constexpr int64_t total_bytes = 2 * COMPUTE_SUM_WORDS * sizeof(int64_t);

  [[nodiscard]] bool is_sum() const { return work_.reduction == COMPUTE_REDUCE_SUM; }
  [[nodiscard]] std::span<const int64_t> strides_of(int64_t input) const {
    return {work_.strides + input * work_.rank, static_cast<size_t>(work_.rank)};
  }

  [[nodiscard]] Reach reach_of(int64_t input) const {
    bool same = true;
    for (int64_t axis = work_.rank - 1, step = 1; axis >= 0; step *= work_.shape[axis--])
      same &= strides_of(input)[axis] == step;
    if (std::ranges::count(strides_of(input), 0) == work_.rank) return Reach::one;
    return same ? Reach::same : Reach::strided;
  }

  void build(const Planner& planner, std::span<const Reach> reaches) {
    const Tuning& tuning = planner.tuning();
    const std::span steps(work_.steps, work_.step_count);
    const bool reduces = work_.reduction != COMPUTE_REDUCE_NONE;
    int64_t widest = 4;
    bool has_double = false;
    // Where arithmetic outweighs the loads, copies of it would only lengthen the compile.
    bool is_heavy = steps.size() > 32;
    for (const compute_step& step : steps) {
      widest = std::max(widest, element_bytes(step.dtype));
      has_double |= is_double(step.dtype);
      is_heavy |= step.operation >= COMPUTE_STEP_EXP;
    }
    const int64_t lanes = is_heavy ? 1 : std::max<int64_t>(tuning.evaluate_bytes / widest, 1);
    const int64_t packs = reduces ? tuning.evaluate_sum_steps : tuning.evaluate_steps;
    const int64_t tile_steps = is_heavy || work_.inputs > 4 ? 1 : packs;
    bool aligned = reduces || out_offset_ % lanes == 0;
    for (size_t n = 0; n < reaches.size(); ++n)
      aligned &= reaches[n] != Reach::same || planner.offset(static_cast<int64_t>(n)) % lanes == 0;

    const int64_t parts = is_complex(result_) ? 2 : 1;
    const int64_t digits = is_sum() ? parts * (is_double(result_) ? 66 : 16) : 1;
    const auto room =
        static_cast<int64_t>(std::bit_floor<uint64_t>(planner.local_bytes() / 8 / digits));
    const int64_t group = planner.group_size(
        std::min<int64_t>(reduces ? tuning.evaluate_sum_group : tuning.evaluate_group, room));
    Program program{{"evaluate"},
                    {{"CELLS", lanes},
                     {"STEPS", tile_steps},
                     {"ALIGNED", aligned},
                     {"RANK", work_.rank},
                     {"INDEX", count_ > UINT32_MAX ? "ulong" : "uint"}},
                    has_double,
                    expression_source(steps, reaches)};
    if (reduces) {
      program.files = {"evaluate_reduce", "evaluate"};
      program.defines.insert(program.defines.end(),
                             {{"PARTS", parts},
                              {"IS_SUM", is_sum()},
                              {"SUM_BITS", is_double(result_) ? 64 : 32},
                              {"IS_GREATEST", work_.reduction == COMPUTE_REDUCE_MAX}});
      finish_ = planner.build_linear(program, "finish", group).kernel;
    }
    kernel_ = planner.build_linear(program, "evaluate", group);

    // A group of a reduction must outweigh the handling of its digits, as long as all units get
    // some.
    const int64_t tile = group * tile_steps * lanes;
    const int64_t cells =
        std::max<int64_t>(tuning.run, reduces ? group * 16 * std::max<int64_t>(digits, 16) : 0);
    const int64_t busy = 8 * int64_t{planner.queue().hardware().info.compute_units};
    rounds_ = static_cast<int32_t>(
        std::max<int64_t>(std::min({cells, count_ / busy, int64_t{1} << 22}) / tile, 1));
    groups_ = divide_up(count_, rounds_ * tile);
    most_ = planner.launch_cells() / (is_heavy ? 8 : 1) / (rounds_ * tile) * group;
  }

  // Those that no run changes.
  void set_arguments(const Planner& planner, std::span<const Reach> reaches) {
    int index = 4;
    size_t bytes = 32;
    const auto add = [&](const void* value, size_t size) {
      // The least that OpenCL promises.
      if ((bytes += round_up(static_cast<int64_t>(size), 8)) > 1024)
        fail(COMPUTE_UNSUPPORTED,
             "the expression broadcasts too many arrays over too many axes; split it");
      if (value != nullptr) kernel_.kernel.set_bytes(index, value, size);
      ++index;
    };
    add(&count_, sizeof count_);
    add(&rounds_, sizeof rounds_);
    add(work_.shape, 8 * work_.rank);
    for (int64_t n = 0; n < work_.inputs; ++n) {
      const int64_t offset = planner.offset(n);
      array_places_.push_back(index);
      add(nullptr, sizeof offset);
      add(&offset, sizeof offset);
      if (reaches[n] == Reach::strided) add(strides_of(n).data(), 8 * work_.rank);
    }
    for (const compute_step& step : std::span(work_.steps, work_.step_count)) {
      if (step.operation != COMPUTE_STEP_NUMBER) continue;
      const std::array narrow{static_cast<float>(step.number[0]),
                              static_cast<float>(step.number[1])};
      add(is_double(step.dtype) ? static_cast<const void*>(step.number) : narrow.data(),
          element_bytes(step.dtype));
    }
  }

  compute_evaluate_work work_;  // Its pointers last only while it is planned.
  compute_dtype result_;
  int64_t out_offset_;
  int64_t count_ = 1;
  int32_t rounds_ = 1;
  int64_t groups_ = 0;
  int64_t most_ = 0;
  std::vector<int> array_places_;  // Among the kernel's arguments.
  LinearKernel kernel_;
  Kernel finish_;
  Memory total_, zeros_;
  bool is_clear_ = false;  // `finish` clears the total, but a run may end before it.
};

}  // namespace

std::unique_ptr<Work> plan_evaluate(Planner& planner) {
  return std::make_unique<Evaluate>(planner);
}

}  // namespace libcompute::opencl
