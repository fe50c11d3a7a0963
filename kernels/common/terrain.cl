// What the kernels on an elevation grid share: heights as unsigned keys of WORDS words, a cell's
// neighbours, and the outlets. With HOLES the missing cells are the ground, and it is flat.

#if WORDS == 2
typedef ulong height;
#define HEIGHT_OF(key) ((ulong)(key) ^ 0x8000000000000000UL)
#else
typedef uint height;
#define HEIGHT_OF(key) ((uint)(int)(key) ^ 0x80000000U)
#endif

// Both zeros are one height.
INLINE height height_of(cell x) {
  return HOLES ? 0 : HEIGHT_OF(sortable(FLOATING && (x & MISSING) == 0 ? 0 : x));
}

INLINE bool takes_part(cell x, cell nodata) { return is_missing(x, nodata) == HOLES; }

#define GRID_PARAMETERS                                                           \
  __global const cell *restrict grid, ulong grid_offset, uint rows, uint columns, \
      ulong nodata_bits, int diagonals

#define GRID_ARGUMENTS grid, grid_offset, rows, columns, nodata_bits, diagonals

// Neighbour n of 9, or the cell itself where that one is absent.
INLINE uint neighbour(uint i, uint y, uint x, int n, uint rows, uint columns, int diagonals) {
  const int down = n / 3 - 1, across = n % 3 - 1;
  const bool present = y + down < rows && x + across < columns && (diagonals || n % 2 == 1);
  return present ? i + down * columns + across : i;
}

#define DEFAULT_OUTLETS 0
#define MARKED_OUTLETS 1  // `marks` holds the outlets.
#define MARKED_HOLES 2    // `marks` holds the missing cells that drain.

// Whether water may leave the grid at a valid cell.
INLINE bool is_outlet(uint i, GRID_PARAMETERS, __global const uchar* marks, int rule) {
  if (rule == MARKED_OUTLETS) return marks[i];
  const uint y = i / columns, x = i - y * columns;
  bool outlet = y == 0 || y == rows - 1 || x == 0 || x == columns - 1;
  UNROLLED for (int n = 0; n < 9; ++n) {
    const uint j = neighbour(i, y, x, n, rows, columns, diagonals);
    if (is_missing(grid[grid_offset + j], (cell)nodata_bits))
      outlet |= rule != MARKED_HOLES || marks[j];
  }
  return outlet;
}
