// What lies beyond the ends of an axis, by a COMPUTE_EDGE_ rule.
#pragma once

#include <libcompute/compute.h>

#include <algorithm>

namespace libcompute {

// The number of cells after which the axis repeats itself, or 0 if it does not.
constexpr int64_t period_of(int64_t extent, int64_t edge) {
  switch (edge) {
    case COMPUTE_EDGE_WRAP: return extent;
    case COMPUTE_EDGE_REFLECT: return 2 * extent;
    case COMPUTE_EDGE_MIRROR: return std::max<int64_t>(2 * extent - 2, 1);
    default: return 0;
  }
}

// The cell that an index stands for, or -1 if there is none.
constexpr int64_t located(int64_t index, int64_t extent, int64_t edge) {
  if (index >= 0 && index < extent) return index;
  if (edge == COMPUTE_EDGE_NEAREST) return index < 0 ? 0 : extent - 1;
  const int64_t period = period_of(extent, edge);
  if (period == 0) return -1;
  const int64_t phase = (index % period + period) % period;
  return phase < extent ? phase : period - phase - (edge == COMPUTE_EDGE_REFLECT ? 1 : 0);
}

// Indices in a row that stand for the cells `first`, `first + step` and so on, or for none.
struct Stretch {
  int64_t first, step, count;
};

// The longest one from `index` on that stops before `end`.
constexpr Stretch stretch_from(int64_t index, int64_t end, int64_t extent, int64_t edge) {
  const int64_t first = located(index, extent, edge);
  const bool is_inside = index >= 0 && index < extent;
  if (!is_inside && period_of(extent, edge) == 0)
    return {first, 0, (index < 0 ? std::min<int64_t>(end, 0) : end) - index};
  const int64_t step = located(index + 1, extent, edge) - first;
  const int64_t count = is_inside || step == 1 ? extent - first : step == -1 ? first + 1 : 1;
  return {first, !is_inside && step == -1 ? -1 : 1, std::min(end - index, count)};
}

}  // namespace libcompute
