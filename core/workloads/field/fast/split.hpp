// Ewald's split of G = exp(ikr) / r, with lengths in a grid's cells.
//
// G blurred by a Gaussian of variance v, times exp(k^2 v / 2), is smooth and equals G beyond a few
// cells. The rest is the short part, 2 / sqrt(pi) times the integral of exp(-r^2 s^2 + k^2 / 4 s^2)
// over s from 1 / sqrt(2 v) on. A third of the variance goes to each of the Gaussian window of the
// sources, the kernel on the grid, and the window of the targets, which balances their aliasing.
#pragma once

#include <vector>

#include "workloads/field/fast/numbers.hpp"

namespace libcompute::core::fast {

// Coarser cells would let the factor exp(k^2 v / 2) cost digits.
inline constexpr double most_phase_per_cell = 1.2;

struct Split {
  // The errors are about exp(-digits).
  explicit Split(double digits);

  double variance;
  int64_t window;    // Its cells along an axis: an even number.
  int64_t segments;  // The runs of four cells that a window can meet.
  double reach;      // Of the short part.
  int64_t ratio;     // Of a grid's cells to those of its tiles.
  int64_t degree;    // Of the short part's polynomials.

  // The grid's kernel at each squared distance below its size. Beyond, it is `outer_factor` times
  // G.
  [[nodiscard]] std::vector<Complex> outer_kernel(Complex k) const;
  [[nodiscard]] Complex outer_factor(Complex k) const;
  // The same for the short part of a grid whose cells are `coarser` times as wide, less this one's.
  // It is 0 beyond the table, which needs no distance over `longest`.
  [[nodiscard]] std::vector<Complex> inner_kernel(Complex k, double coarser, double longest) const;
  // With g the short part: polynomials in 2 r / reach - 1 for r g, r^2 g' and r^3 (g'' - g' / r),
  // from the highest power down. Then the g and g' / r that cancel the smooth part at r = 0.
  [[nodiscard]] std::vector<Complex> short_part(Complex k) const;
};

}  // namespace libcompute::core::fast
