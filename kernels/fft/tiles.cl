// Where the rows of a convolution's tiles lie in a grid. Padding, wrapping and cropping all happen
// here, in the loads and stores of the first and last passes.

// Tile t starts at cell t * step + start.
typedef struct {
  long extent;
  long period;  // Cells repeat with this period, unless it is 0.
  long start;
  long step;
  long tiles;
} Axis;

// With a fold, a grid is one line, and row y starts y * fold cells further along it.
typedef struct {
  Axis deep, down, across;
  long offset, grid_pitch, plane_pitch, row_pitch;
  long fold;
} Tiling;

typedef struct {
  ulong grid;  // The index of its grid's first cell.
  long z, y, x;
} Tile;

// Its cell n is element first + x, where x is start + n, wrapped, if that is below `width`.
typedef struct {
  ulong first;
  uint start, width;
} Row;

// Takes this axis's digit off a tile's index, and gives the tile's first cell.
INLINE long place(Axis axis, ulong* index) {
  if (axis.tiles == 1) return axis.start;
  const ulong rest = *index / axis.tiles;
  const ulong cell = axis.start + (*index - rest * axis.tiles) * axis.step;
  *index = rest;
  return axis.period ? cell % axis.period : cell;
}

INLINE Tile locate(Tiling tiling, ulong index) {
  Tile tile;
  tile.x = place(tiling.across, &index);
  tile.y = place(tiling.down, &index);
  tile.z = place(tiling.deep, &index);
  tile.grid = tiling.offset + index * tiling.grid_pitch;
  return tile;
}

// A periodic tile starts within the first period and needs at most two more. A cell before the
// grid becomes a huge index, which fails the caller's bounds check as one beyond it does.
INLINE uint wrapped(uint index, uint period) {
  index = min(index, index - period);
  return min(index, index - period);
}

#if LANES > 1
// A vector's cells, one by one, where it crosses an end of its row.
OUTLINE void gather_edge(real* values, __global const real* row, uint index, uint width,
                         uint period) {
  for (uint i = 0; i < LANES; ++i) {
    const uint x = wrapped(index + i, period);
    values[i] = x < width ? row[x] : 0;
  }
}
#endif

INLINE Row input_row(Tiling tiling, Tile tile, uint plane, uint row, bool wanted) {
  Row found = {tile.grid, tile.x, 0};
  if (tiling.fold) {
    const long period = tiling.across.period;
    const long x = tile.x + (tile.y + row) * tiling.fold;
    found.start = period ? x % period + (x % period < 0 ? period : 0) : x;
    wanted &= tile.y + row < tiling.down.extent;
  } else {
    const uint z = wrapped(tile.z + plane, tiling.deep.period);
    const uint y = wrapped(tile.y + row, tiling.down.period);
    found.first += z * tiling.plane_pitch + y * tiling.row_pitch;
    wanted &= (z < tiling.deep.extent) & (y < tiling.down.extent);
  }
  found.width = wanted ? tiling.across.extent : 0;
  return found;
}

// Its start is 0, and its width is the number of outputs that it holds.
INLINE Row output_row(Tiling tiling, Tile tile, uint plane, uint row) {
  const long z = tile.z + plane, y = tile.y + row, x = tile.x + y * tiling.fold;
  const bool wanted =
      (row < tiling.down.step) & (y < tiling.down.extent) & (z < tiling.deep.extent);
  const Row found = {tile.grid + z * tiling.plane_pitch + y * tiling.row_pitch + x, 0,
                     wanted ? min(tiling.across.step, tiling.across.extent - x) : 0};
  return found;
}
