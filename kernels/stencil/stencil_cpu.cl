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
