// Depression filling on one core by Priority-Flood, with a plain queue for the cells of pits
// (Barnes, Lehman and Mulla, 2014).
#include <queue>

#include "../computectl/bench/terrain.hpp"
#include "peers.hpp"

// Heights that are not negative order as their bits do, so one comparison orders two keys.
uint64_t key_of(float height, uint32_t cell) {
  return uint64_t{std::bit_cast<uint32_t>(height)} << 32 | cell;
}

// `levels` has a frame one cell wide, which spares all tests of bounds.
void flood(std::vector<float>& levels, int side) {
  const int pitch = side + 2;
  const std::array steps{-pitch - 1, -pitch, -pitch + 1, -1, 1, pitch - 1, pitch, pitch + 1};
  std::vector<uint8_t> closed(levels.size(), 1);
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> open;
  for (int y = 1; y <= side; ++y) {
    for (int x = 1; x <= side; ++x) {
      const int cell = y * pitch + x;
      closed[cell] = y == 1 || y == side || x == 1 || x == side;
      if (closed[cell]) open.push(key_of(levels[cell], cell));
    }
  }
  std::vector<int> pit;
  while (!open.empty()) {
    pit.assign(1, static_cast<int>(open.top() & 0xffffffff));
    open.pop();
    const float level = levels[pit[0]];
    for (size_t n = 0; n < pit.size(); ++n) {
      for (const int step : steps) {
        const int next = pit[n] + step;
        if (closed[next]) continue;
        closed[next] = 1;
        if (levels[next] > level) {
          open.push(key_of(levels[next], next));
        } else {
          levels[next] = level;
          pit.push_back(next);
        }
      }
    }
  }
}

void solve(const Problem& problem) {
  const int side = problem.shapes.at(0)[0];
  require(side < 46000, "numbering the cells in 31 bits");
  const int pitch = side + 2;
  std::vector<float> terrain(side * side), levels(pitch * pitch);
  (problem.kind == "spiral" ? computectl::spiral_terrain : computectl::fractal_terrain)(terrain,
                                                                                        side);
  // Fractal terrain can dip below zero.
  const float floor = std::min(*std::min_element(terrain.begin(), terrain.end()), 0.0F);
  for (float& height : terrain) height -= floor;
  for (int y = 0; y < side; ++y)
    std::copy_n(&terrain[y * side], side, &levels[(y + 1) * pitch + 1]);

  // One run is seconds long.
  const Stopwatch watch;
  flood(levels, side);
  const double ms = watch.ms();

  // Along the diagonal, each level is its terrain or its lowest neighbour's level.
  for (int i = 1; i < side - 1; ++i) {
    const float* at = &levels[(i + 1) * pitch + i + 1];
    const float lowest = std::min({at[-pitch - 1], at[-pitch], at[-pitch + 1], at[-1], at[1],
                                   at[pitch - 1], at[pitch], at[pitch + 1]});
    require(*at == std::max(terrain[i * side + i], lowest), "the fill's check");
  }
  problem.report("Priority-Flood", "one core", ms);
}

int main(int argc, char** argv) { return solve_each(argc, argv, solve); }
