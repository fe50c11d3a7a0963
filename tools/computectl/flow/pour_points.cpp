#include <cmath>

#include "flow/flow.hpp"

namespace computectl {

double Layer::at(int64_t row, int64_t column) const {
  const Shape steps = steps_of(array);
  return visit_cells(array, [&](auto cells) {
    return static_cast<double>(std::real(cells[row * steps[0] + column * steps[1]]));
  });
}

std::vector<Cell> read_pour_points(const std::string& path, const Dataset& grid) {
  const Layer table{read_complete_dataset(path, Want::map_points).array};
  const Shape shape = table.array.shape();
  if (shape.size() != 2 || shape[0] == 0 || shape[1] != 2 || is_complex(table.array.dtype()))
    reject("{} has the shape {}; it must have x and y for each pour point, or columns headed so",
           path, shape_text(shape));
  const Place& place = grid.metadata.place;
  const Shape extents = grid.array.shape();
  const auto cell_at = [&](double x, double y) -> std::optional<Cell> {
    const auto found = place.control_points.empty() ? place.cell_at(x, y) : std::nullopt;
    if (!found)
      reject(
          "{} is not on a regular map grid, so pour points cannot be placed on it; warp it with "
          "gdalwarp",
          grid.label);
    const auto is_within = [&](size_t axis) {
      return (*found)[axis] >= 0 && (*found)[axis] < static_cast<double>(extents[axis]);
    };
    if (!is_within(0) || !is_within(1)) return std::nullopt;
    return Cell{static_cast<int64_t>((*found)[0]), static_cast<int64_t>((*found)[1])};
  };
  std::vector<Cell> cells;
  for (int64_t n = 0; n < shape[0]; ++n) {
    const double x = table.at(n, 0);
    const double y = table.at(n, 1);
    const std::optional<Cell> cell = cell_at(x, y);
    // NOLINTNEXTLINE(readability-suspicious-call-argument): a common mistake is looked for.
    const bool is_swapped = !cell && cell_at(y, x);
    if (!cell) {
      reject("pour point {} of {}, at x = {} and y = {}, lies outside {}; {}", n + 1, path, x, y,
             grid.label,
             is_swapped        ? "it would fit with x and y swapped"
             : place.transform ? "give it in the grid's own coordinate system"
                               : "with no map, x is a column and y a row");
    }
    cells.push_back(*cell);
  }
  return cells;
}

Cell snapped(Cell cell, int64_t reach, const Layer& accumulation) {
  const Shape shape = accumulation.array.shape();
  const auto rank = [&](int64_t row, int64_t column) {
    return std::pair(accumulation.at(row, column), -std::hypot(row - cell[0], column - cell[1]));
  };
  Cell best = cell;
  auto best_rank = rank(cell[0], cell[1]);
  for (int64_t row = std::max<int64_t>(cell[0] - reach, 0);
       row <= std::min(cell[0] + reach, shape[0] - 1); ++row) {
    for (int64_t column = std::max<int64_t>(cell[1] - reach, 0);
         column <= std::min(cell[1] + reach, shape[1] - 1); ++column) {
      if (const auto own = rank(row, column); own > best_rank)
        std::tie(best, best_rank) = std::pair(Cell{row, column}, own);
    }
  }
  return best;
}

}  // namespace computectl
