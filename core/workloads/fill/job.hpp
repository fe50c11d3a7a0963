#pragma once

#include "workloads/grid/cells.hpp"

namespace libcompute::core {

class FillJob final : public Job {
 public:
  FillJob(int32_t precision, const compute_fill_options& options, Argument grid,
          const std::optional<Argument>& outlets = std::nullopt,
          std::optional<Argument> depth = std::nullopt);

  [[nodiscard]] int32_t workload() const override { return COMPUTE_WORK_FILL; }
  [[nodiscard]] std::shared_ptr<const void> descriptor(int32_t mode) const override;
  [[nodiscard]] const Argument* depth() const override { return depth_ ? &*depth_ : nullptr; }
  // With an epsilon a level depends on the length of its path, which contraction cannot see.
  [[nodiscard]] bool runs_on_host() const override { return epsilon_ > 0; }
  [[nodiscard]] std::optional<Layout> tally(int32_t mode) const override;
  void read_tally(const Array& tally, compute_report& report) const override;
  void summarise(Inputs arrays, const Array& out, compute_report& report) const override;
  void check_inputs(Inputs arrays) const override;
  void audit(Inputs arrays, const Array& out, double share) const override;
  void reference(Inputs arrays, const Array& out, const Array* tally) const override;
  // Backends name a cell in 32 bits.
  [[nodiscard]] bool is_too_large() const override { return output.dense.count() > INT32_MAX; }
  void run_in_pieces(SplitCall& call) const override;

 private:
  template <class T>
  class Tiled;

  // Adds the figures of these dense cells to `report`, and gives their depths if those are wanted.
  Array measure(const Array& ground, const Array& water, compute_report& report) const;
  void deliver(SplitCall& call, const Array& ground, const Array& water, const Shape& corner,
               compute_report& report) const;
  void run_whole(SplitCall& call) const;

  compute_fill_options options_;
  GridCells cells_;
  double epsilon_;
  std::vector<uint8_t> outlets_;
  std::optional<Argument> depth_;
  compute_fill_work work_{};
};

}  // namespace libcompute::core
