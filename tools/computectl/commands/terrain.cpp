#include "commands/terrain.hpp"

#include <cmath>
#include <random>

namespace computectl {

using libcompute::Array;

Array fractal_terrain(int64_t side) {
  Array grid(COMPUTE_FLOAT32, {side, side});
  const auto cells = grid.values<float>();
  const auto at = [&](int64_t y, int64_t x) -> float& {
    return cells[(y & (side - 1)) * side + (x & (side - 1))];
  };
  std::minstd_rand bits(1);
  std::uniform_real_distribution<float> noise(-1, 1);
  at(0, 0) = 1000;
  for (int64_t half = side / 2; half > 0; half /= 2) {
    const float size = std::pow(static_cast<float>(half), 0.7F);
    for (int64_t y = 0; y < side; y += half) {
      const int64_t down = y & half;
      for (int64_t x = 0; x < side; x += half) {
        const int64_t across = x & half;
        if (down + across == 0) continue;
        const float corners = at(y - down, x - across) + at(y - down, x + across) +
                              at(y + down, x - across) + at(y + down, x + across);
        at(y, x) = corners / 4 + size * noise(bits);
      }
    }
  }
  return grid;
}

Array spiral_terrain(int64_t side) {
  Array grid(COMPUTE_FLOAT32, {side, side});
  const auto cells = grid.values<float>();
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
  return grid;
}

}  // namespace computectl
