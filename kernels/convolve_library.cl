// Padding and cropping round clFFT's transforms. One work-item writes one cell.

// padded[y][x] = grid[y + top][x + left]. Beyond the grid that is zero, or wraps if `periodic`.
__kernel GROUP_OF(GROUP) void pad(ulong first, ulong end, __global const real* grid,
                                  ulong grid_offset, long rows, long columns, long top, long left,
                                  int periodic, __global real* padded, long width) {
  const long i = first + get_global_id(0);
  if (i >= end) return;
  long y = i / width + top;
  long x = i % width + left;
  if (periodic) {
    y = (y % rows + rows) % rows;
    x = (x % columns + columns) % columns;
  }
  const bool inside = y >= 0 && y < rows && x >= 0 && x < columns;
  padded[i] = inside ? grid[grid_offset + y * columns + x] : 0;
}

// out[y][x] = padded[y + top][x + left] / (height * width) * gain, with wrapping indices.
__kernel GROUP_OF(GROUP) void crop(ulong first, ulong end, __global const real* padded, long height,
                                   long width, long top, long left, real normaliser, real gain,
                                   __global real* out, ulong out_offset, long columns) {
  const long i = first + get_global_id(0);
  if (i >= end) return;
  const real value = padded[(i / columns + top) % height * width + (i % columns + left) % width];
  out[out_offset + i] = canonical(value * normaliser * gain);
}

// CLBlast's element-wise product reads its output, so NaNs there would survive.
__kernel GROUP_OF(GROUP) void clear(ulong first, ulong end, __global real2* spectrum) {
  const ulong i = first + get_global_id(0);
  if (i < end) spectrum[i] = 0;
}
