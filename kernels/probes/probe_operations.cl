// Single operations on values that the compiler cannot see. Inputs and outputs are rows of as many
// values as the launch covers, and core/selftest/checks/arithmetic.cpp names the output's rows in
// order.

#define ROW(n) ((n)*get_global_size(0) + get_global_id(0))
#define IN(n) LOAD_LANES(in + ROW(n) * LANES)
#define OUT(n, value) STORE_LANES(value, out + ROW(n) * LANES)

#if defined(EXACT)
__kernel void operations(__global const real* in, __global real* out) {
  const lanes a = IN(0), b = IN(1), c = IN(2);
  OUT(0, a + b);
  OUT(1, a - b);
  OUT(2, a * b);
  OUT(3, fma(a, b, c));
  OUT(4, divide_lanes(a, b));
  OUT(5, rint(a));
  // The rounding errors of a product and of a sum with it, which a compiler must not simplify.
  const lanes product = a * b;
  const lanes sum = product + c;
  const lanes c_part = sum - product;
  OUT(6, ((product - (sum - c_part)) + (c - c_part)) + fma(a, b, -product));
  OUT(7, a < 0 ? (lanes)0 : b < c ? (lanes)INFINITY : (lanes)1);
  OUT(8, PASTE(convert_, VECTOR(REAL))(PASTE(convert_, VECTOR(float))(a)));
}
#elif defined(BUILT_INS)
__kernel void operations(__global const real* in, __global real* out) {
  const lanes a = IN(0), b = IN(1);
  OUT(0, sin(a));
  OUT(1, cos(a));
  OUT(2, exp(fmin(fabs(a), (lanes)80)));
  OUT(3, log(fabs(a)));
  OUT(4, sqrt(fabs(a)));
  OUT(5, rsqrt(fabs(a)));
  OUT(6, hypot(a, b));
}
#else
__kernel void operations(__global const ulong* in, __global ulong* out) {
  const ulong a = in[ROW(0)], b = in[ROW(1)];
  const ulong divisor = (b >> (a & 63)) | 1;
  out[ROW(0)] = a + b;
  out[ROW(1)] = a * b;
  out[ROW(2)] = (a << (b & 63)) ^ (a >> ((b >> 6) & 63)) ^ (ulong)((long)b >> (a & 63));
  out[ROW(3)] = a / divisor + 3 * (a % divisor);
  out[ROW(4)] = (ulong)min((long)a, (long)b) ^ max(a, b);
  out[ROW(5)] = mul_hi(a, b) + mul_hi((uint)a, (uint)b);
}
#endif
