#pragma once

#include "workloads/grid/cells.hpp"

namespace libcompute::core {

inline constexpr Figure cells_raised{"cells_raised", COMPUTE_MERGE_COUNT, "Cells raised"};
inline constexpr Figure greatest_depth{"greatest_depth", COMPUTE_MERGE_GREATEST, "Greatest depth"};
inline constexpr Figure volume{"volume", COMPUTE_MERGE_SUM, "Sum of the depths"};
inline constexpr Figure cells_unreached{"cells_unreached", COMPUTE_MERGE_COUNT,
                                        "Cells that reach no outlet, left unchanged"};

template <class Options>
Item holes_item() {
  return Item::option("holes", COMPUTE_TYPE_WORD, {offsetof(Options, holes)},
                      "What missing cells inside the grid are", "outlet wall");
}

template <class Options>
Item outlets_item() {
  return Item::option("outlets", COMPUTE_TYPE_MASK, {offsetof(Options, outlets)},
                      "A mask that replaces the default outlets");
}

class FillJob final : public Job {
 public:
  FillJob(int32_t precision, const compute_fill_options& options, Argument grid,
          const std::optional<Argument>& outlets = std::nullopt);

  [[nodiscard]] int32_t workload() const override { return COMPUTE_WORK_FILL; }
  [[nodiscard]] std::shared_ptr<const void> descriptor(int32_t mode) const override;
  [[nodiscard]] std::optional<Layout> tally(int32_t mode) const override;
  void read_tally(const Array& tally, compute_report& report) const override;
  std::vector<Array> derive(Inputs arrays, const Array& out, compute_report& report) const override;
  void check_inputs(Inputs arrays) const override;
  [[nodiscard]] std::optional<Screen> screen(int32_t /*mode*/) const override { return Screen{}; }
  void reference(Inputs arrays, const Array& out, const Array* tally) const override;
  // Backends name a cell in 32 bits.
  [[nodiscard]] bool is_too_large() const override { return outputs[0].dense.count() > INT32_MAX; }
  void run_in_pieces(SplitCall& call) const override;

  // Those of the reference, by their places in memory.
  [[nodiscard]] std::vector<int64_t> outlet_cells(const Array& grid) const;

 private:
  template <class T>
  class Tiled;

  void run_whole(SplitCall& call) const;
  // With an epsilon a level depends on the length of its path, which the tiles' spills do not show.
  template <class Real>
  void slope_in_bands(SplitCall& call) const;

  compute_fill_options options_;
  GridCells cells_;
  std::vector<uint8_t> outlets_;
  compute_fill_work work_{};
};

}  // namespace libcompute::core
