// One pair's term of the field, w exp(i pi turning R) 2^(growth R) / (2 R), for VECTORS weights.
// MEDIUM says which factors there are. POLAR_WEIGHTS, in fast mode, adds each weight's angle to the
// phase in place of a complex product.

#define LOSSLESS 0
#define DAMPED 1
#define STATIC 2

// With derivatives, a source has one weight and a dipole, and the sums are a field's components.
#define DERIVED (DIPOLES || GRADIENT)
#define STRENGTHS (DERIVED ? 4 : VECTORS)

// turning and growth, each as hi, lo.
typedef real4 Medium;

typedef struct {
  Complex of[VECTORS];
} Sums;

#define EACH_VECTOR UNROLLED for (int v = 0; v < VECTORS; ++v)

INLINE Sums no_sums() {
  Sums sums;
  EACH_VECTOR sums.of[v].re = sums.of[v].im = 0;
  return sums;
}

INLINE void add(Sums* sums, Sums terms) {
  EACH_VECTOR {
    sums->of[v].re += terms.of[v].re;
    sums->of[v].im += terms.of[v].im;
  }
}

#ifdef NATIVE
// Adds amplitude * exp(i angle) to the only vector, by the special-function units or the fma units.
INLINE void add_polar(Sums* run, lanes amplitude, lanes angle, bool in_software) {
  Complex wave = {native_cos(angle), native_sin(angle)};
  lanes sine_factor = amplitude;
  if (in_software) {
    const lanes f = within_a_quarter(angle, M_1_PI_F, &amplitude), z = f * f;
    sine_factor = amplitude * f;
    wave.re = cosine(z);
    // A shorter fit than sine_ratio's. It is good to 6e-7, about as the hardware is.
    wave.im = horner(horner(horner(-0x1.1bf946p-1f, z, 0x1.455cf2p+1f), z, -0x1.4ab278p+2f), z,
                     0x1.921f5cp+1f);
  }
  run->of[0].re = fma(amplitude, wave.re, run->of[0].re);
  run->of[0].im = fma(sine_factor, wave.im, run->of[0].im);
}

// The angle is a * b radians.
INLINE void add_native(Sums* run, __global const real2* weights, lanes amplitude, lanes a,
                       lanes b) {
  if (POLAR_WEIGHTS) {
    add_polar(run, amplitude * weights->x, fma(a, b, (lanes)weights->y), false);
  } else {
    const lanes angle = a * b;
    const Complex wave = {amplitude * native_cos(angle), amplitude * native_sin(angle)};
    EACH_VECTOR add_product(&run->of[v], weights[v].x, weights[v].y, wave);
  }
}
#endif

// Adds each weight times amplitude * exp(i pi phase * factor).
INLINE void add_wave(Sums* run, __global const real2* weights, lanes amplitude, lanes phase,
                     lanes factor) {
#if MEDIUM == STATIC
  EACH_VECTOR {
    const real2 w = weights[v];
    run->of[v].re = fma((lanes)w.x, amplitude, run->of[v].re);
    run->of[v].im = fma((lanes)w.y, amplitude, run->of[v].im);
  }
#elif defined(NATIVE)
  add_native(run, weights, amplitude, phase, factor * M_PI_F);
#else
  const Complex wave = polar(amplitude, phase, factor);
  EACH_VECTOR {
    const real2 w = weights[v];
    add_product(&run->of[v], w.x, w.y, wave);
  }
#endif
}

typedef struct {
  lanes square;     // R^2
  lanes length;     // R
  lanes falloff;    // 1 / (2 R)
  lanes phase;      // turning R, less whole turns
  lanes gain;       // 2^(growth R)
  lanes amplitude;  // Of the wave.
} Distance;

