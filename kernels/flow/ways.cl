// A cell's way is the neighbour that it drains to, from 0 for east clockwise to 7, or one of these.
#define OUTLET 8
#define NO_CELL 9
#define FLAT 10

INLINE int rows_of(uint way) { return (0x01A9U >> 2 * way & 3) - 1; }
INLINE int columns_of(uint way) { return (0x901AU >> 2 * way & 3) - 1; }

// The neighbour that way, or the cell itself at the grid's edge.
INLINE uint cell_towards(uint way, uint y, uint x, uint rows, uint columns) {
  const uint v = y + rows_of(way), u = x + columns_of(way);
  return v < rows && u < columns ? v * columns + u : y * columns + x;
}
