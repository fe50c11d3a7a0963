// Where the rows of a convolution's tiles lie in a grid. Padding, edges and cropping all happen
// here, in the loads and stores of the first and last passes. Places count cells, which may be
// complex.
//
// Without EDGED, cells beyond the grid can only be zero or wrap around.

// An index is taken modulo `period`, unless that is 0. It is then replaced by turn - index, if that
// is less, and is kept from `least` to `most`.
typedef struct {
  uint period;
  int turn, least, most;
} Edge;

// Tile t starts at cell t * step + start.
typedef struct {
  long extent, start, step, tiles;
  Edge edge;
} Axis;

// With a fold, a grid is one line, and row y starts y * fold cells further along it.
typedef struct {
  Axis deep, down, across;
  long offset, grid_pitch, plane_pitch, row_pitch;
  long fold;
  long run, bank;          // Each run of grids serves `bank` kernels in turn.
  ulong fill_re, fill_im;  // The bits of what lies beyond the grid.
} Tiling;

typedef struct {
  ulong grid;  // The index of its grid's first cell.
  long z, y, x;
} Tile;

// Its cell n is element first + x, where x is start + n, mapped, if that is below `width`.
typedef struct {
  ulong first;
  uint start, width;
  real2 fill;
} Row;

// Takes this axis's digit off a tile's index, and gives the tile's first cell.
INLINE long place(Axis axis, ulong* index) {
  if (axis.tiles == 1) return axis.start;
  const ulong rest = *index / axis.tiles;
  const ulong cell = axis.start + (*index - rest * axis.tiles) * axis.step;
  *index = rest;
  return axis.edge.period ? cell % axis.edge.period : cell;
}

// The grid that an output of the batch is made from.
INLINE ulong grid_for(ulong output, long run, long bank) {
  return bank > 1 ? output / (bank * run) * run + output % run : output;
}

// With one kernel for all, `per_kernel` is 0.
INLINE ulong kernel_for(ulong index, long per_kernel) {
  return per_kernel ? index / per_kernel : 0;
}

INLINE Tile locate(Tiling tiling, ulong index) {
  Tile tile;
  tile.x = place(tiling.across, &index);
  tile.y = place(tiling.down, &index);
  tile.z = place(tiling.deep, &index);
  tile.grid = tiling.offset + grid_for(index, tiling.run, tiling.bank) * tiling.grid_pitch;
  return tile;
}

// A periodic tile starts within the first period and needs at most two more. A cell before the
// grid becomes a huge index, which fails the caller's bounds check as one beyond it does.
INLINE uint wrapped(uint index, uint period) {
  index = min(index, index - period);
  return min(index, index - period);
}

INLINE uint mapped(uint index, Edge edge) {
  index = wrapped(index, edge.period);
  return EDGED ? clamp(min((int)index, (int)(edge.turn - index)), edge.least, edge.most) : index;
}

INLINE real real_of(ulong bits) { return PASTE(as_, REAL)((BITS)bits); }

#if LANES > 1
// A vector's reals, one by one, where it crosses an end of its row. A cell has 2^shift of them.
OUTLINE void gather_edge(real* values, __global const real* row, uint index, uint width, Edge edge,
                         uint shift, real2 fill) {
  for (uint i = 0; i < LANES; ++i) {
    const uint x = mapped(index + (i >> shift), edge);
    values[i] = x < width ? row[((ulong)x << shift) + (i & shift)] : i & shift ? fill.y : fill.x;
  }
}

// Whether no cell of a row from index x on is the grid's.
INLINE bool is_past(Row row, uint x, Edge edge) {
  return row.width == 0 || (edge.period == 0 && edge.least < 0 && (int)x >= (int)row.width);
}
#endif

INLINE Row input_row(Tiling tiling, Tile tile, uint plane, uint row, bool wanted) {
  Row found = {tile.grid, tile.x, 0, (real2)0};
  bool exists = true;
  if (tiling.fold) {
    const long period = tiling.across.edge.period;
    const long x = tile.x + (tile.y + row) * tiling.fold;
    found.start = period ? x % period + (x % period < 0 ? period : 0) : x;
    wanted &= tile.y + row < tiling.down.extent;
  } else {
    const uint z = mapped(tile.z + plane, tiling.deep.edge);
    const uint y = mapped(tile.y + row, tiling.down.edge);
    found.first += z * tiling.plane_pitch + y * tiling.row_pitch;
    exists = (z < tiling.deep.extent) & (y < tiling.down.extent);
  }
  found.width = wanted & exists ? tiling.across.extent : 0;
  if (EDGED && wanted) found.fill = (real2)(real_of(tiling.fill_re), real_of(tiling.fill_im));
  return found;
}

// Its start is 0, and its width is the number of outputs that it holds.
INLINE Row output_row(Tiling tiling, Tile tile, uint plane, uint row) {
  const long z = tile.z + plane, y = tile.y + row, x = tile.x + y * tiling.fold;
  const bool wanted =
      (row < tiling.down.step) & (y < tiling.down.extent) & (z < tiling.deep.extent);
  const Row found = {tile.grid + z * tiling.plane_pitch + y * tiling.row_pitch + x, 0,
                     wanted ? min(tiling.across.step, tiling.across.extent - x) : 0, (real2)0};
  return found;
}

INLINE real cell_at(__global const real* grid, Row row, uint n, Edge edge) {
  const uint x = mapped(row.start + n, edge);
  return x < row.width ? (grid + row.first)[x] : row.fill.x;
}

INLINE real2 complex_cell_at(__global const real* grid, Row row, uint n, Edge edge) {
  const uint x = mapped(row.start + n, edge);
  return x < row.width ? ((__global const real2*)grid + row.first)[x] : row.fill;
}

// A value from the inverse transform has its parts swapped.
INLINE real2 finished(real2 value, real gain) {
  return (real2)(canonical(value.y * gain), canonical(value.x * gain));
}
