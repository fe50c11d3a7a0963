// Padding and cropping round clFFT's transforms. One work-item writes one cell. Sizes and indices
// have the axes in order, then an unused one; lower ranks have leading sizes of 1.

INLINE long4 indices_of(long i, long4 size) {
  return (long4)(i / size.z / size.y, i / size.z % size.y, i % size.z, 0);
}
INLINE long position_of(long4 at, long4 size) { return (at.x * size.y + at.y) * size.z + at.z; }

// padded[at] = grid[at + corner]. Beyond the grid that is zero, or wraps if `periodic`.
__kernel GROUP_OF(GROUP) void pad(ulong first, ulong end, __global const real* grid,
                                  ulong grid_offset, long4 size, long4 corner, int periodic,
                                  __global real* padded, long4 padded_size) {
  const long i = first + get_global_id(0);
  if (i >= end) return;
  long4 at = indices_of(i, padded_size) + corner;
  if (periodic) at = (at % size + size) % size;
  padded[i] = all(at >= 0 && at < size) ? grid[grid_offset + position_of(at, size)] : 0;
}

// out[at] = padded[at + corner] * normaliser * gain, with wrapping indices.
__kernel GROUP_OF(GROUP) void crop(ulong first, ulong end, __global const real* padded,
                                   long4 padded_size, long4 corner, real normaliser, real gain,
                                   __global real* out, ulong out_offset, long4 size) {
  const long i = first + get_global_id(0);
  if (i >= end) return;
  const real value = padded[position_of((indices_of(i, size) + corner) % padded_size, padded_size)];
  out[out_offset + i] = canonical(value * normaliser * gain);
}

// CLBlast's element-wise product reads its output, so NaNs there would survive.
__kernel GROUP_OF(GROUP) void clear(ulong first, ulong end, __global real2* spectrum) {
  const ulong i = first + get_global_id(0);
  if (i < end) spectrum[i] = 0;
}
