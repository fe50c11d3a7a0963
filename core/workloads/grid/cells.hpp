// What the stencil and the fill share: a 2-D grid of any real type, with missing cells.
#pragma once

#include <cmath>
#include <cstring>

#include "job/workload.hpp"

namespace libcompute::core {

class GridCells {
 public:
  // `floating` turns an integer grid into float64.
  GridCells(const Argument& grid, int32_t precision, std::optional<double> nodata,
            bool floating = false);

  // Kernels take a Fortran grid as it lies, as its own transpose.
  Layout dense;
  compute_grid described{};

  // The bits of the cell that a number stands for. `name` is for the refusal if there is none.
  [[nodiscard]] uint64_t bits_of(double number, std::string_view name) const;
  // Another 2-D array, in this grid's order, as 1 where it is non-zero and 0 elsewhere.
  [[nodiscard]] std::vector<uint8_t> mask_of(const Argument& mask) const;
  // Any cell is valid, but narrowing must not turn one into an infinity or into nodata.
  void check_narrowing(const Argument& grid, const Array& cells) const;

 private:
  double nodata_ = 0;  // Before any narrowing.
};

inline Item grid_item() { return Item::input("grid", COMPUTE_TYPE_GRID, "A 2-D grid"); }

template <class Options>
Item nodata_item() {
  return Item::option("nodata", COMPUTE_TYPE_CELL,
                      {offsetof(Options, nodata), offsetof(Options, has_nodata)},
                      "Marks missing cells, as NaN does");
}

template <class Options>
Item neighbours_item() {
  return Item::option("neighbours", COMPUTE_TYPE_INTEGER, {offsetof(Options, neighbours)},
                      "The ring or the cross", "8 4");
}

// Refuses all but 8, 4 and 0, which stands for 8.
int32_t neighbour_count(int32_t given);

template <class T>
T cell_from(uint64_t bits) {
  T cell;
  std::memcpy(&cell, &bits, sizeof cell);
  return cell;
}

template <class T>
bool is_missing(T cell, const compute_grid& grid) {
  return std::isnan(cell) || (grid.has_nodata != 0 && cell == cell_from<T>(grid.nodata_bits));
}

// As visit_dtype, for the types that a grid can have.
template <class Visitor>
void visit_cell_type(Dtype dtype, const Visitor& visitor) {
  visit_dtype(dtype, [&]<class T>(T zero) {
    if constexpr (!is_complex_type<T>) visitor(zero);
  });
}

}  // namespace libcompute::core
