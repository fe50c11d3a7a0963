// The operations on which the same bits depend, in float, on values that the compiler cannot see.
// With a = 1 + 2^-12 and c = -(1 + 2^-11), a * a + c is 2^-24 if fused and 0 if not.

__kernel __attribute__((reqd_work_group_size(16, 1, 1))) void probe_arithmetic(
    __global const float* in, __global float* out) {
  in += 8 * get_global_id(0);
  out += 8 * get_global_id(0);
  const float a = in[0], b = in[1], c = in[2], tiny = in[3];
  out[0] = fma(a, a, c);
  out[1] = a * b + c;
  const float product = b * b;
  out[2] = product + c;
  const float2 both = vload2(0, in) * vload2(0, in).yx + c;
  out[3] = both.x + both.y;
  out[4] = divide(in[4], in[5]);
  out[5] = divide(in[6], in[7]);
  out[6] = tiny * a;
  out[7] = fma(tiny, b, tiny) + tiny;
}
