// The stencil for a rectangle, on the keys of cells.cl. A pass that is not the last writes keys,
// and a pass that is not the first reads them.

#if defined(ENLARGE)
// Joins the rectangles at three places down and three across: the cell's own, and those `places`
// (up, down, left, right) away. One work-item takes ROWS cells of one column.
__kernel GROUP_OF(GROUP) void enlarge(ulong first, ulong end, GRID_PARAMETERS, int is_last,
                                      __global const cell* restrict keys, ulong keys_offset,
                                      int4 places) {
  ulong rest = first + get_global_id(0);
  if (rest >= end) return;
  const int x = take_digit(&rest, columns);
  const Strip strip = strip_of(BATCHED, rest, ROWS, rows, columns);
  grid_offset += strip.grid;
  keys_offset += strip.grid;
  out_offset += strip.grid;
  const uint left = located(x - places.z, columns, EDGE),
             right = located(x + places.w, columns, EDGE);

  cell least[ROWS], centre[ROWS];
  UNROLLED for (int r = 0; r < ROWS; ++r) {
    const int y = min(strip.y + r, rows - 1);
    least[r] = MISSING;
    centre[r] = is_last ? grid[grid_offset + row_start(y, columns) + x] : 0;
    UNROLLED for (int n = 0; n < 3; ++n) {
      const int v = n == 0 ? y : located(n == 1 ? y - places.x : y + places.y, rows, EDGE);
      __global const cell* row = keys + keys_offset + row_start(v, columns);
      least[r] = min(min(least[r], row[(uint)x]), min(row[left], row[right]));
    }
  }
  UNROLLED for (int r = 0; r < ROWS; ++r) {
    const int y = strip.y + r;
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

__kernel GROUP_OF(GROUP) void rectangle(ulong first_strip, GRID_PARAMETERS, int is_last) {
  __local cell tile[ROWS * PITCH];
  const int item = get_local_id(0);
  const Strip strip = strip_of(BATCHED, first_strip + get_group_id(1), ROWS, rows, columns);
  const int x = get_group_id(0) * SPAN + item, y = strip.y;
  const cell nodata = (cell)nodata_bits;
  const cell beyond = key_beyond(EDGE, edge_bits, nodata);
  grid += grid_offset + strip.grid;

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
  out += out_offset + strip.grid + x;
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
