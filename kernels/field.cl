// The field's sums of w exp(i pi R) / (2 R), with R in half-turns. A negative k conjugates the
// weights and the result, which field_blocks.cl does.
//
// A work-item takes LANES targets, GROUP apart, and one segment of sources. For each target and
// block of sources, with t and s measured from the block's centre, the data decide the path:
//
// - far: R0 = |t| and its phase are found once, in pairs. Each source then needs only the path
//   difference d = R - R0, which is small and so accurate in plain precision.
// - distant: the same, in single precision, but R0 is so large that series give d and 1 / R.
// - near: every distance is found in pairs.
//
// Lanes never mix, so a target's bits depend neither on LANES nor on the other targets.

#if REAL_BITS == 64
#define LEAST_SQUARE 0x1p-1020
#define CLOSE 0x1p-49
#else
#define LEAST_SQUARE 0x1p-124f
#define CLOSE 0x1p-20f
#endif
// Positions from the centre hold about twice a real's digits, relative to the block's radius. That
// is too few for a pair closer than CLOSE radii, or in a block wider than 1 / CLOSE half-turns.

typedef struct {
  lanes square;   // R^2
  lanes length;   // R
  lanes falloff;  // 1 / (2 R)
  lanes phase;    // R less whole turns
} Distance;

INLINE Distance distance_of(Pair square) {
  Distance d;
  const lanes twice = square.hi + square.hi;
  d.square = square.hi;
  d.falloff = rsqrt_of_twice(twice);
  d.length = twice * d.falloff;
  const lanes rest = (fma(-d.length, d.length, square.hi) + square.lo) * d.falloff;
  d.phase = within_a_turn(d.length) + within_a_turn(rest);
  d.length += rest;
  return d;
}

INLINE void add_product(Complex* sum, lanes a_re, lanes a_im, Complex b) {
  sum->re = fma(a_re, b.re, fma(-a_im, b.im, sum->re));
  sum->im = fma(a_re, b.im, fma(a_im, b.re, sum->im));
}

INLINE void add(Complex* sum, Complex term) {
  sum->re += term.re;
  sum->im += term.im;
}

// q = R^2 - R0^2 = d (2 R0 + d), which one Newton step solves from a rough d.
INLINE Complex far_term(lanes q, Distance r0) {
  const lanes twice = fma(q, (lanes)2, 2 * r0.square);
  const lanes falloff = rsqrt_of_twice(twice);
  const lanes rough = fma(twice, falloff, -r0.length);
  return polar(falloff, fma(fma(-rough, 2 * r0.length + rough, q), falloff, rough), 1);
}

// With p = q / (2 R0) and x = p / R0, R = R0 sqrt(1 + 2 x). These are the Taylor series of d / p
// and R0 / R; at 128 radii the next terms are below 2e-8. The caller applies 1 / (2 R0).
INLINE Complex distant_term(lanes p, Distance r0) {
  const lanes x = p * (2 * r0.falloff);
  const lanes ratio = horner(horner(horner(-0.625f, x, 0.5f), x, -0.5f), x, 1);
  return polar(horner(horner(horner(-2.5f, x, 1.5f), x, -1), x, 1), p, ratio);
}

INLINE Complex far_sum(bool distant, const Pair* t, Distance r0, __global const real4* heads,
                       __global const real2* strengths, uint count) {
  const lanes scale = distant ? r0.falloff : (lanes)1;
  const lanes x = -2 * scale * t[0].hi, y = -2 * scale * t[1].hi, z = -2 * scale * t[2].hi;
  Complex block = {0, 0};
  for (uint begin = 0; begin < count; begin += RUN) {
    const uint stop = min(begin + RUN, count);
    Complex run = {0, 0};
    UNROLLED_BY(UNROLL) for (uint j = begin; j < stop; ++j) {
      const real4 s = heads[j];
      const real2 w = strengths[j];
      const lanes q = fma(x, (lanes)s.x, fma(y, (lanes)s.y, fma(z, (lanes)s.z, scale * s.w)));
      add_product(&run, w.x, w.y, distant ? distant_term(q, r0) : far_term(q, r0));
    }
    add(&block, run);
  }
  Complex turned = {0, 0};
  add_product(&turned, block.re, block.im, polar(scale, r0.phase, 1));
  return turned;
}

typedef struct {
  __global const position* targets;
  __global const position* sources;
  ulong target, last_target, first_source;
  Wavenumber k;
} Originals;

