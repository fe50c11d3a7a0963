// Square float32 elevation grids for the benchmarks. The peers include this file too.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

namespace computectl {

// Midpoint displacement with a Hurst exponent of 0.7, which gives pits of every size.
inline void fractal_terrain(std::span<float> cells, int64_t side) {
  // The construction needs a power of two. Another size is a corner of the next one.
  const auto period = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(side)));
  std::vector<float> larger(period == side ? 0 : period * period);
  const std::span<float> whole = larger.empty() ? cells : larger;
  const auto at = [&](int64_t y, int64_t x) -> float& {
    return whole[(y & (period - 1)) * period + (x & (period - 1))];
  };
  std::minstd_rand bits(1);
  std::uniform_real_distribution<float> noise(-1, 1);
  at(0, 0) = 1000;
  for (int64_t half = period / 2; half > 0; half /= 2) {
    const float size = std::pow(static_cast<float>(half), 0.7F);
    for (int64_t y = 0; y < period; y += half) {
      const int64_t down = y & half;
      for (int64_t x = 0; x < period; x += half) {
        const int64_t across = x & half;
        if (down + across == 0) continue;
        const float corners = at(y - down, x - across) + at(y - down, x + across) +
                              at(y + down, x - across) + at(y + down, x + across);
        at(y, x) = corners / 4 + size * noise(bits);
      }
    }
  }
  for (int64_t y = 0; y < side && !larger.empty(); ++y) {
    std::copy_n(&at(y, 0), side, &cells[y * side]);
  }
}

// A rough bed inside a rim, which has one notch.
inline void lake_terrain(std::span<float> cells, int64_t side) {
  std::fill(cells.begin(), cells.end(), 1000);
  std::minstd_rand bits(1);
  std::uniform_real_distribution<float> bed(0, 10);
  for (int64_t y = 1; y < side - 1; ++y)
    std::generate_n(&cells[y * side + 1], side - 2, [&] { return bed(bits); });
  cells[side] = 20;
}

// One channel, a cell wide, that winds from the edge to the centre over a bed full of pits.
inline void spiral_terrain(std::span<float> cells, int64_t side) {
  std::fill(cells.begin(), cells.end(), 1000);
  std::minstd_rand bits(1);
  std::uniform_real_distribution<float> bed(0, 10);
  int64_t at = side;
  cells[at] = 20;
  // Each straight is two cells shorter than the one opposite, which leaves a wall between them.
  const std::array<int64_t, 4> steps{1, side, -1, -side};
  for (int64_t turn = 0, length = side - 2; length > 0;
       ++turn, length = side - 3 - (turn - 1) / 2 * 2) {
    for (int64_t n = 0; n < length; ++n) cells[at += steps[turn % 4]] = bed(bits);
  }
}

}  // namespace computectl
