// The cells of one tile, labelled by a seed that they drain to, and the spills between the labels.
//
// Any path that never rises will do, so a plain flood upwards from each seed finds the labels. The
// lowest path between two seeds is then the lowest chain of spills.
#pragma once

#include <span>
#include <unordered_map>

#include "workloads/fill/spill_graph.hpp"

namespace libcompute::core {

// A dense grid of fewer than 2^31 cells.
struct TileShape {
  int32_t rows, columns;
  bool diagonals;

  [[nodiscard]] int32_t cells() const { return rows * columns; }

  template <class Visitor>
  void for_rim(const Visitor& visitor) const {
    for (int32_t y = 0; y < rows; ++y) {
      const int32_t step = y == 0 || y == rows - 1 ? 1 : std::max(columns - 1, 1);
      for (int32_t x = 0; x < columns; x += step) visitor(y, x);
    }
  }

  // Of a cell that is not on the rim.
  template <class Visitor>
  void for_inner_neighbours(int32_t cell, const Visitor& visitor) const {
    if (diagonals) {
      for (const int32_t step : {-columns - 1, 1 - columns, columns - 1, columns + 1})
        visitor(cell + step);
    }
    // The last is flooded first, and a row is what the cache holds.
    for (const int32_t step : {-columns, columns, -1, 1}) visitor(cell + step);
  }

  template <class Visitor>
  void for_neighbours(int32_t cell, const Visitor& visitor) const {
    const int32_t y = cell / columns;
    const int32_t x = cell % columns;
    for (int32_t v = std::max(y - 1, 0); v <= std::min(y + 1, rows - 1); ++v) {
      for (int32_t u = std::max(x - 1, 0); u <= std::min(x + 1, columns - 1); ++u) {
        if (diagonals ? v != y || u != x : (v == y) != (u == x)) visitor(v * columns + u);
      }
    }
  }
};

// Labels from 0 on are seeds'.
inline constexpr int32_t unlabelled = -1;
inline constexpr int32_t impassable = -2;

// Spreads the labels over `water`. No cell of the rim may be unlabelled.
template <class T>
std::vector<Spill<T>> flood_labels(const TileShape& tile, std::span<const T> water,
                                   std::span<int32_t> labels) {
  std::vector<int32_t> seeds;
  for (int32_t cell = 0; cell < tile.cells(); ++cell) {
    if (labels[cell] >= 0) seeds.push_back(cell);
  }
  std::unordered_map<int64_t, T> lowest;
  std::vector<int32_t> stack;
  int32_t from = 0;
  const auto meet = [&](int32_t cell) {
    const int32_t own = labels[from];
    if (labels[cell] == own || labels[cell] == impassable) return;
    if (labels[cell] != unlabelled) {
      const T level = std::max(water[from], water[cell]);
      const auto [low, high] = std::minmax(own, labels[cell]);
      T& known = lowest.try_emplace(int64_t{low} << 32 | high, level).first->second;
      known = std::min(known, level);
    } else if (water[cell] >= water[from]) {
      labels[cell] = own;
      stack.push_back(cell);
    }
  };
  for (const int32_t seed : seeds) {
    tile.for_neighbours(from = seed, meet);
    while (!stack.empty()) {
      from = stack.back();
      stack.pop_back();
      tile.for_inner_neighbours(from, meet);
    }
  }
  std::vector<Spill<T>> spills;
  spills.reserve(lowest.size());
  for (const auto& [pair, level] : lowest) spills.push_back({level, pair >> 32, pair & INT32_MAX});
  return spills;
}

}  // namespace libcompute::core
