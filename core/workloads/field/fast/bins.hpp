// Targets and sources in cubes, so that a short part finds the neighbours of each target.
#pragma once

#include "workloads/field/fast/grids.hpp"

namespace libcompute::core::fast {

class Bins {
 public:
  // A bin with targets, from `first` to `end`, and with sources around it.
  struct Bin {
    Cells at;
    int64_t first, end;
    int64_t neighbours;

    [[nodiscard]] int64_t pairs() const { return (end - first) * neighbours; }
  };

  // Keeps the points that may be within `near_bins` of one of the other kind.
  Bins(const Frame& frame, double side, Cloud some_targets, Cloud some_sources);

  // Those in a cube of bins, and in a margin around that.
  [[nodiscard]] int64_t count_sources(const Cells& first, int64_t side, int64_t margin) const;
  [[nodiscard]] Cloud sources_in(const Cells& first, int64_t side, int64_t margin) const;
  [[nodiscard]] Cloud targets_in(const Cells& first, int64_t side, int64_t margin) const;
  // Fills in `filled` anew, after some of the targets have been erased.
  void sort_targets();

  Place place;
  Cells counts{};
  Cloud targets, sources;  // By bin.
  Indices target_starts, source_starts;
  std::vector<Bin> filled;

 private:
  Indices sort(Cloud& cloud, int64_t border) const;
  template <class Visit>
  void for_rows(const Cells& first, int64_t side, int64_t margin, const Visit& visit) const;
};

// The points of a tight cluster, whose short part on themselves takes a grid of their own.
struct Core {
  Cloud targets, sources;
  Cloud others;  // The other sources that those targets may reach.
  Way way;
};

// Takes their targets out of the bins, which are those of a grid with this spacing.
std::vector<Core> take_cores(Bins& bins, const Accuracy& accuracy, Complex k, double spacing);

}  // namespace libcompute::core::fast
