// Reciprocal square root, sine, cosine and powers of two from add, multiply and fma alone, because
// the built-in functions round differently on every device. NATIVE, for fast mode, takes the
// hardware's reciprocal square root instead.

#if REAL_BITS == 64
#define RSQRT_SEED 0x5fe4000000000000UL
#define RSQRT_STEPS 2
#define ROUNDER 0x1.8p52
#define MANTISSA_BITS 52
#define BIAS 1023
#else
#define RSQRT_SEED 0x5f200000U
#define RSQRT_STEPS 1
#define ROUNDER 0x1.8p23f
#define MANTISSA_BITS 23
#define BIAS 127
#endif

INLINE lanes horner(lanes sum, lanes x, real coefficient) {
  return fma(sum, x, (lanes)coefficient);
}

#ifdef NATIVE
// For a normal x > 0. NVIDIA's native_rsqrt spends four more instructions on denormals, even
// under -cl-denorms-are-zero.
INLINE lanes hardware_rsqrt(lanes x) {
#if INLINE_PTX
  real each[LANES];
  STORE_LANES(x, each);
  UNROLLED for (int i = 0; i < LANES; ++i) asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(each[i]));
  return LOAD_LANES(each);
#else
  return native_rsqrt(x);
#endif
}
#endif

// 1 / sqrt(2 x) for a normal x > 0. Given twice a square, that is the 1 / (2 R) which a Newton step
// for R needs. Halving the bits of x leaves m = x y^2 in [0.75, 0.84375], where the quadratic is
// the minimax fit to 1 / sqrt(2 m), good to 1.6e-5. Each step then squares the error.
INLINE lanes rsqrt_of_twice(lanes x) {
#ifdef NATIVE
  return hardware_rsqrt(x + x);
#else
  lanes y = AS_LANES((lane_bits)RSQRT_SEED - (AS_LANE_BITS(x) >> 1));
  const lanes m = x * y * y;
  y *= horner(horner(LITERAL(0x1.e02c98p-2), m, -LITERAL(0x1.3ec31cp+0)), m, LITERAL(0x1.7c912p+0));
  UNROLLED for (int step = 0; step < RSQRT_STEPS; ++step) {
    y = fma(y, fma(-(x * y), y, (lanes)LITERAL(0.5)), y);
  }
  return y;
#endif
}

// sin(pi f) / f and cos(pi f) in z = f^2, for |f| <= 1/2. The minimax fits are good to 2e-8 and
// 6e-8 in single precision, and to 1e-18 and 5e-18 in double.
#if REAL_BITS == 64
INLINE lanes sine_ratio(lanes z) {
  lanes p = horner(0x1.9d46b06fc5e58p-21, z, -0x1.6f7ad23b8331dp-16);
  p = horner(horner(p, z, 0x1.e8f3677c34baap-12), z, -0x1.e3074dfb5bb7ep-8);
  p = horner(horner(p, z, 0x1.50783485523f5p-4), z, -0x1.32d2cce627c9ep-1);
  p = horner(horner(p, z, 0x1.466bc6775aa7dp+1), z, -0x1.4abbce625be52p+2);
  return horner(p, z, 0x1.921fb54442d18p+1);
}
INLINE lanes cosine(lanes z) {
  lanes p = horner(0x1.168e29ce83cebp-18, z, -0x1.b696e19a5cdbep-14);
  p = horner(horner(p, z, 0x1.f9d25e131b472p-10), z, -0x1.a6d1efec97d1fp-6);
  p = horner(horner(p, z, 0x1.e1f50681d00c1p-3), z, -0x1.55d3c7e3c1213p+0);
  p = horner(horner(p, z, 0x1.03c1f081b59c9p+2), z, -0x1.3bd3cc9be45dcp+2);
  return horner(p, z, 1.0);
}
#else
INLINE lanes sine_ratio(lanes z) {
  const lanes p = horner(horner(0x1.3e17cap-4f, z, -0x1.32535ap-1f), z, 0x1.4668f2p+1f);
  return horner(horner(p, z, -0x1.4abbc4p+2f), z, 0x1.921fb6p+1f);
}
INLINE lanes cosine(lanes z) {
  const lanes p = horner(horner(0x1.c2bba8p-3f, z, -0x1.55043cp+0f), z, 0x1.03bdacp+2f);
  return horner(horner(p, z, -0x1.3bd3bp+2f), z, 1.0f);
}
#endif

typedef struct {
  lanes re, im;
} Complex;

// phase * factor, which is below ROUNDER / 3, less its nearest whole number of half-turns. Adding
// ROUNDER rounds it and leaves the parity, which is the amplitude's sign, in the lowest bit.
INLINE lanes within_a_quarter(lanes phase, lanes factor, lanes* amplitude) {
  const lanes rounded = fma(phase, factor, (lanes)ROUNDER);
  *amplitude = AS_LANES(AS_LANE_BITS(*amplitude) + (AS_LANE_BITS(rounded) << (REAL_BITS - 1)));
  return fma(phase, factor, ROUNDER - rounded);
}

// amplitude * exp(i pi phase * factor).
INLINE Complex polar(lanes amplitude, lanes phase, lanes factor) {
  const lanes f = within_a_quarter(phase, factor, &amplitude), z = f * f;
  const Complex value = {amplitude * cosine(z), (amplitude * f) * sine_ratio(z)};
  return value;
}

// Removes whole turns from a phase of any size, exactly.
INLINE lanes within_a_turn(lanes phase) {
  return fma(rint(phase * LITERAL(0.5)), (lanes)-2, phase);
}

// 2^(hi + lo), and 0 where that is not normal. Within half a step of a whole number, the Taylor
// series of exp leaves 5e-9 after 8 terms and 4e-18 after 14.
INLINE lanes power_of_two(lanes hi, lanes lo) {
  const real inverse_factorials[] = {1,
                                     1,
                                     LITERAL(0.5),
                                     LITERAL(0x1.5555555555555p-3),
                                     LITERAL(0x1.5555555555555p-5),
                                     LITERAL(0x1.1111111111111p-7),
                                     LITERAL(0x1.6c16c16c16c17p-10),
                                     LITERAL(0x1.a01a01a01a01ap-13),
                                     LITERAL(0x1.a01a01a01a01ap-16),
                                     LITERAL(0x1.71de3a556c734p-19),
                                     LITERAL(0x1.27e4fb7789f5cp-22),
                                     LITERAL(0x1.ae64567f544e4p-26),
                                     LITERAL(0x1.1eed8eff8d898p-29),
                                     LITERAL(0x1.6124613a86d09p-33)};
  const int degree = REAL_BITS == 64 ? 13 : 7;
  hi = hi < -BIAS ? (lanes)-BIAS : hi > BIAS + 1 ? (lanes)(BIAS + 1) : hi;
  const lanes rounded = hi + ROUNDER;
  const lanes x = ((hi - (rounded - ROUNDER)) + lo) * LITERAL(0x1.62e42fefa39efp-1);  // ln 2
  lanes sum = inverse_factorials[degree];
  UNROLLED for (int n = degree - 1; n >= 0; --n) sum = horner(sum, x, inverse_factorials[n]);
  return sum * AS_LANES((AS_LANE_BITS(rounded) + BIAS) << MANTISSA_BITS);
}