INLINE Complex near_sum(const Pair* t, real radius, __global const real4* heads,
                        __global const real4* tails, __global const real2* strengths, uint count,
                        Originals originals, lanes* skipped) {
  const real limit = radius * CLOSE;
  const real close = limit > 1 ? INFINITY : fma(limit, limit, LEAST_SQUARE);
  Complex block = {0, 0};
  for (uint begin = 0; begin < count; begin += RUN) {
    const uint stop = min(begin + RUN, count);
    Complex run = {0, 0};
    UNROLLED_BY(1) for (uint j = begin; j < stop; ++j) {
      const real4 head = heads[j], tail = tails[j];
      const real2 w = strengths[j];
      Pair v[3] = {pair_minus(t[0], head.x, tail.x), pair_minus(t[1], head.y, tail.y),
                   pair_minus(t[2], head.z, tail.z)};
      Pair square = squared_length(v);
      lanes factor = 1;
      if (ANY(square.hi < close)) {
        const Point target = load_points(originals.targets, originals.target, GROUP,
                                         originals.last_target, originals.k);
        const Point source = load_point(originals.sources, originals.first_source + j, originals.k);
        separation(v, &target, &source, originals.k);
        const Pair exact = squared_length(v);
        const lanes apart = fabs(v[0].hi) + fabs(v[1].hi) + fabs(v[2].hi);
        square.lo = square.hi < close ? exact.lo : square.lo;
        square.hi = square.hi < close ? exact.hi : square.hi;
        // A square that underflows must not pass for a result.
        factor = apart == 0 ? (lanes)0 : square.hi < LEAST_SQUARE ? (lanes)INFINITY : factor;
        square.hi = apart == 0 ? (lanes)1 : square.hi;
        *skipped += apart == 0 ? (lanes)1 : (lanes)0;
      }
      const Distance r = distance_of(square);
      add_product(&run, w.x, w.y, polar(r.falloff * factor, r.phase, 1));
    }
    add(&block, run);
  }
  return block;
}

#define NEAR 0
#define FAR 1
#define DISTANT 2

// The rounding error of d grows as radius * R0 / (R0 - radius), so both factors are bounded.
INLINE lanes choose_path(Distance r0, real radius) {
  const lanes series = DISTANT_RADII == 0                    ? (lanes)FAR
                       : r0.length >= DISTANT_RADII * radius ? (lanes)DISTANT
                                                             : (lanes)FAR;
  return r0.square >= 4 * LEAST_SQUARE && r0.length >= 2 * radius && (lanes)radius <= FAR_RADIUS
             ? series
             : (lanes)NEAR;
}

INLINE void take(Complex* block, Complex sum, lanes path, real taken) {
  block->re = path == taken ? sum.re : block->re;
  block->im = path == taken ? sum.im : block->im;
}

// Adds to a 64-bit count held as two words, since 64-bit atomics are optional.
INLINE void count_skipped(__global uint* tally, uint count) {
  if (count > 0 && atomic_add(tally, count) > UINT_MAX - count) atomic_inc(tally + 1);
}

__kernel GROUP_OF(GROUP) void sum_segments(
    __global const position* targets, ulong targets_offset, ulong target_count,
    __global const position* sources, ulong sources_offset, ulong source_count, ulong first_segment,
    real k_hi, real k_lo, int k_exponent, __global const real4* restrict centres,
    __global const real4* restrict heads, __global const real4* restrict tails,
    __global const real2* restrict strengths, __global real2* restrict sums, __global uint* tally) {
  const ulong target = get_group_id(0) * (GROUP * LANES) + get_local_id(0);
  if (target >= target_count) return;
  const Wavenumber k = {k_hi, k_lo, k_exponent};
  const ulong begin = (first_segment + get_group_id(1)) * SEGMENT;
  const ulong end = min(begin + SEGMENT, source_count);
  Originals originals = {
      targets + targets_offset, sources + sources_offset, target, target_count - 1, 0, k};
  const Point point = load_points(originals.targets, target, GROUP, originals.last_target, k);

  Complex sum = {0, 0};
  lanes skipped = 0;
  for (ulong j = begin; j < end; j += BLOCK) {
    const uint count = min(end - j, (ulong)BLOCK);
    const real4 centre = centres[j / BLOCK];
    const Point anchor = load_point(originals.sources, j, k);
    Pair t[3];
    from_centre(t, &point, &anchor, centre, k);
    const Distance r0 = distance_of(squared_length(t));

    const lanes path = choose_path(r0, centre.w);
    Complex block = {0, 0};
    if (DISTANT_RADII > 0 && ANY(path == DISTANT)) {
      block = far_sum(true, t, r0, heads + j, strengths + j, count);
    }
    if (ANY(path == FAR)) {
      take(&block, far_sum(false, t, r0, heads + j, strengths + j, count), path, FAR);
    }
    if (ANY(path == NEAR)) {
      originals.first_source = j;
      const Complex near =
          near_sum(t, centre.w, heads + j, tails + j, strengths + j, count, originals, &skipped);
      take(&block, near, path, NEAR);
    }
    add(&sum, block);
  }

  real re[LANES], im[LANES], skips[LANES];
  STORE_LANES(sum.re, re);
  STORE_LANES(sum.im, im);
  STORE_LANES(skipped, skips);
  UNROLLED for (int lane = 0; lane < LANES; ++lane) {
    const ulong index = target + lane * GROUP;
    if (index < target_count) {
      sums[get_group_id(1) * target_count + index] = (real2)(re[lane], im[lane]);
      count_skipped(tally, (uint)skips[lane]);
    }
  }
}
