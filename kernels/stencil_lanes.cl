// The stencil of stencil.cl for a CPU. A work-item writes RUN columns of ROWS rows, in vectors of
// LANES cells that may have any alignment. It makes each key once, keeps two rows of them, and gets
// a cell's left and right neighbours by shifting vectors in registers.

// A line of keys has one vector before the run, and two after its last whole one.
#define PITCH (RUN / LANES + 3)

#if LANES == 2
#define FROM_LEFT(before, v) (cells)(before.s1, v.s0)
#define FROM_RIGHT(v, after) (cells)(v.s1, after.s0)
#elif LANES == 4
#define FROM_LEFT(before, v) (cells)(before.s3, v.s012)
#define FROM_RIGHT(v, after) (cells)(v.s123, after.s0)
#elif LANES == 8
#define FROM_LEFT(before, v) (cells)(before.s7, v.s012, v.s3456)
#define FROM_RIGHT(v, after) (cells)(v.s1234, v.s567, after.s0)
#else
#define FROM_LEFT(before, v) (cells)(before.sf, v.s012, v.s3456, v.s789abcde)
#define FROM_RIGHT(v, after) (cells)(v.s12345678, v.s9abc, v.sdef, after.s0)
#endif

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

// Three columns of vectors slide along a row. `ends` is the least of the keys above and below, and
// `all` takes the row's own too.
typedef struct {
  cells all_before, all, ends, own;
} Window;

// Takes in the next column, whose keys below replace those above. Gives the least neighbours of the
// column before it.
INLINE cells slide(Window* window, __local cells* above, cells own, cells below) {
  const cells ends = min(*above, below), all = min(ends, own);
  *above = below;
  const cells least = min(
      window->ends, min(FROM_LEFT(window->all_before, window->all), FROM_RIGHT(window->all, all)));
  const Window next = {window->all, all, ends, own};
  *window = next;
  return least;
}

// A column before the grid wraps to a huge one.
OUTLINE void keys_near_edge(cell* keys, __global const cell* row, ulong x, ulong columns,
                            cell nodata) {
  for (int i = 0; i < LANES; ++i) keys[i] = x + i < columns ? key_of(row[x + i], nodata) : MISSING;
}

__kernel GROUP_OF(GROUP) void stencil_runs(ulong first, ulong end,
                                           __global const cell* restrict grid, ulong grid_offset,
                                           __global cell* restrict out, ulong out_offset, long rows,
                                           long columns, ulong nodata_bits) {
  __local cells lines[2 * PITCH];
  const ulong item = first + get_global_id(0), across = (columns + RUN - 1) / RUN;
  const long top = item / across * ROWS, bottom = min(top + ROWS, rows), left = item % across * RUN;
  const long right = min(left + RUN, columns), whole = (right - left) / LANES;
  const cell nodata = (cell)nodata_bits;
  for (int n = 0; n < whole + 3; ++n) lines[n] = lines[PITCH + n] = MISSING;

  for (long y = top - 2; y < bottom; ++y) {
    __local cells* above = lines + 1 + (y & 1) * PITCH;
    __local const cells* own = lines + 1 + (~y & 1) * PITCH;
    __global const cell* row = grid + grid_offset + y * columns;
    __global cell* to = out + out_offset + y * columns;
    const bool reads = y + 1 >= 0 && y + 1 < rows, writes = y >= top;
    Window window = {MISSING, MISSING, MISSING, MISSING};

    // Step n reads vector n of the row below, and writes vector n - 1 of this one.
    for (long n = -1; n <= whole + 1; ++n) {
      UNROLLED_BY(1) for (; reads && n > 0 && n < whole; ++n) {
        const long x = left + (n - 1) * LANES;
        const cells centre_keys = window.own;
        const cells least = slide(&window, above + n, own[n],
                                  keys_of(LOAD_LANES(row + columns + x + LANES), nodata));
        if (writes)
          STORE_LANES(results_of(least, LOAD_LANES(row + x), centre_keys, nodata), to + x);
      }
      const long x = left + (n - 1) * LANES;
      cell below[LANES], least[LANES];
      keys_near_edge(below, row + columns, x + LANES, reads ? columns : 0, nodata);
      STORE_LANES(slide(&window, above + n, own[n], LOAD_LANES(below)), least);
      for (int i = 0; writes && n > 0 && i < LANES && x + i < right; ++i) {
        to[x + i] = result_of(least[i], row[x + i], key_of(row[x + i], nodata), nodata);
      }
    }
  }
}
