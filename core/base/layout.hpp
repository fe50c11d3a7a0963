// Where an array's elements lie, apart from the memory that holds them.
#pragma once

#include <string>
#include <vector>

#include "base/dtype.hpp"

namespace libcompute::core {

using Shape = std::vector<int64_t>;

enum class Order { c, fortran };

struct Layout {
  Dtype dtype = COMPUTE_FLOAT32;
  Shape shape;
  Shape strides;  // in bytes

  // Refuses a shape whose size overflows.
  static Layout dense(Dtype dtype, Shape shape, Order order = Order::c);
  // The same with the axes in any order, the slowest first.
  static Layout ordered(Dtype dtype, const Shape& shape, const Shape& axes);

  // A dense layout with elements of another type at the same positions.
  [[nodiscard]] Layout retyped(Dtype other) const;

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] int64_t count() const;
  [[nodiscard]] int64_t bytes() const { return count() * element_bytes(dtype); }

  // The bytes that the elements touch, from element 0: [lowest, highest).
  [[nodiscard]] int64_t lowest() const;
  [[nodiscard]] int64_t highest() const;

  [[nodiscard]] int64_t offset_of(const Shape& index) const;

  // The dense order that these strides are nearest to.
  [[nodiscard]] Order order() const;
  // Whether both put the same type at the same addresses.
  [[nodiscard]] bool matches(const Layout& other) const;
  // Whether two elements may share memory.
  [[nodiscard]] bool overlaps_itself() const;

  // The logical index of the element at `position` in a dense array's memory, and as "[3, 4]".
  [[nodiscard]] Shape index_of(int64_t position) const;
  [[nodiscard]] std::string index_text(int64_t position) const;
  [[nodiscard]] compute_array to_c(int64_t offset = 0) const;
  // With its order as C or Fortran.
  [[nodiscard]] compute_array dense_to_c() const;
};

// As NumPy prints it: "(3, 4)".
std::string shape_text(const Shape& shape);

}  // namespace libcompute::core
