// Boxes of an output, and the places where they may be cut.
#pragma once

#include <array>

#include "base/array.hpp"

namespace libcompute::core {

struct Box {
  Shape begin, end;

  static Box of(const Shape& shape) { return {Shape(shape.size()), shape}; }
  static Box at(const Shape& corner, const Shape& shape);

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] int64_t count() const;
  [[nodiscard]] bool lies_within(const Shape& shape) const;
};

// The box lies within the array, whose elements the view shares without owning them.
Array view_of(const Array& array, const Box& box);

// A dense copy of any box. Beyond the array it follows an edge rule, which is not `constant`.
// With `ignore` it is zero there.
Array gathered(const Array& array, const Box& box, int32_t edge);

// How one axis may be cut.
struct Cut {
  int64_t grain = 1;  // Only at multiples of this.
  int64_t halo = 0;   // The cells on either side that a piece reads as well.
};

class Cutter {
 public:
  // Grains grow, from the fastest axis on, until a box of one grain has `least_cells`.
  Cutter(const Layout& out, std::vector<Cut> cuts, int64_t least_cells);

  // Nothing for a box of one grain.
  [[nodiscard]] std::optional<std::array<Box, 2>> halve(const Box& box) const;
  // One of `parts` boxes that cover the output. It is empty if there are too few grains.
  [[nodiscard]] Box share(int64_t part, int64_t parts) const;
  // The first, a middle and the last box of one grain. One of them needs the most memory.
  [[nodiscard]] std::array<Box, 3> least_boxes() const;

 private:
  [[nodiscard]] int64_t grains(const Box& box, size_t axis) const;
  [[nodiscard]] std::optional<size_t> axis_to_cut(const Box& box, int64_t ways) const;
  [[nodiscard]] std::array<Box, 2> cut(const Box& box, size_t axis, int64_t first_grains) const;

  Shape shape_;
  std::vector<Cut> cuts_;
  std::vector<size_t> axes_;  // The slowest first.
};

}  // namespace libcompute::core
