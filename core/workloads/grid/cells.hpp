// A grid of any real type, with missing cells.
#pragma once

#include <cmath>
#include <cstring>

#include "job/workload.hpp"

namespace libcompute::core {

class Cells {
 public:
  // `floating` turns an integer grid into float64.
  Cells(const Argument& grid, int32_t precision, std::optional<double> nodata,
        bool floating = false);

  // Kernels take a Fortran grid of up to three dimensions as it lies, as its own transpose.
  Layout dense;
  compute_grid described{};  // With the two axes that are then the last.

  // The bits of the cell that a number stands for. `name` is for the refusal if there is none.
  [[nodiscard]] uint64_t bits_of(double number, std::string_view name) const;
  // Another array, in this grid's order, as 1 where it is non-zero and 0 elsewhere.
  [[nodiscard]] std::vector<uint8_t> mask_of(const Argument& mask) const;
  // Any cell is valid, but narrowing must not turn one into an infinity or into nodata.
  void check_narrowing(const Argument& grid, const Array& cells) const;

 private:
  double nodata_ = 0;  // Before any narrowing.
};

// Those of a 2-D grid.
class GridCells : public Cells {
 public:
  GridCells(const Argument& grid, int32_t precision, std::optional<double> nodata,
            bool floating = false)
      : Cells(grid, precision, nodata, floating) {
    if (grid.layout.rank() != 2) grid.reject_shape("it must have two dimensions");
  }
};

inline Item grid_item() { return Item::input("grid", COMPUTE_TYPE_GRID, "A 2-D grid"); }

template <class Options>
Item nodata_item() {
  return Item::option("nodata", COMPUTE_TYPE_CELL,
                      {offsetof(Options, nodata), offsetof(Options, has_nodata)},
                      "Marks missing cells, as NaN does");
}

template <class Options>
Item edge_item() {
  return Item::option("edge", COMPUTE_TYPE_WORD, {offsetof(Options, edge)},
                      "What lies beyond the grid", "ignore nearest reflect wrap constant mirror");
}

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
