// The rows of a grid as the values of one transform of fft.cl. PACKING says how: two real rows are
// its real and imaginary parts, or one row is complex, or a real row's even and odd cells are.

#define ROW_PAIRS 0
#define COMPLEX_ROWS 1
#define HALVES 2
#define ROWS_PER_TRANSFORM (PACKING == ROW_PAIRS ? 2 : 1)

// Whether a row in halves is all of its transform, and can move two cells at a time.
INLINE bool is_plain(Row row) {
  return PACKING == HALVES && row.start == 0 && row.width == 2 * LENGTH && row.first % 2 == 0;
}

// Only pairs have a row `b`.
INLINE void load_rows(real2* v, __global const real* restrict grid, Row a, Row b, Edge edge,
                      Member me) {
  if (is_plain(a)) {
    FOR_BUTTERFLIES(FIRST)
      FOR_VALUES(FIRST)
        v[SLOT(FIRST)] = ((__global const real2*)(grid + a.first) + j)[r * SPAN(FIRST)];
    return;
  }
  FOR_BUTTERFLIES(FIRST)
    FOR_VALUES(FIRST) {
      const uint n = j + r * SPAN(FIRST);
      v[SLOT(FIRST)] =
          PACKING == ROW_PAIRS ? (real2)(cell_at(grid, a, n, edge), cell_at(grid, b, n, edge))
          : PACKING == COMPLEX_ROWS
              ? complex_cell_at(grid, a, n, edge)
              : (real2)(cell_at(grid, a, 2 * n, edge), cell_at(grid, a, 2 * n + 1, edge));
    }
}

INLINE void store_rows(const real2* v, __global real* restrict out, Row a, Row b, real gain,
                       Member me) {
  if (is_plain(a)) {
    FOR_BUTTERFLIES(FIRST)
      FOR_VALUES(FIRST)
        ((__global real2*)(out + a.first) + j)[r * SPAN(FIRST)] = finished(v[SLOT(FIRST)], gain);
    return;
  }
  FOR_BUTTERFLIES(FIRST)
    FOR_VALUES(FIRST) {
      const uint step = r * SPAN(FIRST), n = j + step;
      const real2 cells = finished(v[SLOT(FIRST)], gain);
      if (PACKING == ROW_PAIRS) {
        if (n < a.width) (out + a.first + j)[step] = cells.x;
        if (n < b.width) (out + b.first + j)[step] = cells.y;
      } else if (PACKING == COMPLEX_ROWS) {
        if (n < a.width) ((__global real2*)out + a.first + j)[step] = cells;
      } else {
        if (2 * n < a.width) (out + a.first + 2 * j)[2 * step] = cells.x;
        if (2 * n + 1 < a.width) (out + a.first + 2 * j)[2 * step + 1] = cells.y;
      }
    }
}
