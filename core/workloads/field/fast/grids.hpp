// The shapes of a block's grids, and what the work on them costs.
#pragma once

#include "workloads/field/fast/stages.hpp"

namespace libcompute::core::fast {

// Bins are half the short part's reach wide, so that it lies within two of them.
inline constexpr int64_t near_bins = 2;
inline constexpr int64_t tile_bins = 4;

// Of a source in the bins around a target.
inline constexpr double near_cost = 2.5;

// Of spreading and interpolating.
inline double point_cost(const Split& split, int64_t targets, int64_t sources) {
  return static_cast<double>(split.window * split.window *
                             (10 * split.segments * sources + 2 * split.window * targets));
}

// Finer grids bound what one target's short part can cost.
inline double most_target_cost(const Split& split) { return 15 * point_cost(split, 1, 1); }

// The grids of sources and of targets. Each starts half a window before its first point.
struct Grids {
  double spacing = 0;
  double coarser = 0;  // If not 0, they only give the short part of a grid with this spacing.
  Cells sources{}, targets{};
  Cells shift{};  // Of the targets' grid from that of the sources.
  Cells taps{};

  // For the targets in a cube of `tile_bins` of a coarser grid, and the sources around that.
  static Grids of_tile(const Split& split, double coarser);

  [[nodiscard]] double padded() const;
  [[nodiscard]] double cost() const;
};

// `corner` is the lowest coordinate that a source has in the frame.
void write_grids(Script& script, const Accuracy& accuracy, const Frame& frame, const Vector& corner,
                 const Grids& grids, Cloud targets, Cloud sources);

}  // namespace libcompute::core::fast
