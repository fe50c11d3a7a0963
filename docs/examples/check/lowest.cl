__kernel void lowest(__global float* out, __global const float* grid, int width) {
  const int i = get_global_id(0);
  const float beside = fmin(grid[i - 1], grid[i + 1]);
  out[i] = fmin(beside, fmin(grid[i - width], grid[i + width]));
}
