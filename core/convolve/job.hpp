#pragma once

#include <array>

#include "engine/job.hpp"

namespace libcompute::core {

// The job copies the kernel, which is part of the request and not an operand.
class ConvolveJob final : public Job {
 public:
  ConvolveJob(int32_t precision, const compute_convolve_options& options, Argument grid,
              const Argument& kernel);

  [[nodiscard]] int32_t workload() const override { return COMPUTE_WORK_CONVOLVE; }
  [[nodiscard]] std::shared_ptr<const void> descriptor(int32_t mode) const override;
  [[nodiscard]] bool has_library_mode() const override { return true; }
  [[nodiscard]] std::optional<Layout> tally(int32_t mode) const override;
  void read_tally(const Array& tally, compute_report& report) const override;
  void check_inputs(Inputs arrays) const override { inputs[0].given.require_finite(arrays[0]); }
  void check_output(Inputs arrays, const Array& out) const override;
  void reference(Inputs arrays, const Array& out, const Array* tally) const override;
  [[nodiscard]] Tolerance tolerance(Inputs arrays) const override;

 private:
  // The axes after the kernel is folded or trimmed, with their arithmetic.
  [[nodiscard]] std::array<compute_convolve_axis, 2> working_axes() const;

  int64_t batch_ = 1;
  // As the user posed them: only extent, taps, outputs, shift and periodic are set.
  std::array<compute_convolve_axis, 2> axes_{};
  Array kernel_;
};

}  // namespace libcompute::core
