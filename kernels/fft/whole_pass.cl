// The layout and the arithmetic of a pass of convolve_whole.cl, whatever its schedule.

#define RADIX(n) ((n) == 0 ? RADIX_0 : (n) == 1 ? RADIX_1 : (n) == 2 ? RADIX_2 : RADIX_3)
#define SPAN(n) (((n) < 1 ? RADIX_1 : 1) * ((n) < 2 ? RADIX_2 : 1) * ((n) < 3 ? RADIX_3 : 1))
#define LENGTH (RADIX_0 * SPAN(0))
#define HELD ((LENGTH * LINES / LANES + 15) / 16 * 16)

#if GROUP == 1
#define WAIT_FOR_GROUP()
#else
#define WAIT_FOR_GROUP() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

// The twiddle of power r, for the value at `index` in its span, is
// roots[first + index / stride * step * r]. `stride` is that of the stage's axis.
typedef struct {
  uint first, stride, step;
} Twiddles;

// The padded grid has `planes` planes of `rows` rows of `width` values.
typedef struct {
  uint planes, rows, width;
  uint pitch;  // Between the values of a line.
  Twiddles of[4];
} Pass;

typedef struct {
  __global real2* data;
  __global const real2* roots;
  __local Complex* held;
  uint first;                  // The group's first value or, in the innermost pass, line.
  uint count;                  // Its lines.
  uint column;                 // Its first line's place in the pitch.
  __global const uint* lines;  // The first values of the innermost pass's lines.
  __global real* grid;         // The outermost pass's input or output.
  Tiling tiling;
  real gain;
} Patch;

INLINE uint3 coordinates(Pass pass, uint index) {
  const uint row = index / pass.width, z = row / pass.rows;
  return (uint3)(index - row * pass.width, row - z * pass.rows, z);
}

INLINE real2 padded(Patch patch, uint3 at) {
  const Row row = input_row(patch.tiling, locate(patch.tiling, 0), at.z, at.y, true);
  const Edge edge = patch.tiling.across.edge;
  if (COMPLEX) return complex_cell_at(patch.grid, row, at.x, edge);
  return (real2)(cell_at(patch.grid, row, 2 * at.x, edge),
                 cell_at(patch.grid, row, 2 * at.x + 1, edge));
}

INLINE void crop(Patch patch, uint3 at, real2 value) {
  const Row row = output_row(patch.tiling, locate(patch.tiling, 0), at.z, at.y);
  const real2 cells = finished(value, patch.gain);
  __global real* to = patch.grid + row.first + 2 * at.x;
  if (COMPLEX) {
    if (at.x < row.width) ((__global real2*)patch.grid)[row.first + at.x] = cells;
  } else if (2 * at.x + 1 < row.width && row.first % 2 == 0) {
    *(__global real2*)to = cells;
  } else {
    if (2 * at.x < row.width) to[0] = cells.x;
    if (2 * at.x + 1 < row.width) to[1] = cells.y;
  }
}

// `w` has the twiddles whose powers are powers of two, and gains the others.
INLINE void butterfly(Complex* v, Complex* w, uint radix, bool inverse) {
  UNROLLED for (uint r = 1; r < radix; ++r) {
    if ((r & (r - 1)) != 0) w[r] = twiddle_product(w, r);
    v[r] = inverse ? times(v[r], w[r]) : v[r];
  }
  dft(radix, v);
  UNROLLED for (uint r = 1; r < radix; ++r) v[r] = inverse ? v[r] : times(v[r], w[r]);
}

// The index of the negative frequency. `mirrors` has its place for each place along the planes,
// then the rows, then a row.
INLINE uint mirror_of(Pass pass, __global const uint* mirrors, uint3 at) {
  return (mirrors[at.z] * pass.rows + mirrors[pass.planes + at.y]) * pass.width +
         mirrors[pass.planes + pass.rows + at.x];
}

// Twice the spectra of the even and of the odd cells, from the values at a frequency and its
// negative.
INLINE Complex even_part(Complex own, Complex mirror) {
  return (Complex)(own.lo + mirror.lo, own.hi - mirror.hi);
}
INLINE Complex odd_part(Complex own, Complex mirror) {
  return (Complex)(own.hi + mirror.hi, mirror.lo - own.lo);
}

// Leaves the parts swapped. Two odd cells meet one value further on, which `delay` brings about.
INLINE void multiply_pair(Complex* own, Complex* mirror, Complex own_filter, Complex mirror_filter,
                          Complex delay, real normaliser) {
  if (COMPLEX) {
    *own = *mirror = swapped(times(*own, own_filter * normaliser));
    return;
  }
  const Complex even = even_part(*own, *mirror), odd = odd_part(*own, *mirror);
  const Complex even_taps = even_part(own_filter, mirror_filter) * normaliser;
  const Complex odd_taps = odd_part(own_filter, mirror_filter) * normaliser;
  const Complex p = times(even, even_taps) + times(times(odd, odd_taps), delay);
  const Complex q = times(even, odd_taps) + times(odd, even_taps);
  *mirror = (Complex)(q.lo - p.hi, p.lo + q.hi);
  *own = (Complex)(p.hi + q.lo, p.lo - q.hi);
}
