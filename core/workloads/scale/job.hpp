#pragma once

#include "workloads/evaluate/job.hpp"

namespace libcompute::core {

// Real blocks, one for each factor, have kernels of their own. Anything else is an expression.
class ScaleJob final : public Job {
 public:
  ScaleJob(int32_t precision, const compute_scale_options& options, Argument blocks, Argument by,
           std::optional<Argument> over);

  [[nodiscard]] int32_t workload() const override {
    return expression_ ? expression_->workload() : COMPUTE_WORK_SCALE;
  }
  [[nodiscard]] std::shared_ptr<const void> descriptor(int32_t mode) const override;
  [[nodiscard]] bool has_library_mode() const override { return true; }
  [[nodiscard]] bool works_in_place(size_t input) const override {
    return input == 0 && inputs[0].dense.matches(outputs[0].dense);
  }
  void check_inputs(Inputs arrays) const override;
  [[nodiscard]] std::optional<Screen> screen(int32_t /*mode*/) const override {
    return Screen{[](Screen::Surveyed found, Screen::Surveyed, double) {
      return found.size() < 3 || found[2].small == 0;
    }};
  }
  void reference(Inputs arrays, const Array& out, const Array* tally) const override;
  [[nodiscard]] Tolerance tolerance(Inputs arrays) const override {
    return expression_ ? expression_->tolerance(arrays) : Tolerance();
  }
  void run_in_pieces(SplitCall& call) const override;

 private:
  void require_products_kept(Inputs arrays) const;
  [[nodiscard]] std::unique_ptr<EvaluateJob> as_expression(const Shape& blocks) const;

  compute_scale_options options_;
  compute_scale_work work_{};
  std::unique_ptr<EvaluateJob> expression_;
};

}  // namespace libcompute::core
