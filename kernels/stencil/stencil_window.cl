// The stencil for any footprint, rectangle and edge rule, on the keys of cells.cl. A pass that is
// not the last writes keys, and a pass that is not the first reads them.

#if defined(FOOTPRINT)
// One work-item takes the least of `count` cells at the given (down, across) offsets.
__kernel GROUP_OF(GROUP) void footprint(ulong first, ulong end, GRID_PARAMETERS, int edge,
                                        __global const int2* restrict offsets, uint count) {
  const ulong i = first + get_global_id(0);
  if (i >= end) return;
  const int y = end >> 32 ? i / columns : (uint)i / (uint)columns;
  const int x = i - row_start(y, columns);
  const cell nodata = (cell)nodata_bits;
  const cell beyond = key_beyond(edge, edge_bits, nodata);
  grid += grid_offset;

  cell least = MISSING;
  UNROLLED_BY(4) for (uint n = 0; n < count; ++n) {
    const int v = y + offsets[n].x, u = x + offsets[n].y;
    const cell value = grid[row_start(located(v, rows, edge), columns) + located(u, columns, edge)];
    const cell key =
        is_beyond(v, rows, edge) || is_beyond(u, columns, edge) ? beyond : key_of(value, nodata);
    least = min(least, key);
  }
  out[out_offset + i] = finished(least, grid[i], nodata);
}
#elif defined(ENLARGE)
// Joins the rectangles at three places down and three across: the cell's own, and those `places`
// (up, down, left, right) away. One work-item takes ROWS cells of one column.
__kernel GROUP_OF(GROUP) void enlarge(ulong first, ulong end, GRID_PARAMETERS,
                                      __global const cell* restrict keys, ulong keys_offset,
                                      int4 places) {
  const ulong i = first + get_global_id(0);
  if (i >= end) return;
  const int strip = end >> 32 ? i / columns : (uint)i / (uint)columns;
  const int x = i - row_start(strip, columns);
  const uint left = located(x - places.z, columns, EDGE),
             right = located(x + places.w, columns, EDGE);

  cell least[ROWS], centre[ROWS];
  UNROLLED for (int r = 0; r < ROWS; ++r) {
    const int y = min(strip * ROWS + r, rows - 1);
    least[r] = MISSING;
    centre[r] = is_last ? grid[grid_offset + row_start(y, columns) + x] : 0;
    UNROLLED for (int n = 0; n < 3; ++n) {
      const int v = n == 0 ? y : located(n == 1 ? y - places.x : y + places.y, rows, EDGE);
      __global const cell* row = keys + keys_offset + row_start(v, columns);
      least[r] = min(min(least[r], row[(uint)x]), min(row[left], row[right]));
    }
  }
  UNROLLED for (int r = 0; r < ROWS; ++r) {
    const int y = strip * ROWS + r;
    const cell last = finished(least[r], centre[r], (cell)nodata_bits);
    if (y < rows) out[out_offset + row_start(y, columns) + x] = is_last ? last : least[r];
  }
}
#else
// A rectangle of HEIGHT x WIDTH cells that starts ABOVE rows up and LEFT columns to the left.
//
// A group takes ROWS rows of SPAN outputs. Each item first slides the window down one column, in
// registers. The items then turn the tile through local memory, and each slides it along RUN
// outputs of one row. Dimension 0 of a launch covers the columns, and dimension 1 the rows.

#define SPAN (GROUP - (WIDTH - 1))
#define RUN ((SPAN + GROUP / ROWS - 1) / (GROUP / ROWS))
#define PITCH (GROUP + 1)

#ifdef MIN_BY_COMPARISON  // A quirk; see profile.hpp.
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#else
#define LESSER min
#endif

// Widens windows of `have` cells, at most doubling them and at most to `size`.
INLINE void widen(cell* v, int outputs, int size, int have) {
  const int gain = size - have < have ? size - have : have;
  const int count = gain > 0 ? outputs + size - have - gain : 0;
  UNROLLED for (int i = 0; i < count; ++i) v[i] = LESSER(v[i], v[i + gain]);
}

// Leaves the least of v[i .. i + size) in v[i], for a size up to 32. As a loop, this would not
// unroll on NVIDIA, and `v` would leave the registers.
INLINE void slide(cell* v, int outputs, int size) {
  widen(v, outputs, size, 1);
  widen(v, outputs, size, 2);
  widen(v, outputs, size, 4);
  widen(v, outputs, size, 8);
  widen(v, outputs, size, 16);
}

__kernel GROUP_OF(GROUP) void rectangle(int first_row, GRID_PARAMETERS) {
  __local cell tile[ROWS * PITCH];
  const int item = get_local_id(0);
  const int x = get_group_id(0) * SPAN + item, y = first_row + get_group_id(1) * ROWS;
  const cell nodata = (cell)nodata_bits;
  const cell beyond = key_beyond(EDGE, edge_bits, nodata);
  grid += grid_offset;

  cell column[ROWS + HEIGHT - 1];
  __global const cell* from = grid + located(x - LEFT, columns, EDGE);
  UNROLLED for (int r = 0; r < ROWS + HEIGHT - 1; ++r) {
    column[r] = from[row_start(located(y + r - ABOVE, rows, EDGE), columns)];
  }
  UNROLLED for (int r = 0; r < ROWS + HEIGHT - 1; ++r) {
    column[r] = is_beyond(y + r - ABOVE, rows, EDGE) ? beyond : key_of(column[r], nodata);
  }
  slide(column, ROWS, HEIGHT);
  UNROLLED for (int r = 0; r < ROWS; ++r) {
    tile[r * PITCH + item] = is_beyond(x - LEFT, columns, EDGE) ? beyond : column[r];
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const int start = item / ROWS * RUN;
  __local cell* row = tile + item % ROWS * PITCH;
  cell run[RUN + WIDTH - 1];
  UNROLLED for (int c = 0; c < RUN + WIDTH - 1; ++c) run[c] = row[min(start + c, GROUP - 1)];
  slide(run, RUN, WIDTH);
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLLED for (int c = 0; c < RUN; ++c) {
    if (start + c < SPAN) row[start + c] = run[c];
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  if (item >= SPAN || x >= columns) return;
  grid += x;
  out += out_offset + x;
  UNROLLED for (int r = 0; r < ROWS; ++r) column[r] =
      grid[row_start(min(y + r, rows - 1), columns)];
  UNROLLED for (int r = 0; r < ROWS; ++r) {
    const cell least = tile[r * PITCH + item];
    const cell last = finished(least, column[r], nodata);
    column[r] = is_last ? last : least;
  }
  UNROLLED for (int r = 0; r < ROWS; ++r) {
    if (y + r < rows) out[row_start(y + r, columns)] = column[r];
  }
}
#endif
