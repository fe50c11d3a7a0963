// The stencil of stencil.cl for a CPU. A work-item writes RUN columns of ROWS rows, in vectors of
// LANES cells that may have any alignment. Making keys is most of the arithmetic, so it makes each
// once, into a ring of four lines: while it writes one row, it reads the one two below.

#define PITCH (RUN + 2 * LANES)

// These are the maps of cells.cl, for vectors, whose comparisons give -1.
INLINE cells sortable_lanes(cells x) {
  if (FLOATING) return x ^ ((x >> (cell)(CELL_BITS - 1)) & MISSING);
  return UNSIGNED ? x ^ (cell)~MISSING : x;
}
INLINE cells directed_lanes(cells x) { return MAXIMUM ? ~x : x; }
INLINE cells are_nan(cells x) { return FLOATING ? (x & MISSING) > INFINITY_BITS : (cells)0; }

INLINE cells keys_of(cells x, cell nodata) {
  const cells keys = directed_lanes(sortable_lanes(x));
  const cell significant = !FLOATING || (nodata & MISSING) ? -1 : MISSING;
  const cells missing =
      are_nan(x) | (HAS_NODATA ? ((x ^ nodata) & significant) == (cell)0 : (cells)0);
  const cells room = !FLOATING && HAS_NODATA ? keys > directed(sortable(nodata)) : (cells)0;
  return missing ? (cells)MISSING : keys + room;
}

INLINE cells results_of(cells least, cells centre, cells centre_keys, cell nodata) {
  if (!FLOATING && !HAS_NODATA) return sortable_lanes(directed_lanes(least));
  const cells room = FLOATING ? (cells)0 : least >= directed(sortable(nodata));
  const cells found = sortable_lanes(directed_lanes(least - room));
  const cells valid = least == MISSING ? (cells)(HAS_NODATA ? nodata : NAN_BITS) : found;
  // With one kind of missing cell, the centre need not be read again.
  const cells kept = !HAS_NODATA       ? (cells)NAN_BITS
                     : !FLOATING       ? (cells)nodata
                     : are_nan(centre) ? (cells)NAN_BITS
                                       : centre;
  return centre_keys == MISSING ? kept : valid;
}

INLINE void write_vector(__global const cell* row, __global cell* out, __local const cell* above,
                         __local const cell* own, __local const cell* below, cell nodata) {
  cells least = min(LOAD_LANES(own - 1), LOAD_LANES(own + 1));
  UNROLLED for (int i = -1; i <= 1; ++i) least =
      min(least, min(LOAD_LANES(above + i), LOAD_LANES(below + i)));
  STORE_LANES(results_of(least, LOAD_LANES(row), LOAD_LANES(own), nodata), out);
}

INLINE cell least_of_three(__local const cell* keys) {
  return min(keys[0], min(keys[-1], keys[1]));
}

__kernel GROUP_OF(GROUP) void stencil_runs(ulong first, ulong end,
                                           __global const cell* restrict grid, ulong grid_offset,
                                           __global cell* restrict out, ulong out_offset, long rows,
                                           long columns, ulong nodata_bits) {
  __local cells ring[4 * PITCH / LANES];
  const ulong item = first + get_global_id(0), across = (columns + RUN - 1) / RUN;
  const long top = item / across * ROWS, bottom = min(top + ROWS, rows), left = item % across * RUN;
  const int width = min(columns - left, (long)RUN), whole = width / LANES * LANES;
  const cell nodata = (cell)nodata_bits;
  __local cell* lines = (__local cell*)ring + LANES;

  for (long y = top - 3; y < bottom; ++y) {
    __local const cell *above = lines + ((y - 1) & 3) * PITCH, *own = lines + (y & 3) * PITCH;
    __local const cell* below = lines + ((y + 1) & 3) * PITCH;
    __local cell* next = lines + ((y + 2) & 3) * PITCH;
    __global const cell* row = grid + grid_offset + y * columns + left;
    __global const cell* ahead = row + 2 * columns;
    __global cell* to = out + out_offset + y * columns + left;
    const bool reads = y + 2 >= 0 && y + 2 < rows && y + 2 <= bottom, writes = y >= top;

    UNROLLED_BY(1) for (int x = 0; x < whole; x += LANES) {
      STORE_LANES(reads ? keys_of(LOAD_LANES(ahead + x), nodata) : (cells)MISSING, next + x);
      if (writes) write_vector(row + x, to + x, above + x, own + x, below + x, nodata);
    }
    next[-1] = reads && left > 0 ? key_of(ahead[-1], nodata) : MISSING;
    UNROLLED_BY(1) for (int x = whole; x <= width; ++x) {
      next[x] = reads && left + x < columns ? key_of(ahead[x], nodata) : MISSING;
      if (!writes || x == width) continue;
      const cell ends = min(least_of_three(above + x), least_of_three(below + x));
      to[x] = result_of(min(ends, min(own[x - 1], own[x + 1])), row[x], own[x], nodata);
    }
  }
}
