// The stencil for a small window that is known when it is compiled, on the keys of cells.cl.
//
// The window is DEPTH x HEIGHT x WIDTH, with its centre at [FRONT][ABOVE][LEFT]. MASKS has a number
// for each of its rows, whose bits are the cells that count. A work-item keeps ROWS rows of LANES
// outputs in registers, and moves them through `run` planes, reading each plane once. ALIGNED says
// that its cells of a row are a whole, aligned vector.

#define TALL (ROWS + HEIGHT - 1)
#define WIDE (LANES + WIDTH - 1)
#define EACH_OUTPUT UNROLLED for (int r = 0; r < ROWS; ++r) UNROLLED for (int c = 0; c < LANES; ++c)

INLINE cell lesser(cell a, cell b) { return a < b ? a : b; }

// From the middle outwards, so that the compiler finds what rows of different widths have in
// common.
INLINE cell least_under(const cell* keys, uint mask) {
  cell least = MISSING;
  UNROLLED for (int n = 0; n < WIDTH; ++n) {
    const int u = WIDTH / 2 + (n % 2 == 0 ? n / 2 : -(n + 1) / 2);
    if (mask >> u & 1) least = lesser(least, keys[u]);
  }
  return least;
}

INLINE void load_run(cell* run, __global const cell* row, int x, const int* places) {
  if (ALIGNED) STORE_LANES(*(__global const cells*)(row + x), run);
  UNROLLED for (int c = 0; c < LANES && !ALIGNED; ++c) run[c] = row[places[c]];
}

__kernel GROUP_OF(GROUP) void small_window(ulong first, ulong end, GRID_PARAMETERS, int planes,
                                           int run) {
  const uint masks[DEPTH * HEIGHT] = {MASKS};
  ulong rest = first + get_global_id(0);
  if (rest >= end) return;
  const int x = take_digit(&rest, (columns - 1) / LANES + 1) * LANES;
  const int y = take_digit(&rest, (rows - 1) / ROWS + 1) * ROWS;
  const int front = DEPTH > 1 ? take_digit(&rest, (planes - 1) / run + 1) * run : 0;
  const ulong plane_cells = row_start(rows, columns);
  grid += grid_offset + rest * planes * plane_cells;
  out += out_offset + rest * planes * plane_cells;
  const cell nodata = (cell)nodata_bits, beyond = key_beyond(EDGE, edge_bits, nodata);
  int places[WIDE];
  UNROLLED for (int c = 0; c < WIDE; ++c) places[c] = located(x + c - LEFT, columns, EDGE);

  // least[d] is for the output plane whose window has met d + 1 planes.
  cell least[DEPTH][ROWS][LANES];
  UNROLLED for (int d = 0; d < DEPTH; ++d) EACH_OUTPUT least[d][r][c] = MISSING;
  const int back = DEPTH > 1 ? min(front + run, planes) : 1;
  UNROLLED_BY(1) for (int z = front - (DEPTH - 1); z < back; ++z) {
    const int newest = z + (DEPTH - 1 - FRONT);
    __global const cell* plane =
        grid + (DEPTH > 1 ? located(newest, planes, EDGE) * plane_cells : 0);
    cell value[TALL][WIDE], key[TALL][WIDE];
    UNROLLED for (int r = 0; r < TALL; ++r) {
      __global const cell* row = plane + row_start(located(y + r - ABOVE, rows, EDGE), columns);
      load_run(value[r] + LEFT, row, x, places + LEFT);
      UNROLLED for (int c = 0; c < WIDE; ++c) {
        if (c < LEFT || c >= LEFT + LANES) value[r][c] = row[places[c]];
      }
    }
    UNROLLED for (int r = 0; r < TALL; ++r) {
      const bool is_outside =
          (DEPTH > 1 && is_beyond(newest, planes, EDGE)) | is_beyond(y + r - ABOVE, rows, EDGE);
      UNROLLED for (int c = 0; c < WIDE; ++c) {
        const bool is_own = c >= LEFT && c < LEFT + (ALIGNED ? LANES : 1);
        const cell own_key = key_of(value[r][c], nodata);
        key[r][c] =
            is_outside | (!is_own && is_beyond(x + c - LEFT, columns, EDGE)) ? beyond : own_key;
      }
    }
    UNROLLED for (int d = DEPTH - 1; d >= 0; --d) EACH_OUTPUT {
      cell own = MISSING;
      UNROLLED for (int v = 0; v < HEIGHT; ++v) own =
          lesser(own, least_under(key[r + v] + c, masks[d * HEIGHT + v]));
      least[d][r][c] = d > 0 ? lesser(least[d - 1][r][c], own) : own;
    }
    if (z < front) continue;

    cell centre[ROWS][LANES];
    UNROLLED for (int r = 0; r < ROWS && DEPTH > 1; ++r) {
      load_run(centre[r], grid + z * plane_cells + row_start(min(y + r, rows - 1), columns), x,
               places + LEFT);
    }
    EACH_OUTPUT {
      centre[r][c] = finished(least[DEPTH - 1][r][c],
                              DEPTH > 1 ? centre[r][c] : value[r + ABOVE][c + LEFT], nodata);
    }
    UNROLLED for (int r = 0; r < ROWS; ++r) {
      __global cell* to = out + z * plane_cells + row_start(y + r, columns) + x;
      if (ALIGNED && y + r < rows) *(__global cells*)to = LOAD_LANES(centre[r]);
      UNROLLED for (int c = 0; c < LANES && !ALIGNED; ++c) {
        if (y + r < rows && x + c < columns) to[c] = centre[r][c];
      }
    }
  }
}
