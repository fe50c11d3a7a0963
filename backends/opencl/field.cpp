#include "opencl/work.hpp"

namespace libcompute::opencl {
namespace {

class Field final : public Work {
 public:
  explicit Field(Planner& planner)
      : work_(planner.descriptor<compute_field_work>()),
        is_double_(is_double(planner.operand(3).dtype)),
        complex_weights_(is_complex(planner.operand(2).dtype) ? 1 : 0),
        targets_offset_(planner.offset(0)),
        sources_offset_(planner.offset(1)),
        weights_offset_(planner.offset(2) * (1 + complex_weights_)),
        out_offset_(planner.offset(3) * 2),
        segments_(divide_up(work_.sources, work_.segment)),
        k_hi_{is_double_ ? work_.half_turns[0] : static_cast<float>(work_.half_turns[0]),
              is_double_},
        k_lo_{(work_.half_turns[0] - k_hi_.value) + work_.half_turns[1], is_double_} {
    build(planner);
    schedule(planner);
    const int64_t real = is_double_ ? 8 : 4;
    centres_ = planner.scratch(divide_up(work_.sources, work_.block) * 4 * real);
    heads_ = planner.scratch(work_.sources * 4 * real);
    tails_ = planner.scratch(work_.sources * 4 * real);
    strengths_ = planner.scratch(work_.sources * 2 * real);
    sums_ = planner.scratch(launch_targets_ * launch_segments_ * 2 * real);
    totals_ = planner.scratch(segments_ > launch_segments_ ? launch_targets_ * 4 * real : 0);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    cl_mem tally = operands[4];
    runner.launch(clear_, 1, 1, 1, tally);
    Runner(runner.queue())
        .in_pieces(centre_, divide_up(work_.sources, work_.block), launch_blocks_, operands[1],
                   sources_offset_, work_.sources, k_hi_, k_lo_, work_.exponent, operands[2],
                   weights_offset_, complex_weights_, work_.negative_k, centres_, heads_, tails_,
                   strengths_);

    // With no sources, one pass of no segments writes the zeros.
    const int64_t passes = std::max<int64_t>(divide_up(segments_, launch_segments_), 1);
    for (int64_t first = 0; first < work_.targets; first += launch_targets_) {
      const int64_t targets = std::min(launch_targets_, work_.targets - first);
      for (int64_t pass = 0; pass < passes; ++pass) {
        const int64_t segment = pass * launch_segments_;
        const int64_t segments = std::min(launch_segments_, segments_ - segment);
        if (segments > 0) {
          runner.launch(sum_.kernel, sum_.group, divide_up(targets, sum_.group * lanes_), segments,
                        operands[0], targets_offset_ + 3 * first, targets, operands[1],
                        sources_offset_, work_.sources, segment, k_hi_, k_lo_, work_.exponent,
                        centres_, heads_, tails_, strengths_, sums_, tally);
        }
        runner.over(add_, targets, sums_, static_cast<int32_t>(segments), totals_,
                    int32_t{pass == 0}, int32_t{pass == passes - 1}, work_.negative_k, operands[3],
                    out_offset_ + 2 * first);
        runner.reached(first * passes + targets * (pass + 1), work_.targets * passes);
      }
    }
  }

 private:
  void build(const Planner& planner) {
    const Tuning& tuning = planner.tuning();
    lanes_ = std::max(tuning.field_lanes / (is_double_ ? 2 : 1), 1);
    // With vector lanes, Oclgrind 21.10 gives NaN for a target that coincides with a source.
    if (planner.queue().hardware().info.kind == COMPUTE_KIND_SIMULATOR) lanes_ = 1;
    Program program{{"pair", "elementary", "field_points", "field_blocks"},
                    {{"SPLIT_POSITIONS", !is_double_ && is_double(planner.operand(0).dtype)},
                     {"BLOCK", work_.block}},
                    is_double_};
    centre_ = planner.build_linear(program, "centre_blocks", small_group);
    add_ = planner.build_linear(program, "add_segments", small_group);
    clear_ = planner.build_linear(program, "clear_tally", small_group).kernel;

    program.files.back() = "field";
    program.defines.insert(program.defines.end(), {{"RUN", work_.run},
                                                   {"SEGMENT", work_.segment},
                                                   {"FAR_RADIUS", work_.far_radius},
                                                   {"DISTANT_RADII", work_.distant_radii},
                                                   {"LANES", lanes_},
                                                   {"UNROLL", tuning.field_unroll}});
    if (!is_double_ && planner.may_use_native_math()) program.defines.emplace_back("NATIVE", 1);
    sum_ = planner.build_linear(program, "sum_segments", tuning.field_group);
  }

  // Launches take as many targets as they can, then as many segments.
  void schedule(const Planner& planner) {
    // Pairs wait for no memory, so more of them fit in a launch than cells do, unless they need
    // fp64, which consumer GPUs run at as little as 1/64 of the rate.
    const int64_t pairs = planner.launch_cells() * (is_double_ ? 1 : 8);
    const int64_t per_sum = std::clamp<int64_t>(work_.sources, 1, work_.segment);
    const int64_t sums = std::clamp<int64_t>(pairs / per_sum, 1, max_sums);
    const int64_t per_group = sum_.group * lanes_;
    const int64_t covered =
        round_up(divide_up(work_.targets, divide_up(work_.targets, sums)), per_group);
    launch_targets_ = std::min(covered, work_.targets);
    launch_segments_ = std::max<int64_t>(std::min({sums / covered, segments_, max_down}), 1);
    launch_blocks_ = planner.launch_cells() / (8 * int64_t{work_.block});
  }

  static constexpr int64_t small_group = 64;
  static constexpr int64_t max_sums = int64_t{1} << 22;

  compute_field_work work_;
  bool is_double_;
  int32_t complex_weights_;
  int64_t targets_offset_;  // These four count reals.
  int64_t sources_offset_;
  int64_t weights_offset_;
  int64_t out_offset_;
  int64_t segments_;
  Real k_hi_;
  Real k_lo_;

  int64_t lanes_ = 1;
  int64_t launch_targets_ = 0;
  int64_t launch_segments_ = 0;
  int64_t launch_blocks_ = 0;
  Kernel clear_;
  LinearKernel centre_, sum_, add_;
  Memory centres_, heads_, tails_, strengths_, sums_, totals_;
};

}  // namespace

std::unique_ptr<Work> plan_field(Planner& planner) { return std::make_unique<Field>(planner); }

}  // namespace libcompute::opencl
