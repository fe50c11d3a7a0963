// What every route does with its kernels, which it takes from the device and can take again.
#pragma once

#include "opencl/fft/tiling.hpp"

namespace libcompute::opencl {

// Gives planned work the descriptor's kernels.
inline std::unique_ptr<Work> with_taps(std::unique_ptr<Work> planned, Planner& planner) {
  const auto& work = planner.descriptor<compute_convolve_work>();
  if (work.kernel == nullptr) return planned;
  const Memory taps =
      planner.upload(work.kernel, kernels_of(work) * kernel_tiling(work).grid_pitch *
                                      element_bytes(planner.operand(0).dtype));
  planned->replace(taps.get(), false, Runner(planner.queue()));
  return planned;
}

inline LinearKernel build_for_taps(const Planner& planner, const char* name) {
  return planner.build_linear({{"convolve_taps"}, {}, is_double(planner.operand(0).dtype)}, name);
}

// A convolution by transforms.
class TransformedWork : public Work {
 public:
  void replace(cl_mem taps, bool conjugate, const Runner& runner) final {
    const int64_t all = kernels_ * items_;
    runner.over(clear_, kernels_, exponents_);
    runner.over(find_, all, taps, reals_, items_, exponents_);
    runner.over(normalise_, all, taps, reals_, items_, exponents_, int32_t{conjugate}, gains_);
    transform_taps(taps, runner);
  }

 protected:
  TransformedWork(Planner& planner, const compute_convolve_work& work)
      : kernels_(kernels_of(work)),
        gains_(planner.scratch(8 * kernels_)),
        reals_(kernel_tiling(work).grid_pitch * (work.is_complex + 1)),
        // A CPU's work-item reads quickest with no gaps.
        items_(planner.tuning().kernels() == KernelSet::cpu
                   ? 1
                   : static_cast<int32_t>(divide_up(reals_, 64))),
        exponents_(planner.scratch(4 * kernels_)),
        clear_(build_for_taps(planner, "clear_exponents")),
        find_(build_for_taps(planner, "find_exponents")),
        normalise_(build_for_taps(planner, "normalise_taps")) {}

  // They have been divided by `gains_`.
  virtual void transform_taps(cl_mem taps, const Runner& runner) = 0;

  int64_t kernels_;
  Memory gains_;

 private:
  int64_t reals_;
  int32_t items_;  // For each kernel.
  Memory exponents_;
  LinearKernel clear_, find_, normalise_;
};

}  // namespace libcompute::opencl
