#include <bit>

#include "opencl/work.hpp"

namespace libcompute::opencl {
namespace {

// A number of two doubles, as two reals.
struct RealPair {
  Real hi, lo;

  RealPair(std::span<const double, 2> parts, bool is_double)
      : hi{is_double ? parts[0] : static_cast<float>(parts[0]), is_double},
        lo{(parts[0] - hi.value) + parts[1], is_double} {}
};

class Field final : public Work {
 public:
  explicit Field(Planner& planner)
      : work_(planner.descriptor<compute_field_work>()),
        is_double_(is_double(planner.operand(3).dtype)),
        complex_weights_(is_complex(planner.operand(2).dtype) ? 1 : 0),
        targets_offset_(planner.offset(0)),
        sources_offset_(planner.offset(1)),
        weights_offset_(planner.offset(2) * (1 + complex_weights_)),
        third_(3 + work_.has_dipoles),
        out_(third_ + (work_.carry != COMPUTE_CARRY_NONE ? 1 : 0)),
        complex_dipoles_(is_complex(planner.operand(3).dtype) ? 1 : 0),
        dipoles_offset_(planner.offset(3) * (1 + complex_dipoles_)),
        carried_offset_(planner.offset(third_) * 2),
        out_offset_(planner.offset(out_) * 2),
        blocks_(divide_up(work_.sources, work_.block)),
        segments_(divide_up(work_.sources, work_.segment)),
        is_derived_(work_.has_dipoles + work_.is_gradient > 0),
        together_(is_derived_ ? 1
                              : static_cast<int32_t>(std::bit_ceil(
                                    static_cast<uint64_t>(std::min(work_.vectors, max_width))))),
        width_(work_.is_gradient != 0 ? 3 : together_),
        strengths_each_(is_derived_ ? 4 : width_),
        units_(work_.units, is_double_),
        turning_(work_.turning, is_double_),
        growth_(work_.growth, is_double_) {
    build(planner);
    schedule(planner);
    const int64_t real = is_double_ ? 8 : 4;
    const int64_t sums = launch_targets_ * width_ * 2 * real;
    centres_ = planner.scratch(blocks_ * 4 * real);
    heads_ = planner.scratch(work_.sources * 4 * real);
    tails_ = planner.scratch(work_.sources * 4 * real);
    strengths_ = planner.scratch(work_.sources * strengths_each_ * 2 * real);
    sums_ = planner.scratch(sums * launch_segments_);
    block_sums_ =
        planner.scratch(by_blocks_ ? sums * launch_segments_ * (work_.segment / work_.block) : 0);
    totals_ = planner.scratch(segments_ > launch_segments_ ? 2 * sums : 0);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    runner.launch(clear_, 1, 1, 1, operands[out_ + 1]);
    for (int64_t first = 0; first < blocks_; first += launch_blocks_) {
      runner.launch(centre_, sharers_, std::min(launch_blocks_, blocks_ - first), 1, first,
                    operands[1], sources_offset_, work_.sources, units_.hi, units_.lo,
                    work_.exponent, centres_, heads_, tails_);
    }
    const Runner quiet(runner.queue());
    const int32_t exponent = std::max(work_.factor_exponent, 0);
    for (int64_t vector = 0; vector < work_.vectors; vector += together_) {
      quiet.in_pieces(pack_, work_.sources * strengths_each_, launch_blocks_ * work_.block,
                      operands[2], weights_offset_, work_.vectors, vector, strengths_each_,
                      complex_weights_, work_.negative_k, exponent, strengths_);
      if (work_.has_dipoles != 0) {
        quiet.in_pieces(pack_dipoles_, 3 * work_.sources, launch_blocks_ * work_.block, operands[3],
                        dipoles_offset_, work_.vectors, vector, complex_dipoles_, work_.negative_k,
                        units_.hi, exponent + work_.exponent, strengths_);
      }
      sum_vectors(operands, runner.part(vector / together_, divide_up(work_.vectors, together_)),
                  vector);
    }
  }

