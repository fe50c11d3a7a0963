#pragma once

#include "job/workload.hpp"

namespace libcompute::core {

inline constexpr Figure pairs_skipped{"pairs_skipped", COMPUTE_MERGE_COUNT,
                                      "Pairs skipped at distance zero"};

inline constexpr Figure sampled_error{"sampled_error", COMPUTE_MERGE_GREATEST,
                                      "Relative L2 error on a sample of direct sums"};

class FieldJob : public Job {
 public:
  // The targets, the sources, the weights and any dipoles.
  FieldJob(int32_t precision, const compute_field_options& options, std::vector<Argument> arrays);

  [[nodiscard]] const compute_field_options& options() const { return options_; }
  [[nodiscard]] const compute_field_work& work() const { return work_; }
  [[nodiscard]] bool has_derivatives() const { return work_.has_dipoles + work_.is_gradient > 0; }
  [[nodiscard]] int64_t components() const { return work_.is_gradient != 0 ? 3 : 1; }
  // Of exp(ikR) / R.
  [[nodiscard]] std::complex<double> factor() const;
  // A value below this may count as zero.
  [[nodiscard]] double negligible() const {
    return 0x1p20 * smallest_normal(outputs[0].dense.dtype);
  }
  // The direct sum of the same kind and precision, on other arrays.
  [[nodiscard]] std::shared_ptr<FieldJob> direct_on(std::vector<Argument> arrays) const;
  // That of all the targets and sources, on dense arrays.
  [[nodiscard]] std::shared_ptr<FieldJob> direct() const;
  // Evenly spread targets: as many as have about `effort` terms, but at least 16, or all.
  [[nodiscard]] std::vector<int64_t> sampled_targets(int64_t effort) const;

  [[nodiscard]] int32_t workload() const override {
    return carry == COMPUTE_CARRY_NONE ? COMPUTE_WORK_FIELD : COMPUTE_WORK_FIELD_RUN;
  }
  [[nodiscard]] std::shared_ptr<const void> descriptor(int32_t mode) const override;
  [[nodiscard]] std::optional<Layout> tally(int32_t mode) const override;
  void read_tally(const Array& tally, compute_report& report) const override;
  void check_inputs(Inputs arrays) const override { checked_reach(arrays, true); }
  void check_output(Inputs arrays, const Array& out) const override;
  [[nodiscard]] std::optional<Screen> screen(int32_t mode) const override;
  void audit(Inputs arrays, const Array& out, double share) const override;
  // Fails if rounding took the result past the tolerance, if there is one.
  void audit_tolerance(Inputs arrays, const Array& out) const;
  void reference(Inputs arrays, const Array& out, const Array* tally) const override;
  [[nodiscard]] Tolerance tolerance(Inputs arrays) const override;
  // The plain path's ten roundings are of a phase of up to 24 pi, not 8 pi.
  [[nodiscard]] double fast_error_factor() const override {
    return is_double(outputs[0].dense.dtype) ? 1 : 3;
  }
  [[nodiscard]] std::optional<Sample> sample(Inputs arrays, int64_t effort) const override;
  void run_in_pieces(SplitCall& call) const override;

 private:
  static std::vector<Argument> arguments_of(Inputs arrays);
  // The largest distance along an axis. Only that of the whole problem can be too small.
  double checked_reach(Inputs arrays, bool is_whole) const;
  void check_reach(double distance, bool is_whole) const;
  // The job for a box of the output, and the sources from `first` to `end`.
  [[nodiscard]] std::shared_ptr<FieldJob> part(const Box& box, int64_t first, int64_t end) const;

  compute_field_options options_;
  compute_field_work work_{};
};

}  // namespace libcompute::core
