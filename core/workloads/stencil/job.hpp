#pragma once

#include "workloads/grid/cells.hpp"

namespace libcompute::core {

// The cells that count for an output, along the grid's last axes.
struct Window {
  Shape sides;
  Shape origin;
  std::vector<uint8_t> footprint;  // In the grid's memory order. Empty if the window is full.
};

// Refuses options that do not give one window for this grid.
Window window_for(const compute_stencil_options& options, const Argument& grid, const Cells& cells,
                  const std::optional<Argument>& footprint);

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
  // The last three axes in memory, of a list that goes with the grid's last axes.
  [[nodiscard]] std::array<int64_t, 3> in_memory(Shape list, int64_t otherwise) const;

  // For the pieces.
  int32_t precision_;
  compute_stencil_options options_;
  // A view of the window's footprint, since the output may overwrite the caller's.
  std::optional<Argument> mask_;
  Cells cells_;
  Window window_;
  compute_stencil_work work_{};
};

}  // namespace libcompute::core
