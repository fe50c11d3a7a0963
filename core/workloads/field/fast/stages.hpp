// The ways to add the field of some sources to some targets, and what they cost.
#pragma once

#include "workloads/field/fast/script.hpp"
#include "workloads/field/fast/split.hpp"

namespace libcompute::core::fast {

// Costs are picoseconds on an H100 in single precision, for one weight vector. They are the same
// for every device, since the choices that follow from them decide the bits.
inline constexpr double pair_cost = 2;
inline constexpr double stage_cost = 1e8;

struct Accuracy {
  double digits;  // Errors are to be about exp(-digits).
  Split split{digits};
  double pair = pair_cost;  // Of the direct sum.
};

struct Way {
  double cost = INFINITY;
  double cells = 0;  // Of its padded grids.
  std::function<void(Script&, const Cloud& targets, const Cloud& sources)> write;
};

Way direct_way(const Accuracy& accuracy, const Cloud& targets, const Cloud& sources);
// For targets that are far from the sources. Without `write` it needs smaller clouds, and if its
// cost is infinite too, they are not apart.
Way far_way(const Accuracy& accuracy, Complex k, const Cloud& targets, const Cloud& sources);

struct GridLimits {
  double cells;
  double cost;         // To beat.
  double coarser = 0;  // Asks for only the short part of a grid with this spacing.
};

inline double most_cells_for(const Cloud& targets, const Cloud& sources) {
  return std::min(0x1p26 + 1024 * static_cast<double>(targets.size() + sources.size()), 0x1p31);
}

Way grid_way(const Accuracy& accuracy, Complex k, const Cloud& targets, const Cloud& sources,
             const GridLimits& limits);

// Cuts the sum into blocks, and writes each in its cheapest way. Says false, and writes nothing,
// if the direct sum is cheapest.
bool write_fast_sum(Script& script, double tolerance, const Cloud& targets, const Cloud& sources);

}  // namespace libcompute::core::fast