 private:
  void sum_vectors(std::span<const cl_mem> operands, const Runner& runner, int64_t vector) {
    // With no sources, one pass of no segments writes the zeros.
    const int64_t passes = std::max<int64_t>(divide_up(segments_, launch_segments_), 1);
    const int64_t components = width_ / together_;
    const auto kept =
        static_cast<int32_t>(components * std::min<int64_t>(together_, work_.vectors - vector));
    for (int64_t first = 0; first < work_.targets; first += launch_targets_) {
      const auto targets = static_cast<int32_t>(std::min(launch_targets_, work_.targets - first));
      for (int64_t pass = 0; pass < passes; ++pass) {
        const int64_t segment = pass * launch_segments_;
        const int64_t segments = std::min(launch_segments_, segments_ - segment);
        if (segments > 0)
          sum_segments(operands, runner, first, targets, segment, segments, vector == 0);
        runner.over(add_segments_, int64_t{targets} * width_, sums_, static_cast<int32_t>(segments),
                    totals_, int32_t{pass == 0}, int32_t{pass == passes - 1}, work_.negative_k,
                    Real{work_.factor[0], is_double_}, Real{work_.factor[1], is_double_},
                    std::min(work_.factor_exponent, 0), width_, kept, work_.vectors * components,
                    (first * work_.vectors + vector) * components,
                    static_cast<int32_t>(work_.carry), operands[third_], carried_offset_,
                    operands[out_], out_offset_);
        runner.reached(first * passes + targets * (pass + 1), work_.targets * passes);
      }
    }
  }

  void sum_segments(std::span<const cl_mem> operands, const Runner& runner, int64_t first_target,
                    int32_t targets, int64_t first_segment, int64_t segments, bool counts) {
    const int32_t span = by_blocks_ ? work_.block : work_.segment;
    const int64_t first_source = first_segment * work_.segment;
    const int64_t parts =
        divide_up(std::min(segments * work_.segment, work_.sources - first_source), span);
    runner.over(sum_, divide_up(targets, lanes_) * parts, operands[0],
                targets_offset_ + 3 * first_target, targets, operands[1], sources_offset_,
                work_.sources, first_source, span, units_.hi, units_.lo, work_.exponent,
                turning_.hi, turning_.lo, growth_.hi, growth_.lo, centres_, heads_, tails_,
                strengths_, by_blocks_ ? block_sums_ : sums_, int32_t{counts}, operands[out_ + 1]);
    if (by_blocks_) {
      runner.over(add_blocks_, segments * targets * width_, block_sums_, targets * width_,
                  static_cast<int32_t>(parts), sums_);
    }
  }

  void build(const Planner& planner) {
    const Tuning& tuning = planner.tuning();
    const bool native = !is_double_ && !is_derived_ && planner.may_use_native_math();
    // Doubles, and the sums of several vectors, take more registers.
    lanes_ = native ? tuning.field_fast_lanes
                    : std::clamp(
                          tuning.field_lanes / (is_double_ ? 2 : 1) / (strengths_each_ > 2 ? 2 : 1),
                          1, 16);
    if (planner.queue().hardware().quirks.scalar_field) lanes_ = 1;
    const bool polar = native && width_ == 1 && work_.medium != COMPUTE_MEDIUM_STATIC;
    const int unroll = is_double_ ? std::min(tuning.field_unroll, tuning.field_double_unroll)
                                  : tuning.field_unroll;
    sharers_ = planner.group_size(std::min(tuning.field_group, 32));
    const std::vector<Define> shared{
        {"SPLIT_POSITIONS", !is_double_ && is_double(planner.operand(0).dtype)},
        {"BLOCK", work_.block}};
    Program program{
        {"pair", "total", "elementary", "field_points", "field_blocks"}, shared, is_double_};
    program.defines.insert(
        program.defines.end(),
        {{"SEGMENT", work_.segment}, {"SHARERS", sharers_}, {"POLAR_WEIGHTS", polar}});
    centre_ = planner.build_linear(program, "centre_blocks", small_group).kernel;
    pack_ = planner.build_linear(program, "pack_weights", small_group);
    if (work_.has_dipoles != 0)
      pack_dipoles_ = planner.build_linear(program, "pack_dipoles", small_group);
    add_blocks_ = planner.build_linear(program, "add_blocks", small_group);
    add_segments_ = planner.build_linear(program, "add_segments", small_group);
    clear_ = planner.build_linear(program, "clear_tally", small_group).kernel;

    program = {{"pair", "elementary", "field_points", "field_pairs", "field_terms", "field"},
               shared,
               is_double_};
    program.defines.insert(program.defines.end(),
                           {{"RUN", work_.run},
                            {"MEDIUM", work_.medium},
                            {"FAR_RADIUS", work_.far_radius},
                            {"DISTANT_RADII", work_.distant_radii},
                            {"VECTORS", width_},
                            {"DIPOLES", work_.has_dipoles},
                            {"GRADIENT", work_.is_gradient},
                            {"LANES", lanes_},
                            {"UNROLL", divide_up(unroll, width_ > 2 ? 2 : 1)}});
    if (native) {
      program.defines.insert(program.defines.end(),
                             {{"NATIVE", 1},
                              {"INLINE_PTX", planner.queue().hardware().profile->inline_ptx},
                              {"POLAR_WEIGHTS", polar},
                              {"SOFTWARE", tuning.field_software}});
    }
    sum_ = planner.build_linear(program, "sum_parts", tuning.field_group);
  }

