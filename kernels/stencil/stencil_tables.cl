// The stencil for any window, on the keys of cells.cl, after Urbach and Wilkinson (2008).
//
// The first table holds the keys of a box of the grid, with the halo that its windows reach. A
// later table holds the least keys of longer and longer runs. All have one layout, so an output is
// the least of the keys at a fixed list of distances from its own place in the first.
//
// A work-item takes STEPS vectors of LANES cells along a line. ACROSS neighbouring items interleave
// theirs, and a group has GROUP / ACROSS lines.

#if LANES == 1
#define keys_of key_of
#define results_of result_of
#endif
#define STRIDE (ACROSS * LANES)
#define EACH_STEP UNROLLED for (int step = 0; step < STEPS; ++step)

// A grid of the batch, a plane, a row and a column.
typedef struct {
  long n, z, y, x;
} Index;

typedef struct {
  Index corner, size;  // Of the outputs.
  Index padded;        // The size of a table.
  Index before;        // The halo before the corner.
  long batch, planes;
} Box;

// Where a work-item starts in a box of this size, and its line. They may lie beyond the box.
INLINE Index index_of(ulong item, Index size, long* line) {
  ulong rest = item / GROUP;
  Index at;
  at.x = (long)take_digit(&rest, (size.x - 1) / (STEPS * STRIDE) + 1) * (STEPS * STRIDE) +
         item % ACROSS * LANES;
  *line = rest = rest * (GROUP / ACROSS) + item % GROUP / ACROSS;
  at.y = take_digit(&rest, size.y);
  at.z = take_digit(&rest, size.z);
  at.n = rest;
  return at;
}

INLINE ulong line_start(Box box, long n, int z, int y, int rows, int columns) {
  return ((n * box.planes + z) * rows + y) * columns;
}

__kernel GROUP_OF(GROUP) void pad_keys(ulong first, ulong end, GRID_PARAMETERS, Box box, long lines,
                                       __global cell* restrict tables) {
  long line;
  const Index at = index_of(first + get_global_id(0), box.padded, &line);
  if (line >= lines) return;
  const int z = box.corner.z + at.z - box.before.z, y = box.corner.y + at.y - box.before.y;
  const int left = box.corner.x + at.x - box.before.x;
  const cell nodata = (cell)nodata_bits, beyond = key_beyond(EDGE, edge_bits, nodata);
  const bool is_outside = is_beyond(z, box.planes, EDGE) | is_beyond(y, rows, EDGE);
  __global const cell* row =
      grid + grid_offset +
      line_start(box, min(box.corner.n + at.n, box.batch - 1), located(z, box.planes, EDGE),
                 located(y, rows, EDGE), rows, columns);
  tables += line * box.padded.x + at.x;
#if LANES == 1
  cell values[STEPS];
  EACH_STEP values[step] = row[located(left + step * STRIDE, columns, EDGE)];
  EACH_STEP {
    const cell key = key_of(values[step], nodata);
    if (at.x + step * STRIDE < box.padded.x)
      tables[step * STRIDE] =
          is_outside | is_beyond(left + step * STRIDE, columns, EDGE) ? beyond : key;
  }
#else
  UNROLLED_BY(1) for (int n = 0; n < min(box.padded.x - at.x, (long)STEPS * LANES); n += LANES) {
    const int x = left + n;
    if (is_outside || (x >= 0 && x <= columns - LANES)) {
      STORE_LANES(is_outside ? (cells)beyond : keys_of(LOAD_LANES(row + x), nodata), tables + n);
      continue;
    }
    UNROLLED_BY(1) for (int i = 0; i < LANES; ++i) {
      const cell key = key_of(row[located(x + i, columns, EDGE)], nodata);
      tables[n + i] = is_beyond(x + i, columns, EDGE) ? beyond : key;
    }
  }
#endif
}

// `count` is a whole number of vectors.
__kernel GROUP_OF(GROUP) void join_keys(ulong first, ulong end, __global cell* tables, long to,
                                        Index from, long count) {
  const ulong item = first + get_global_id(0);
  const long start = item / ACROSS * (STEPS * STRIDE) + item % ACROSS * LANES;
  cells least[STEPS];
  EACH_STEP {
    __global const cell* keys = tables + min(start + step * STRIDE, count - LANES);
    least[step] = min(min(LOAD_LANES(keys + from.n), LOAD_LANES(keys + from.z)),
                      min(LOAD_LANES(keys + from.y), LOAD_LANES(keys + from.x)));
  }
  EACH_STEP {
    if (start + step * STRIDE < count)
      STORE_LANES(least[step], tables + to + start + step * STRIDE);
  }
}

__kernel GROUP_OF(GROUP) void look_up_keys(ulong first, ulong end, GRID_PARAMETERS, Box box,
                                           __global const cell* restrict tables,
                                           __global const long* restrict lookups, int count) {
  long line;
  const Index at = index_of(first + get_global_id(0), box.size, &line);
  if (at.n >= box.size.n) return;
  tables += ((at.n * box.padded.z + at.z) * box.padded.y + at.y) * box.padded.x + at.x;
  cells least[STEPS];
  EACH_STEP least[step] = MISSING;
  UNROLLED_BY(4) for (int n = 0; n < count; ++n) {
    __global const cell* keys = tables + lookups[n];
    EACH_STEP least[step] = min(least[step], LOAD_LANES(keys + step * STRIDE));
  }

  const ulong start = line_start(box, box.corner.n + at.n, box.corner.z + at.z, box.corner.y + at.y,
                                 rows, columns) +
                      box.corner.x + at.x;
  grid += grid_offset + start;
  out += out_offset + start;
  const cell nodata = (cell)nodata_bits;
  const int left = box.size.x - at.x;
  EACH_STEP {
    if (step * STRIDE + LANES > left) continue;
    const cells centre = LOAD_LANES(grid + step * STRIDE);
    STORE_LANES(results_of(least[step], centre, keys_of(centre, nodata), nodata),
                out + step * STRIDE);
  }
#if LANES > 1
  if (left >= STEPS * LANES) return;
  cell rest[STEPS * LANES];
  EACH_STEP STORE_LANES(least[step], rest + step * LANES);
  UNROLLED_BY(1)
  for (int n = left / LANES * LANES; n < left; ++n) out[n] = finished(rest[n], grid[n], nodata);
#endif
}
