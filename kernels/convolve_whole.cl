// A convolution whose kernel is too long for tiles: the padded grid is transformed whole, in place
// in global memory, with one launch for each stage of each axis.
//
// Cells 2n and 2n + 1 of a row are one complex value. The forward stages decimate in frequency and
// leave each axis in digit-reversed order. The inverse is their transpose, on swapped parts.

#ifdef RADIX
// A butterfly's values are `span * inner` apart, where `inner` is the axis's stride. `root_step`
// turns a place in the span into an index of `roots`.
__kernel GROUP_OF(GROUP) void transform_stage(ulong first, ulong end, __global real2* data,
                                              uint span, uint inner,
                                              __global const real2* restrict roots, uint root_step,
                                              int inverse) {
  if (first + get_global_id(0) >= end) return;
  const uint item = first + get_global_id(0), stride = span * inner, block = item / stride,
             low = item - block * stride;
  data += block * stride * RADIX + low;
  real2 v[MAX_RADIX], w[MAX_RADIX];
  UNROLLED for (uint r = 0; r < RADIX; ++r) v[r] = data[r * stride];
  UNROLLED for (uint r = 1; r < RADIX; ++r) {
    w[r] = (r & (r - 1)) == 0 ? roots[low / inner * root_step * r] : twiddle_product(w, r);
    v[r] = inverse ? times(v[r], w[r]) : v[r];
  }
  dft(RADIX, v);
  UNROLLED for (uint r = 0; r < RADIX; ++r) data[r * stride] =
      inverse || r == 0 ? v[r] : times(v[r], w[r]);
}
#else
// The padded grid has `rows` rows of `width` complex values in each plane.
#define FIND_VALUE()                                         \
  if (first + get_global_id(0) >= end) return;               \
  const uint i = first + get_global_id(0), line = i / width; \
  const uint x = i - line * width, z = line / rows, y = line - z * rows

__kernel GROUP_OF(GROUP) void pad(ulong first, ulong end, __global real2* restrict data, uint rows,
                                  uint width, __global const real* restrict grid, Tiling tiling) {
  FIND_VALUE();
  const Row row = input_row(tiling, locate(tiling, 0), z, y, true);
  const uint even = wrapped(row.start + 2 * x, tiling.across.period);
  const uint odd = wrapped(row.start + 2 * x + 1, tiling.across.period);
  data[i] = (real2)(even < row.width ? grid[row.first + even] : 0,
                    odd < row.width ? grid[row.first + odd] : 0);
}

__kernel GROUP_OF(GROUP) void crop(ulong first, ulong end, __global const real2* restrict data,
                                   uint rows, uint width, __global real* restrict out,
                                   Tiling tiling, real gain) {
  FIND_VALUE();
  const Row row = output_row(tiling, locate(tiling, 0), z, y);
  if (2 * x < row.width) out[row.first + 2 * x] = canonical(data[i].y * gain);
  if (2 * x + 1 < row.width) out[row.first + 2 * x + 1] = canonical(data[i].x * gain);
}

// Twice the spectra of the even and of the odd cells, from the values at a frequency and its
// negative.
INLINE real2 even_part(real2 own, real2 mirror) {
  return (real2)(own.x + mirror.x, own.y - mirror.y);
}
INLINE real2 odd_part(real2 own, real2 mirror) {
  return (real2)(own.y + mirror.y, mirror.x - own.x);
}

// `mirrors` has, for each place along the planes, then the rows, then a row, the place of its
// negative frequency. Two odd cells meet one value further on, which `delays` brings about.
__kernel GROUP_OF(GROUP) void multiply(ulong first, ulong end, __global real2* data, uint planes,
                                       uint rows, uint width, __global const real2* restrict filter,
                                       __global const uint* restrict mirrors,
                                       __global const real2* restrict delays, real normaliser) {
  FIND_VALUE();
  const uint m = (mirrors[z] * rows + mirrors[planes + y]) * width + mirrors[planes + rows + x];
  if (m < i) return;
  const real2 even = even_part(data[i], data[m]), odd = odd_part(data[i], data[m]);
  const real2 even_taps = even_part(filter[i], filter[m]) * normaliser;
  const real2 odd_taps = odd_part(filter[i], filter[m]) * normaliser;
  const real2 a = times(even, even_taps) + times(times(odd, odd_taps), delays[x]);
  const real2 b = times(even, odd_taps) + times(odd, even_taps);
  data[m] = (real2)(b.x - a.y, a.x + b.y);
  data[i] = (real2)(a.y + b.x, a.x - b.y);
}
#endif
