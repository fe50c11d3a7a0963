#pragma once

#include "workloads/grid/cells.hpp"

namespace libcompute::core {

class StencilJob final : public Job {
 public:
  StencilJob(int32_t precision, const compute_stencil_options& options, Argument grid,
             const std::optional<Argument>& footprint = std::nullopt);

  [[nodiscard]] int32_t workload() const override { return COMPUTE_WORK_STENCIL; }
  [[nodiscard]] std::shared_ptr<const void> descriptor(int32_t mode) const override;
  void check_inputs(Inputs arrays) const override {
    cells_.check_narrowing(inputs[0].given, arrays[0]);
  }
  [[nodiscard]] std::optional<Screen> screen(int32_t /*mode*/) const override { return Screen{}; }
  void reference(Inputs arrays, const Array& out, const Array* tally) const override;
  void run_in_pieces(SplitCall& call) const override;

 private:
  // For the pieces.
  int32_t precision_;
  compute_stencil_options options_;
  // A view of `footprint_`, since the output may overwrite the caller's.
  std::optional<Argument> mask_;
  GridCells cells_;
  std::vector<uint8_t> footprint_;
  compute_stencil_work work_{};
};

}  // namespace libcompute::core