// `rough` is the square, rounded. A moderate R is below ROUNDER / 3. Its phase is then less all its
// half-turns, whose sign goes to the amplitude.
INLINE Distance distance_near(lanes rough, Pair square, Medium medium, bool is_moderate) {
  Distance d;
  const lanes twice = rough + rough;
  d.square = rough;
  d.falloff = rsqrt_of_twice(twice);
  Pair r;
  r.hi = twice * d.falloff;
  r.lo = (fma(-r.hi, r.hi, square.hi) + square.lo) * d.falloff;
  d.length = r.hi + r.lo;
  d.gain = 1;
  if (MEDIUM == DAMPED) {
    const Pair exponent = pair_times(r, medium.z, medium.w);
    d.gain = power_of_two(exponent.hi, exponent.lo);
    r = pair_times(r, medium.x, medium.y);
  }
  d.amplitude = d.falloff * d.gain;
  d.phase = 0;
  if (MEDIUM != STATIC && is_moderate) d.phase = within_a_quarter(r.hi, 1, &d.amplitude) + r.lo;
  if (MEDIUM != STATIC && !is_moderate) d.phase = within_a_turn(r.hi) + within_a_turn(r.lo);
  return d;
}

INLINE Distance distance_of(Pair square, Medium medium) {
  return distance_near(square.hi, square, medium, false);
}

// As add_wave, for a moderate distance.
INLINE void add_moderate(Sums* run, __global const real2* weights, Distance r) {
#if MEDIUM == STATIC || defined(NATIVE)
  add_wave(run, weights, r.amplitude, r.phase, 1);
#else
  const lanes z = r.phase * r.phase;
  const Complex wave = {r.amplitude * cosine(z), (r.amplitude * r.phase) * sine_ratio(z)};
  EACH_VECTOR add_product(&run->of[v], weights[v].x, weights[v].y, wave);
#endif
}

// With a = ik - 1 / R, g' is a g, and g'' is (a^2 + 1 / R^2) g.
INLINE void add_derived(Sums* run, __global const real2* strengths, lanes amplitude, Distance r,
                        const Pair* apart, Medium medium) {
  const lanes inverse = 2 * r.falloff;
  const lanes re = medium.z * LITERAL(0x1.62e42fefa39efp-1) - inverse;  // ln 2
  const lanes im = medium.x * LITERAL(0x1.921fb54442d18p+1);            // pi
  Radial g = {polar(amplitude, r.phase, 1), {0, 0}};
  add_product(&g.slope, re, im, g.value);
  g.spread = scaled(g.slope, inverse);
  g.bend = scaled(scaled(g.value, inverse), inverse);
  add_product(&g.bend, re - inverse, im, g.slope);
  const lanes unit[3] = {apart[0].hi * inverse, apart[1].hi * inverse, apart[2].hi * inverse};
  add_term(run->of, strengths[0], strengths + 1, unit, g);
}

// q = R^2 - R0^2 = d (2 R0 + d), which one Newton step solves from a rough d.
INLINE void add_far(Sums* run, __global const real2* weights, lanes q, Distance r0, Medium medium) {
  const lanes twice = fma(q, (lanes)2, 2 * r0.square);
  const lanes falloff = rsqrt_of_twice(twice);
  const lanes rough = fma(twice, falloff, -r0.length);
  const lanes d = fma(fma(-rough, 2 * r0.length + rough, q), falloff, rough);
  if (MEDIUM == DAMPED) {
    add_wave(run, weights, falloff * power_of_two(d * medium.z, 0), d, medium.x);
  } else {
    add_wave(run, weights, falloff, d, 1);
  }
}

// With p = q / (2 R0) and x = p / R0, R = R0 sqrt(1 + 2 x). These are the Taylor series of d / p
// and R0 / R. The next terms are below 2e-8 at 128 radii in single precision, and below 1e-15 at
// 512 in double. The caller applies 1 / (2 R0).
INLINE void add_distant(Sums* run, __global const real2* weights, lanes p, Distance r0) {
  const lanes x = p * (2 * r0.falloff);
  lanes ratio = -0.625f, size = -2.5f;
  if (REAL_BITS == 64) {
    ratio = horner(horner(-1.3125f, x, 0.875f), x, -0.625f);
    size = horner(horner(-7.875f, x, 4.375f), x, -2.5f);
  }
  ratio = horner(horner(horner(ratio, x, 0.5f), x, -0.5f), x, 1);
  add_wave(run, weights, horner(horner(horner(size, x, 1.5f), x, -1), x, 1), p, ratio);
}
