#include "opencl/libraries/clblast.hpp"
#include "opencl/work.hpp"

namespace libcompute::opencl {
namespace {

// What both modes know about the operands.
class ScaleBase : public Work {
 protected:
  explicit ScaleBase(const Planner& planner)
      : work_(planner.descriptor<compute_scale_work>()),
        dtype_(planner.operand(0).dtype),
        slab_(work_.batch * work_.inner),
        blocks_offset_(planner.offset(0)),
        out_offset_(planner.offset(over_index() + 1)),
        by_offset_(planner.offset(1)),
        by_step_(planner.operand(1).rank),
        over_offset_(planner.offset(over_index())),
        over_step_(planner.operand(over_index()).rank) {}

  // Calls `launch` with the FACTOR_PARAMETERS of scale_factors.cl.
  template <class Launch>
  void with_factors(std::span<const cl_mem> operands, const Launch& launch) const {
    launch(operands[1], by_offset_, by_step_, operands[over_index()], over_offset_, over_step_,
           static_cast<int32_t>(work_.has_over), work_.inner);
  }

  compute_scale_work work_;
  compute_dtype dtype_;
  int64_t slab_;
  int64_t blocks_offset_;
  int64_t out_offset_;

 private:
  // Without `over`, `by` fills that parameter and is not read.
  [[nodiscard]] int64_t over_index() const { return work_.has_over != 0 ? 2 : 1; }

  int64_t by_offset_;
  int64_t by_step_;
  int64_t over_offset_;
  int64_t over_step_;
};

class Scale final : public ScaleBase {
 public:
  explicit Scale(Planner& planner) : ScaleBase(planner) {
    const Tuning& tuning = planner.tuning();
    const int64_t widest = std::max<int64_t>(tuning.scale_bytes / element_bytes(dtype_), 1);
    int64_t lanes = widest;
    const int64_t later_slabs = work_.outer > 1 ? slab_ : 0;
    while ((later_slabs | blocks_offset_ | out_offset_) % lanes != 0 || lanes > slab_) lanes /= 2;
    const int64_t met = work_.inner % lanes == 0 ? 1 : work_.inner >= lanes - 1 ? 2 : lanes;
    // Narrower vectors need more of them in flight.
    const int64_t steps = tuning.scale_steps * std::min<int64_t>(widest / lanes, 4);
    kernel_ = planner.build_linear({{"scale_factors", "scale"},
                                    {{"LANES", lanes}, {"STEPS", steps}, {"MET", met}},
                                    is_double(dtype_)},
                                   "scale", tuning.scale_group);
    slab_items_ = divide_up(slab_, kernel_.group * steps * lanes) * kernel_.group;
    depth_ = std::min(work_.outer, max_depth);
    most_ = planner.launch_cells() / (lanes * steps * depth_);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    with_factors(operands, [&](const auto&... factors) {
      runner.in_pieces(kernel_, slab_items_ * divide_up(work_.outer, depth_), most_, operands[0],
                       blocks_offset_, operands.back(), out_offset_, slab_, work_.outer, depth_,
                       slab_items_, factors...);
    });
  }

 private:
  // Enough slabs per item to make rereading `by` and `over` negligible.
  static constexpr int64_t max_depth = 16;

  LinearKernel kernel_;
  int64_t slab_items_ = 0;
  int64_t depth_ = 1;
  int64_t most_ = 0;
};

class ScaleRuns final : public ScaleBase {
 public:
  explicit ScaleRuns(Planner& planner)
      : ScaleBase(planner), run_(planner.tuning().run), most_(planner.launch_cells() / run_) {
    const int64_t lanes = divide_up(planner.tuning().scale_bytes, element_bytes(dtype_));
    kernel_ = planner.build_linear(
        {{"scale_factors", "scale_cpu"}, {{"LANES", lanes}, {"RUN", run_}}, is_double(dtype_)},
        "scale_runs", 1);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    with_factors(operands, [&](const auto&... factors) {
      runner.in_pieces(kernel_, divide_up(work_.outer * slab_, run_), most_, operands[0],
                       blocks_offset_, operands.back(), out_offset_, slab_, work_.outer,
                       factors...);
    });
  }

 private:
  int64_t run_;
  int64_t most_;
  LinearKernel kernel_;
};

// CLBlast has no batched scaling and cannot divide, so it multiplies by spread-out quotients.
class LibraryScale final : public ScaleBase {
 public:
  explicit LibraryScale(Planner& planner)
      : ScaleBase(planner),
        blas_(planner.queue().opencl()),
        chunk_(std::min({work_.outer * slab_, planner.launch_cells(), max_chunk})),
        factors_(planner.scratch(chunk_ * element_bytes(dtype_))),
        products_(planner.scratch(chunk_ * element_bytes(dtype_))) {
    if (blocks_offset_ + work_.outer * slab_ > Clblast::max_index) {
      fail(COMPUTE_UNSUPPORTED,
           "library mode takes at most 2^31 elements, which is CLBlast's limit");
    }
    const Program program{{"scale_factors", "scale"},
                          {{"FOR_LIBRARY", 1}, {"STEPS", 1}, {"MET", 1}},
                          is_double(dtype_)};
    spread_ = planner.build_linear(program, "spread_factors");
    store_ = planner.build_linear(program, "store_products");
    // CLBlast compiles on its first call.
    const double zero = 0;
    for (const Memory& memory : {factors_, products_}) {
      planner.queue().write(memory, 0, &zero, element_bytes(dtype_));
    }
    blas_.multiply(dtype_, 1, factors_.get(), factors_.get(), 0, products_.get());
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    const int64_t total = work_.outer * slab_;
    for (int64_t start = 0; start < total; start += chunk_) {
      const int64_t count = std::min(chunk_, total - start);
      with_factors(operands, [&](const auto&... factors) {
        runner.over(spread_, count, start, slab_, factors_, products_, factors...);
      });
      blas_.multiply(dtype_, count, factors_.get(), operands[0], blocks_offset_ + start,
                     products_.get());
      runner.over(store_, count, products_, operands.back(), out_offset_ + start);
      runner.reached(start + count, total);
    }
  }

 private:
  static constexpr int64_t max_chunk = int64_t{1} << 24;

  Clblast blas_;
  int64_t chunk_;
  Memory factors_;
  Memory products_;
  LinearKernel spread_;
  LinearKernel store_;
};

}  // namespace

std::unique_ptr<Work> plan_scale(Planner& planner) {
  if (planner.tuning().kernels() == KernelSet::cpu) return std::make_unique<ScaleRuns>(planner);
  return std::make_unique<Scale>(planner);
}

std::unique_ptr<Work> plan_library_scale(Planner& planner) {
  return std::make_unique<LibraryScale>(planner);
}

}  // namespace libcompute::opencl
