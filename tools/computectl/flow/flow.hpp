// The parts of `computectl flow`. Each result is a call of its own, so that it can go to a spool.
#pragma once

#include "common/commands.hpp"
#include "formats/base/spool.hpp"
#include "formats/dataset.hpp"

namespace computectl {

// A grid that is in memory, or is mapped and must be read a strip at a time.
struct Layer {
  Array array;
  bool is_mapped = false;

  [[nodiscard]] double at(int64_t row, int64_t column) const;
  // Calls `visit` with each cell's row, column and value, in the order of its memory.
  template <class Visit>
  void for_cells(const Visit& visit) const {
    const auto in_strip = [&](const Array& strip, int64_t first) {
      const bool by_rows = array.order() == libcompute::Order::c;
      const int64_t length = array.shape()[by_rows ? 1 : 0];
      visit_cells(strip, [&](auto cells) {
        for (int64_t line = first, at = 0; at < std::ssize(cells); ++line) {
          for (int64_t along = 0; along < length; ++along)
            visit(by_rows ? line : along, by_rows ? along : line,
                  static_cast<double>(std::real(cells[at++])));
        }
      });
    };
    is_mapped ? for_strips(array, 1 << 22, in_strip) : in_strip(array, 0);
  }
};

using Cell = std::array<int64_t, 2>;  // Its row and column.

// The cell of each point in the file. Refuses one that lies outside the grid.
std::vector<Cell> read_pour_points(const std::string& path, const Dataset& grid);
// The cell within so many rows and columns that has the greatest accumulation, and of those the
// nearest.
Cell snapped(Cell cell, int64_t reach, const Layer& accumulation);

struct RiverMap {
  const Layer* heights;  // Null if there are none.
  std::optional<double> nodata;
  std::array<double, 2> cell_size;
  const Layer& accumulation;
  const Layer* basins;  // To be tinted, or null.
  std::vector<Cell> points;
};
// The bytes of a PNG file: the rivers over shaded relief.
std::string rivers_png(const RiverMap& map);

}  // namespace computectl
