__kernel void stiffness(__global float* km, __global const float* ea, __global const float* le,
                        __global const float* c, int n) {
  const int i = get_global_id(0);
  if (i >= n) return;
  for (int k = 0; k < 16; ++k) km[16 * i + k] = ea[i] / le[i] * c[16 * i + k];
}
