// The stencil of stencil.cl for a CPU. A work-item writes RUN columns of ROWS rows, in vectors of
// LANES cells that may have any alignment. The grid's first and last columns go cell by cell.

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
  return centre_keys == MISSING ? (are_nan(centre) ? (cells)NAN_BITS : centre) : valid;
}

OUTLINE void write_cells(__global const cell* grid, __global cell* out, ulong rows, ulong columns,
                         ulong top, ulong x, cell nodata) {
  for (ulong y = top; y < min(top + ROWS, rows); ++y) {
    cell least = MISSING;
    for (int n = 0; n < 9; ++n) {
      // An index before the grid wraps to a huge one.
      const ulong v = y + n / 3 - 1, u = x + n % 3 - 1;
      if (n != 4 && v < rows && u < columns)
        least = min(least, key_of(grid[v * columns + u], nodata));
    }
    const cell centre = grid[y * columns + x];
    out[y * columns + x] = result_of(least, centre, key_of(centre, nodata), nodata);
  }
}

// `inside` says that the rows above and below the strip exist.
INLINE void write_vectors(__global const cell* grid, __global cell* out, ulong rows, ulong columns,
                          ulong top, bool inside, cell nodata) {
  cells above = MISSING, sides = MISSING, centre = 0, centre_keys = MISSING;
  UNROLLED for (int r = -1; r <= ROWS; ++r) {
    const ulong y = top + r;
    const bool exists = inside || y < rows;
    __global const cell* row = grid + (exists ? y : top) * columns;
    const cells values = LOAD_LANES(row);
    const cells keys = exists ? keys_of(values, nodata) : (cells)MISSING;
    const cells beside =
        exists ? min(keys_of(LOAD_LANES(row - 1), nodata), keys_of(LOAD_LANES(row + 1), nodata))
               : (cells)MISSING;
    if (r > 0 && (inside || y - 1 < rows)) {
      const cells least = min(min(above, sides), min(beside, keys));
      STORE_LANES(results_of(least, centre, centre_keys, nodata), out + (y - 1) * columns);
    }
    above = min(sides, centre_keys);
    sides = beside;
    centre = values;
    centre_keys = keys;
  }
}

__kernel GROUP_OF(GROUP) void stencil_runs(ulong first, ulong end,
                                           __global const cell* restrict grid, ulong grid_offset,
                                           __global cell* restrict out, ulong out_offset,
                                           ulong rows, ulong columns, ulong nodata_bits) {
  const ulong item = first + get_global_id(0);
  if (item >= end) return;
  const ulong across = (columns + RUN - 1) / RUN;
  const ulong top = item / across * ROWS;
  const ulong left = item % across * RUN, right = min(left + RUN, columns);
  const cell nodata = (cell)nodata_bits;
  grid += grid_offset;
  out += out_offset;

  // The first and last vectors overlap their neighbours, so that the others start at whole ones.
  ulong begin = max(left, 1UL), stop = min(right, columns - 1);
  if (begin + LANES > stop) begin = stop = left;
  for (ulong whole = left; whole < stop; whole += LANES) {
    const ulong x = clamp(whole, begin, stop - LANES);
    if (top > 0 && top + ROWS < rows) {
      write_vectors(grid + x, out + x, rows, columns, top, true, nodata);
    } else {
      write_vectors(grid + x, out + x, rows, columns, top, false, nodata);
    }
  }
  for (ulong x = left; x < begin; ++x) write_cells(grid, out, rows, columns, top, x, nodata);
  for (ulong x = stop; x < right; ++x) write_cells(grid, out, rows, columns, top, x, nodata);
}
