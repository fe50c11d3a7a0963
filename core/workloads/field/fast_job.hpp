#pragma once

#include "devices/device.hpp"
#include "workloads/field/job.hpp"

namespace libcompute::core {

// A field with a tolerance, and so few pairs that it is summed directly.
class GuardedFieldJob final : public FieldJob, public Composite {
 public:
  using FieldJob::FieldJob;

  [[nodiscard]] std::unique_ptr<Executable> compose(const std::shared_ptr<const Job>& self,
                                                    Device& device,
                                                    std::span<const Placement> operands,
                                                    const Settings& settings) const override;
};

// A field with a tolerance, and enough pairs that a fast method may pay. Its method follows from
// the positions, and so is chosen when it runs.
class FastFieldJob final : public FieldJob, public Composite {
 public:
  using FieldJob::FieldJob;

  [[nodiscard]] std::unique_ptr<Executable> compose(const std::shared_ptr<const Job>& self,
                                                    Device& device,
                                                    std::span<const Placement> operands,
                                                    const Settings& settings) const override;
  // The pairs skipped, and the bits of the sample's error as a double.
  [[nodiscard]] std::optional<Layout> tally(int32_t mode) const override;
  [[nodiscard]] std::optional<Sample> sample(Inputs arrays, int64_t effort) const override;
  [[nodiscard]] Tolerance tolerance(Inputs arrays) const override;
  void audit(Inputs arrays, const Array& out, double share) const override;
  void run_in_pieces(SplitCall& call) const override;
};

}  // namespace libcompute::core
