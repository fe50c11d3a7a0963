#pragma once

#include "engine/job.hpp"

namespace libcompute::core {

class StencilJob final : public Job {
 public:
  StencilJob(int32_t precision, const compute_stencil_options& options, Argument grid);

  [[nodiscard]] int32_t workload() const override { return COMPUTE_WORK_STENCIL; }
  [[nodiscard]] std::shared_ptr<const void> descriptor() const override;
  void check_inputs(Inputs arrays) const override;
  void reference(Inputs arrays, const Array& out, const Array* tally) const override;

 private:
  double nodata_;  // As given, before any narrowing.
  compute_stencil_work work_{};
};

}  // namespace libcompute::core
