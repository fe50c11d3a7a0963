// Reciprocal square root, sine and cosine from add, multiply and fma alone, because the built-in
// functions round differently on every device. The polynomials are minimax (Remez) fits.
// NATIVE, for fast mode, takes the hardware's approximations instead.

#if REAL_BITS == 64
#define RSQRT_SEED 0x5fe4000000000000UL
#define RSQRT_STEPS 2
#define ROUNDER 0x1.8p52
#else
#define RSQRT_SEED 0x5f200000U
#define RSQRT_STEPS 1
#define ROUNDER 0x1.8p23f
#endif

INLINE lanes horner(lanes sum, lanes x, real coefficient) {
  return fma(sum, x, (lanes)coefficient);
}

// 1 / sqrt(2 x) for a normal x > 0. Given twice a square, that is the 1 / (2 R) which a Newton step
// for R needs. Halving the bits of x leaves m = x y^2 in [0.75, 0.84375]; a quadratic for
// 1 / sqrt(2 m) is good to 1.6e-5 there, and each step squares that error.
INLINE lanes rsqrt_of_twice(lanes x) {
#ifdef NATIVE
  return native_rsqrt(x + x);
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

// sin(pi f) / f and cos(pi f) in z = f^2, for |f| <= 1/2. The fits are good to 2e-8 and 6e-8 in
// single precision, and to 1e-18 and 5e-18 in double.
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

// amplitude * exp(i pi phase * factor), for a product below ROUNDER / 3. Adding ROUNDER rounds it
// to whole half-turns and leaves their parity, which is the sign, in the lowest bit.
INLINE Complex polar(lanes amplitude, lanes phase, lanes factor) {
#ifdef NATIVE
  const lanes angle = phase * factor * M_PI_F;
  const Complex value = {amplitude * native_cos(angle), amplitude * native_sin(angle)};
#else
  const lanes rounded = fma(phase, factor, (lanes)ROUNDER);
  const lanes f = fma(phase, factor, ROUNDER - rounded);
  const lanes z = f * f;
  const lanes a = AS_LANES(AS_LANE_BITS(amplitude) + (AS_LANE_BITS(rounded) << (REAL_BITS - 1)));
  const Complex value = {a * cosine(z), (a * f) * sine_ratio(z)};
#endif
  return value;
}

// Removes whole turns from a phase of any size, exactly.
INLINE lanes within_a_turn(lanes phase) {
  return fma(rint(phase * LITERAL(0.5)), (lanes)-2, phase);
}
