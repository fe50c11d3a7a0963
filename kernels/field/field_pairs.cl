// What the direct and the fast sum do with a pair of a source and a target. Its term may have
// DIPOLES or be the GRADIENT, for any kernel g of the distance R alone.

#if REAL_BITS == 64
#define LEAST_SQUARE 0x1p-1020
#else
#define LEAST_SQUARE 0x1p-124f
#endif

#define COMPONENTS (GRADIENT ? 3 : 1)
#define EACH_AXIS UNROLLED for (int axis = 0; axis < 3; ++axis)

typedef struct {
  Complex value;   // g
  Complex slope;   // g'
  Complex spread;  // g' / R
  Complex bend;    // g'' - g' / R
} Radial;

INLINE Complex complex_of(lanes re, lanes im) {
  const Complex value = {re, im};
  return value;
}

INLINE Complex scaled(Complex a, lanes b) { return complex_of(a.re * b, a.im * b); }

INLINE void add_product(Complex* sum, lanes a_re, lanes a_im, Complex b) {
  sum->re = fma(a_re, b.re, fma(-a_im, b.im, sum->re));
  sum->im = fma(a_re, b.im, fma(a_im, b.re, sum->im));
}

INLINE void add_scaled(Complex* sum, Complex a, lanes b) {
  sum->re = fma(a.re, b, sum->re);
  sum->im = fma(a.im, b, sum->im);
}

// `unit` points from the source to the target. A dipole d adds -d . grad g there.
INLINE void add_term(Complex* sums, real2 weight, __global const real2* dipole, const lanes* unit,
                     Radial g) {
  Complex along = {0, 0};
  if (DIPOLES)
    EACH_AXIS add_scaled(&along, complex_of(dipole[axis].x, dipole[axis].y), -unit[axis]);
  Complex radial = {0, 0};
  Complex* const sum = GRADIENT ? &radial : sums;
  add_product(sum, weight.x, weight.y, GRADIENT ? g.slope : g.value);
  if (DIPOLES) add_product(sum, along.re, along.im, GRADIENT ? g.bend : g.slope);
  if (GRADIENT) EACH_AXIS {
      add_scaled(sums + axis, radial, unit[axis]);
      if (DIPOLES) add_product(sums + axis, -dipole[axis].x, -dipole[axis].y, g.spread);
    }
}

// Adds to a 64-bit count held as two words, since 64-bit atomics are optional.
INLINE void count_skipped(__global uint* tally, uint count) {
  if (count > 0 && atomic_add(tally, count) > UINT_MAX - count) atomic_inc(tally + 1);
}