  // Launches take as many targets as they can, then as many segments.
  void schedule(const Planner& planner) {
    // Pairs wait for no memory, so more of them fit in a launch than cells do, unless they need
    // fp64, which consumer GPUs run at as little as 1/64 of the rate.
    const int64_t pairs = planner.launch_cells() * (is_double_ ? 4 : 32);
    const int64_t per_sum = std::clamp<int64_t>(work_.sources, 1, work_.segment);
    const int64_t sums = std::clamp<int64_t>(pairs / per_sum, 1, max_sums / width_);
    const int64_t covered =
        round_up(divide_up(work_.targets, divide_up(work_.targets, sums)), lanes_);
    launch_targets_ = std::min(covered, work_.targets);
    launch_segments_ = std::max<int64_t>(std::min(sums / covered, segments_), 1);
    launch_blocks_ = divide_up(planner.launch_cells(), 8 * int64_t{work_.block});
    const int64_t busy = 16 * sum_.group * planner.queue().hardware().info.compute_units;
    by_blocks_ = blocks_ > 1 && covered / lanes_ * launch_segments_ < busy;
  }

  static constexpr int64_t small_group = 64;
  static constexpr int64_t max_width = 8;
  static constexpr int64_t max_sums = int64_t{1} << 22;

  compute_field_work work_;
  bool is_double_;
  int32_t complex_weights_;
  int64_t targets_offset_;  // Offsets count reals.
  int64_t sources_offset_;
  int64_t weights_offset_;
  int64_t third_;  // The operand after the inputs.
  int64_t out_;    // Its operand.
  int32_t complex_dipoles_;
  int64_t dipoles_offset_;
  int64_t carried_offset_;
  int64_t out_offset_;
  int64_t blocks_;
  int64_t segments_;
  bool is_derived_;
  int32_t together_;  // Weight vectors in one pass.
  int32_t width_;     // A target's sums in one pass.
  int32_t strengths_each_;
  RealPair units_, turning_, growth_;

  int64_t lanes_ = 1;
  int64_t sharers_ = 1;
  bool by_blocks_ = false;
  int64_t launch_targets_ = 0;
  int64_t launch_segments_ = 0;
  int64_t launch_blocks_ = 0;
  Kernel clear_, centre_;
  LinearKernel pack_, pack_dipoles_, sum_, add_blocks_, add_segments_;
  Memory centres_, heads_, tails_, strengths_, sums_, block_sums_, totals_;
};

}  // namespace

std::unique_ptr<Work> plan_field(Planner& planner) { return std::make_unique<Field>(planner); }

}  // namespace libcompute::opencl
