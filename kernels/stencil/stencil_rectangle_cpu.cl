// The kernels of stencil_rectangle.cl for a CPU. A work-item writes RUN columns, and gathers their
// least keys in lines of local memory, by vectors of LANES cells that may have any alignment.

typedef struct {
  __global const cell* cells;
  int rows, columns, edge;
  bool holds_keys;
  cell nodata, beyond;
} Source;

OUTLINE void keys_at_edge(cell* keys, Source from, int y, int x) {
  __global const cell* row = from.cells + row_start(located(y, from.rows, from.edge), from.columns);
  for (int i = 0; i < LANES; ++i) {
    const cell value = row[located(x + i, from.columns, from.edge)];
    const cell key = from.holds_keys ? value : key_of(value, from.nodata);
    keys[i] = is_beyond(x + i, from.columns, from.edge) ? from.beyond : key;
  }
}

// Takes the keys from row y and column x on into `line`, or only lowers it to them. Both may lie
// beyond the grid. Like every loop here, it rounds `count` up to whole vectors.
INLINE void take_keys(__local cell* line, int count, Source from, int y, int x, bool lowers) {
  const bool row_is_beyond = is_beyond(y, from.rows, from.edge);
  __global const cell* row = from.cells + row_start(located(y, from.rows, from.edge), from.columns);
  for (long n = 0; n < count; n += LANES) {
    if (!row_is_beyond && x + n >= 0) {
      const long end = min((long)count, from.columns - (LANES - 1L) - x);
      UNROLLED_BY(2) for (; n < end; n += LANES) {
        const cells values = LOAD_LANES(row + x + n);
        const cells keys = from.holds_keys ? values : keys_of(values, from.nodata);
        STORE_LANES(lowers ? min(keys, LOAD_LANES(line + n)) : keys, line + n);
      }
      if (n >= count) return;
    }
    cell some[LANES];
    if (!row_is_beyond) keys_at_edge(some, from, y, x + n);
    const cells keys = row_is_beyond ? (cells)from.beyond : LOAD_LANES(some);
    STORE_LANES(lowers ? min(keys, LOAD_LANES(line + n)) : keys, line + n);
  }
}

INLINE void write_line(__global cell* to, __local const cell* line, __global const cell* centres,
                       int count, cell nodata, bool is_last) {
  long n = 0;
  UNROLLED_BY(1) for (; n + LANES <= count; n += LANES) {
    cells least = LOAD_LANES(line + n);
    if (is_last) {
      const cells centre = LOAD_LANES(centres + n);
      least = results_of(least, centre, keys_of(centre, nodata), nodata);
    }
    STORE_LANES(least, to + n);
  }
  UNROLLED_BY(1) for (; n < count; ++n) {
    to[n] = is_last ? finished(line[n], centres[n], nodata) : line[n];
  }
}

#if defined(ENLARGE)
// A work-item takes one run of one row.
__kernel GROUP_OF(1) void enlarge(ulong first, ulong end, GRID_PARAMETERS, int is_last,
                                  __global const cell* restrict keys, ulong keys_offset,
                                  int4 places) {
  __local cell line[RUN];
  ulong rest = first + get_global_id(0);
  const int x = take_digit(&rest, (columns - 1) / RUN + 1) * RUN, count = min(RUN, columns - x);
  const Strip strip = strip_of(BATCHED, rest, 1, rows, columns);
  const Source from = {keys + keys_offset + strip.grid, rows, columns, EDGE, true, 0, MISSING};
  const ulong start = strip.grid + row_start(strip.y, columns) + x;
  const int down[3] = {0, -places.x, places.y}, across[3] = {0, -places.z, places.w};
  for (int n = 0; n < count; n += LANES) STORE_LANES((cells)MISSING, line + n);
  UNROLLED_BY(1) for (int n = 0; n < 9; ++n) {
    const int v = down[n / 3], u = across[n % 3];
    if ((v == 0 && n >= 3) || (u == 0 && n % 3 > 0)) continue;
    take_keys(line, count, from, strip.y + v, x + u, true);
  }
  write_line(out + out_offset + start, line, grid + grid_offset + start, count, (cell)nodata_bits,
             is_last);
}
#else
// A work-item takes ROWS rows. Down the columns it follows van Herk (1992): rows come in blocks of
// HEIGHT, and a window is the end of one block and the start of the next. Along a row, windows
// double in width.

// The last vector of a doubling reads up to one vector past the widest window.
#define PITCH (RUN + (WIDTH - 1 + LANES - 1) / LANES * LANES + LANES)

// `to` may be `a`, with `b` further on in the same line.
INLINE void least_of(__local cell* to, __local const cell* a, __local const cell* b, int count) {
  UNROLLED_BY(2) for (long n = 0; n < count; n += LANES) {
    STORE_LANES(min(LOAD_LANES(a + n), LOAD_LANES(b + n)), to + n);
  }
}

__kernel GROUP_OF(1) void rectangle(ulong first_strip, GRID_PARAMETERS, int is_last) {
  // Rows of `block` hold the new block's keys so far, and then the least of each end of the old
  // one.
  __local cell block[HEIGHT * PITCH], start[PITCH], line[PITCH];
  const Strip strip = strip_of(BATCHED, first_strip + get_group_id(1), ROWS, rows, columns);
  const int x = get_group_id(0) * RUN, top = strip.y;
  grid_offset += strip.grid;
  out_offset += strip.grid;
  const int count = min(RUN, columns - x), wide = count + WIDTH - 1 + LANES - 1;
  const cell nodata = (cell)nodata_bits;
  const Source from = {
      grid + grid_offset, rows, columns, EDGE, false, nodata, key_beyond(EDGE, edge_bits, nodata)};

  // Row y's window ends at the block's row `place`.
  for (int y = top - (HEIGHT - 1), place = 0; y < top + min(ROWS, rows - top); ++y) {
    __local cell* own = block + place * PITCH;
    take_keys(own, wide, from, y + (HEIGHT - 1 - ABOVE), x - LEFT, false);
    least_of(start, place == 0 ? own : start, own, wide);
    place = place + 1 < HEIGHT ? place + 1 : 0;
    for (int r = HEIGHT - 2; place == 0 && r > 0; --r) {
      least_of(block + r * PITCH, block + r * PITCH, block + (r + 1) * PITCH, wide);
    }
    if (y < top) continue;

    least_of(line, start, place == 0 ? start : own + PITCH, wide);
    UNROLLED_BY(1) for (int have = 1; have < WIDTH; have *= 2) {
      const int gain = min(have, WIDTH - have);
      least_of(line, line, line + gain, count + WIDTH - have - gain);
    }
    const ulong at = row_start(y, columns) + x;
    write_line(out + out_offset + at, line, from.cells + at, count, nodata, is_last);
  }
}
#endif
