// Two real rows as the real and imaginary parts of one transform of fft.cl.

INLINE void load_rows(real2* v, __global const real* restrict grid, Row a, Row b, uint period,
                      Member me) {
  __global const real* cells_a = grid + a.first;
  __global const real* cells_b = grid + b.first;
  FOR_BUTTERFLIES(FIRST)
    FOR_VALUES(FIRST) {
      const uint x_a = wrapped(a.start + j + r * SPAN(FIRST), period);
      const uint x_b = wrapped(b.start + j + r * SPAN(FIRST), period);
      v[SLOT(FIRST)] = (real2)(x_a < a.width ? cells_a[x_a] : 0, x_b < b.width ? cells_b[x_b] : 0);
    }
}

// `v` comes from the inverse transform, and so has its parts swapped.
INLINE void store_rows(const real2* v, __global real* restrict out, Row a, Row b, real gain,
                       Member me) {
  FOR_BUTTERFLIES(FIRST)
    FOR_VALUES(FIRST) {
      const uint x = j + r * SPAN(FIRST);
      if (x < a.width) (out + a.first + j)[r * SPAN(FIRST)] = canonical(v[SLOT(FIRST)].y * gain);
      if (x < b.width) (out + b.first + j)[r * SPAN(FIRST)] = canonical(v[SLOT(FIRST)].x * gain);
    }
}
