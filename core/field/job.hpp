#pragma once

#include "engine/job.hpp"

namespace libcompute::core {

class FieldJob final : public Job {
 public:
  FieldJob(int32_t precision, const compute_field_options& options, Argument targets,
           Argument sources, Argument weights);

  [[nodiscard]] int32_t workload() const override { return COMPUTE_WORK_FIELD; }
  [[nodiscard]] std::shared_ptr<const void> descriptor(int32_t mode) const override;
  [[nodiscard]] std::optional<Layout> tally(int32_t mode) const override;
  void read_tally(const Array& tally, compute_report& report) const override;
  void check_inputs(Inputs arrays) const override;
  void check_output(Inputs arrays, const Array& out) const override;
  void reference(Inputs arrays, const Array& out, const Array* tally) const override;
  [[nodiscard]] Tolerance tolerance(Inputs arrays) const override;
  // The plain path's ten roundings are of a phase of up to 24 pi, not 8 pi.
  [[nodiscard]] double fast_error_factor() const override {
    return is_double(output.dense.dtype) ? 1 : 3;
  }
  [[nodiscard]] std::optional<Sample> sample(Inputs arrays, int64_t effort) const override;

 private:
  compute_field_options options_;
  compute_field_work work_{};
};

}  // namespace libcompute::core
