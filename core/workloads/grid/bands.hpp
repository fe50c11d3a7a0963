// Work on a grid that is too large for the device, in bands of whole rows as they lie in memory.
#pragma once

#include "engine/split_call.hpp"
#include "workloads/grid/cells.hpp"

namespace libcompute::core {

struct Band {
  int64_t index, first, end;  // The last two are rows.
};

class Bands {
 public:
  // A band takes `bytes_per_cell`. The call's progress is shared among so many `passes`.
  Bands(SplitCall& call, const compute_grid& grid, int64_t bytes_per_cell, int64_t passes);

  // Zeros that last as long as this does. A caller with a sink has no room for the grid, so they
  // are then in a temporary file, and leave the memory at each pause.
  template <class T>
  std::span<T> scratch(int64_t count) {
    return {static_cast<T*>(allocate(count * sizeof(T))), static_cast<size_t>(count)};
  }
  void release() const;
  // Also reports that this share of the pass is done, and stops if the caller cancels.
  void pause(double share = 0);
  void end_pass() { ++passes_done_; }

  // Each of these is one pass. `largest` has the sizes of the largest job that a band runs.
  void on_host(const std::function<void(const Band&)>& step);
  void on_devices(const std::shared_ptr<const Job>& largest,
                  const std::function<void(const Stream&, const Band&)>& step);

  [[nodiscard]] Band at(int64_t index) const {
    return {index, index * band_rows, std::min((index + 1) * band_rows, rows)};
  }
  // With the row on either side, where there is one.
  [[nodiscard]] Band widened(const Band& band) const {
    return {band.index, std::max<int64_t>(band.first - 1, 0), std::min(band.end + 1, rows)};
  }
  // These three are in the operand's own order and axes.
  [[nodiscard]] Box box_of(const Operand& operand, const Band& band) const;
  [[nodiscard]] Array read(const Operand& input, const Band& band) const;
  [[nodiscard]] Array blank(const Operand& output, const Band& band) const;

  SplitCall& call;
  const int64_t rows, columns, band_rows, count;

 private:
  void* allocate(int64_t bytes);

  int64_t passes_, passes_done_ = 0;
  std::vector<std::pair<std::shared_ptr<void>, int64_t>> mappings_;
};

// Where water may leave a grid, by the rules of a fill. Making this takes one pass.
class Outlets {
 public:
  Outlets(Bands& bands, const Operand& grid, const GridCells& cells,
          const compute_fill_work& rules);

  // Of the valid cells, those that are outlets are not 0.
  [[nodiscard]] Array in(const Band& band) const;

 private:
  const Bands& bands_;
  compute_fill_work rules_;
  std::span<uint8_t> holes_;  // 0 for a missing cell that drains.
};

}  // namespace libcompute::core
