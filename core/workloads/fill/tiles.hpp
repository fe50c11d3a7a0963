// A grid cut into tiles that share their rims, in the rows and columns of its memory order. Two
// neighbouring cells then always lie in one tile, and the cells of the rims are all that joins
// them.
#pragma once

#include "base/box.hpp"
#include "workloads/fill/basins.hpp"

namespace libcompute::core {

class Tiles {
 public:
  // Rims are `steps` cells apart.
  Tiles(std::array<int64_t, 2> extents, std::array<int64_t, 2> steps)
      : extents_(extents), steps_(steps) {}

  [[nodiscard]] Shape counts() const { return {count(0), count(1)}; }

  // With both of its rims.
  [[nodiscard]] Box cells(const Shape& tile) const {
    Box box{{tile[0] * steps_[0], tile[1] * steps_[1]}, Shape(2)};
    for (size_t n = 0; n < 2; ++n) box.end[n] = std::min(box.begin[n] + steps_[n] + 1, extents_[n]);
    return box;
  }

  // Those that it writes: a shared rim is the later tile's.
  [[nodiscard]] Shape owned(const Shape& tile) const {
    Shape shape = cells(tile).shape();
    for (size_t n = 0; n < 2; ++n) shape[n] -= tile[n] + 1 < count(n) ? 1 : 0;
    return shape;
  }

  [[nodiscard]] bool on_border(int64_t y, int64_t x) const {
    return y == 0 || x == 0 || y == extents_[0] - 1 || x == extents_[1] - 1;
  }

  // Node 0 is the ocean. Then come the cells of the rims along the rows, and of the others.
  [[nodiscard]] int64_t nodes() const { return across_nodes() + (count(1) + 1) * extents_[0]; }
  [[nodiscard]] int64_t node(int64_t y, int64_t x) const {
    if (y % steps_[0] == 0 || y == extents_[0] - 1)
      return 1 + divide_up(y, steps_[0]) * extents_[1] + x;
    return across_nodes() + divide_up(x, steps_[1]) * extents_[0] + y;
  }

 private:
  [[nodiscard]] int64_t count(size_t axis) const {
    return std::max<int64_t>(divide_up(extents_[axis] - 1, steps_[axis]), 1);
  }
  [[nodiscard]] int64_t across_nodes() const { return 1 + (count(0) + 1) * extents_[1]; }

  std::array<int64_t, 2> extents_, steps_;
};

}  // namespace libcompute::core
