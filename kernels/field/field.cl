// The field's sums of the terms of field_terms.cl. A negative k conjugates the weights and the
// result, which field_blocks.cl does.
//
// A work-item takes LANES targets and one part of the sources: a segment or, where that would leave
// the device idle, a block. For each target and block of sources, with t and s measured from the
// block's centre, the data decide the path:
//
// - far: R0 = |t| and its phase are found once, in pairs. Each source then needs only the path
//   difference d = R - R0, which is small and so accurate in plain precision.
// - distant: the same, but R0 is so large that series give d and 1 / R.
// - plain, in fast mode: R is so small that its phase needs no such care.
// - wide: t and s are cut into multiples of one quantum, and a rest. R^2 is then an exact part
//   and a small one. That holds a phase while the quantum is at most a half-turn.
// - near: every distance is found in pairs. Dipoles and gradients have only this path.
//
// Lanes and vectors never mix, so an output's bits depend on no other target or weight vector.

#if REAL_BITS == 64
#define CLOSE 0x1p-49
#define WIDE_UNROLL 1
#define QUANTA 0x1p26
#define LEAST_QUANTUM 0x1p-400
#else
#define CLOSE 0x1p-20f
#define WIDE_UNROLL 2
#define QUANTA 0x1p12f
#define LEAST_QUANTUM 0x1p-40f
#endif
// Positions from the centre hold about twice a real's digits, relative to the block's radius. That
// is too few for a pair closer than CLOSE radii, or for a phase in a block wider than 1 / CLOSE.

// In half-turns. The error of a plain phase grows with it, and fast mode's bound allows for this.
#define PLAIN_REACH 24

#define NEAR 0
#define FAR 1
#define DISTANT 2
#define PLAIN 3
#define WIDE 4

typedef struct {
  __global const real4* heads;
  __global const real4* tails;
  __global const real2* strengths;
  uint count;
} Block;

INLINE Sums far_sum(bool distant, const Pair* t, Distance r0, Block sources, Medium medium) {
  const lanes scale = distant ? r0.falloff : (lanes)1;
  const lanes x = -2 * scale * t[0].hi, y = -2 * scale * t[1].hi, z = -2 * scale * t[2].hi;
  Sums block = no_sums();
  for (uint begin = 0; begin < sources.count; begin += RUN) {
    const uint stop = min(begin + RUN, sources.count);
    Sums run = no_sums();
    UNROLLED_BY(UNROLL) for (uint j = begin; j < stop; ++j) {
      const real4 s = sources.heads[j];
      const lanes q = fma(x, (lanes)s.x, fma(y, (lanes)s.y, fma(z, (lanes)s.z, scale * s.w)));
      if (distant) {
        add_distant(&run, sources.strengths + (size_t)j * VECTORS, q, r0);
      } else {
        add_far(&run, sources.strengths + (size_t)j * VECTORS, q, r0, medium);
      }
    }
    add(&block, run);
  }
  if (MEDIUM == STATIC) return block;
  const Complex turn = polar(scale * r0.gain, r0.phase, 1);
  Sums turned = no_sums();
  EACH_VECTOR add_product(&turned.of[v], block.of[v].re, block.of[v].im, turn);
  return turned;
}

#ifdef NATIVE
// The loop's every turn starts by waiting for its loads, so the turns are long.
#define PLAIN_RUN (POLAR_WEIGHTS ? 64 : 8)

// For a whole block, in squares of pi R. Three special functions per pair would leave the fma units
// half idle, so those take the sines and cosines of SOFTWARE sources in 8.
INLINE Sums plain_sum(const Pair* t, Distance r0, Block sources) {
  const real scale = M_PI_F * M_PI_F;
  const lanes x = -2 * scale * t[0].hi, y = -2 * scale * t[1].hi, z = -2 * scale * t[2].hi;
  const lanes centre = scale * r0.square;
  Sums block = no_sums();
  UNROLLED_BY(1) for (uint j = 0; j < BLOCK; j += PLAIN_RUN) {
    __global const real4* heads = sources.heads + j;
    __global const real2* strengths = sources.strengths + j * VECTORS;
    Sums run = no_sums();
    UNROLLED for (int i = 0; i < PLAIN_RUN; ++i) {
      const real4 s = heads[i];
      const lanes square =
          fma(x, (lanes)s.x,
              fma(y, (lanes)s.y, fma(z, (lanes)s.z, fma((lanes)scale, (lanes)s.w, centre))));
      const lanes inverse = hardware_rsqrt(square);
      if (POLAR_WEIGHTS) {
        const real4 two = ((__global const real4*)strengths)[i / 2];
        const real2 w = i % 2 ? two.hi : two.lo;
        add_polar(&run, inverse * w.x, fma(square, inverse, (lanes)w.y),
                  i * SOFTWARE % 8 < SOFTWARE);
      } else {
        add_native(&run, strengths + i * VECTORS, inverse, square, inverse);
      }
    }
    add(&block, run);
  }
  EACH_VECTOR {
    block.of[v].re *= M_PI_2_F;
    block.of[v].im *= M_PI_2_F;
  }
  return block;
}
#endif

// The least power of two of which no distance to the block has QUANTA.
INLINE lanes quantum_for(Distance r0, real radius) {
  const lanes twice = (r0.length + radius) * (LITERAL(2.02) / QUANTA);
  return AS_LANES(AS_LANE_BITS(twice) >> MANTISSA_BITS << MANTISSA_BITS);
}

// Turns `path` to NEAR where a source is so close that the two parts of R^2 could cancel.
INLINE Sums wide_sum(const Pair* t, lanes quantum, Block sources, Medium medium, lanes* path) {
  const lanes rounder = quantum * ROUNDER;
  Pair own[3];
  EACH_AXIS {
    own[axis].hi = t[axis].hi + rounder;
    own[axis].lo = (t[axis].hi - (own[axis].hi - rounder)) + t[axis].lo;
  }
  lanes least = INFINITY;
  Sums block = no_sums();
  for (uint begin = 0; begin < sources.count; begin += RUN) {
    const uint stop = min(begin + RUN, sources.count);
    Sums run = no_sums();
    UNROLLED_BY(WIDE_UNROLL) for (uint j = begin; j < stop; ++j) {
      const real4 head = sources.heads[j], tail = sources.tails[j];
      const real heads[3] = {head.x, head.y, head.z}, tails[3] = {tail.x, tail.y, tail.z};
      Pair square;
      EACH_AXIS {
        const lanes rounded = heads[axis] + rounder, whole = own[axis].hi - rounded;
        const lanes rest = own[axis].lo - ((heads[axis] - (rounded - rounder)) + tails[axis]);
        const lanes both = fma(whole, (lanes)2, rest);
        square.hi = axis == 0 ? whole * whole : fma(whole, whole, square.hi);
        square.lo = axis == 0 ? rest * both : fma(rest, both, square.lo);
      }
      const Distance r = distance_near(square.hi + square.lo, square, medium, true);
      least = fmin(least, r.square);
      add_moderate(&run, sources.strengths + (size_t)j * VECTORS, r);
    }
    add(&block, run);
  }
  *path = *path == WIDE && least < 16 * quantum * quantum ? (lanes)NEAR : *path;
  return block;
}

typedef struct {
  __global const position* targets;
  __global const position* sources;
  ulong target, last_target, first_source;
  Wavenumber k;
} Originals;

INLINE Sums near_sum(const Pair* t, real radius, Block sources, Medium medium, Originals originals,
                     lanes* skipped) {
  const real limit = radius * CLOSE;
  const real close = MEDIUM != STATIC && limit > 1 ? INFINITY : fma(limit, limit, LEAST_SQUARE);
  Sums block = no_sums();
  for (uint begin = 0; begin < sources.count; begin += RUN) {
    const uint stop = min(begin + RUN, sources.count);
    Sums run = no_sums();
    UNROLLED_BY(1) for (uint j = begin; j < stop; ++j) {
      const real4 head = sources.heads[j], tail = sources.tails[j];
      Pair v[3] = {pair_minus(t[0], head.x, tail.x), pair_minus(t[1], head.y, tail.y),
                   pair_minus(t[2], head.z, tail.z)};
      Pair square = squared_length(v);
      lanes factor = 1;
      if (ANY(square.hi < close)) {
        const Point target =
            load_points(originals.targets, originals.target, originals.last_target, originals.k);
        const Point source = load_point(originals.sources, originals.first_source + j, originals.k);
        Pair d[3];
        separation(d, &target, &source, originals.k);
        const Pair exact = squared_length(d);
        const lanes apart = fabs(d[0].hi) + fabs(d[1].hi) + fabs(d[2].hi);
        EACH_AXIS v[axis].hi = square.hi < close ? d[axis].hi : v[axis].hi;
        square.lo = square.hi < close ? exact.lo : square.lo;
        square.hi = square.hi < close ? exact.hi : square.hi;
        // A square that underflows must not pass for a result.
        factor = apart == 0 ? (lanes)0 : square.hi < LEAST_SQUARE ? (lanes)INFINITY : factor;
        square.hi = apart == 0 ? (lanes)1 : square.hi;
        *skipped += apart == 0 ? (lanes)1 : (lanes)0;
      }
      const Distance r = distance_of(square, medium);
      __global const real2* strengths = sources.strengths + (size_t)j * STRENGTHS;
      if (DERIVED) {
        add_derived(&run, strengths, r.falloff * factor * r.gain, r, v, medium);
      } else {
        add_wave(&run, strengths, r.falloff * factor * r.gain, r.phase, 1);
      }
    }
    add(&block, run);
  }
  return block;
}

// The rounding error of d grows as radius * R0 / (R0 - radius), so both factors are bounded.
INLINE lanes choose_path(Distance r0, real radius, uint count) {
  if (DERIVED) return NEAR;
  lanes path = MEDIUM == STATIC || radius <= FAR_RADIUS ? FAR : NEAR;
  if (DISTANT_RADII > 0)
    path = path == FAR && r0.length >= DISTANT_RADII * radius ? (lanes)DISTANT : path;
#ifdef NATIVE
  if (MEDIUM == LOSSLESS && count == BLOCK)
    path = r0.length + radius <= PLAIN_REACH ? (lanes)PLAIN : path;
#endif
  path = r0.square >= 4 * LEAST_SQUARE && r0.length >= 2 * radius ? path : (lanes)NEAR;
  const lanes quantum = quantum_for(r0, radius);
  return path == NEAR && quantum >= LEAST_QUANTUM &&
                 quantum <= (MEDIUM == STATIC ? 1 / LEAST_QUANTUM : 1)
             ? (lanes)WIDE
             : path;
}

INLINE void take(Sums* block, Sums sums, lanes path, real taken) {
  EACH_VECTOR {
    block->of[v].re = path == taken ? sums.of[v].re : block->of[v].re;
    block->of[v].im = path == taken ? sums.of[v].im : block->of[v].im;
  }
}

// Writes sums[part][target][vector], for parts of `span` sources from `first_source` on.
__kernel GROUP_OF(GROUP) void sum_parts(
    ulong first, ulong items, __global const position* targets, ulong targets_offset,
    uint target_count, __global const position* sources, ulong sources_offset, ulong source_count,
    ulong first_source, uint span, real k_hi, real k_lo, int k_exponent, real turning_hi,
    real turning_lo, real growth_hi, real growth_lo, __global const real4* restrict centres,
    __global const real4* restrict heads, __global const real4* restrict tails,
    __global const real2* restrict strengths, __global real2* restrict sums, int counts,
    __global uint* tally) {
  const uint item = first + get_global_id(0);
  if (item >= items) return;
  const uint across = (target_count + LANES - 1) / LANES;
  const uint part = item / across;
  const uint target = (item - part * across) * LANES;
  const Wavenumber k = {k_hi, k_lo, k_exponent};
  const Medium medium = (Medium)(turning_hi, turning_lo, growth_hi, growth_lo);
  const ulong begin = first_source + (ulong)part * span;
  const ulong end = min(begin + span, source_count);
  Originals originals = {
      targets + targets_offset, sources + sources_offset, target, target_count - 1, 0, k};
  const Point point = load_points(originals.targets, target, originals.last_target, k);

  Sums sum = no_sums();
  lanes skipped = 0;
  for (ulong j = begin; j < end; j += BLOCK) {
    const Block own = {heads + j, tails + j, strengths + j * STRENGTHS, min(end - j, (ulong)BLOCK)};
    const real4 centre = centres[j / BLOCK];
    const Point anchor = load_point(originals.sources, j, k);
    Pair t[3];
    from_centre(t, &point, &anchor, centre, k);
    const Distance r0 = distance_of(squared_length(t), medium);

    lanes path = choose_path(r0, centre.w, own.count);
    Sums block = no_sums();
    if (DISTANT_RADII > 0 && ANY(path == DISTANT)) block = far_sum(true, t, r0, own, medium);
    if (ANY(path == FAR)) take(&block, far_sum(false, t, r0, own, medium), path, FAR);
#ifdef NATIVE
    if (MEDIUM == LOSSLESS && ANY(path == PLAIN)) take(&block, plain_sum(t, r0, own), path, PLAIN);
#endif
    if (ANY(path == WIDE)) {
      const Sums wide = wide_sum(t, quantum_for(r0, centre.w), own, medium, &path);
      take(&block, wide, path, WIDE);
    }
    if (ANY(path == NEAR)) {
      originals.first_source = j;
      take(&block, near_sum(t, centre.w, own, medium, originals, &skipped), path, NEAR);
    }
    add(&sum, block);
  }

  real re[VECTORS][LANES], im[VECTORS][LANES], skips[LANES];
  EACH_VECTOR {
    STORE_LANES(sum.of[v].re, re[v]);
    STORE_LANES(sum.of[v].im, im[v]);
  }
  STORE_LANES(counts ? skipped : 0, skips);
  sums += ((size_t)part * target_count + target) * VECTORS;
  UNROLLED for (int lane = 0; lane < LANES; ++lane) {
    if (target + lane < target_count) {
      EACH_VECTOR sums[lane * VECTORS + v] = (real2)(re[v][lane], im[v][lane]);
      count_skipped(tally, (uint)skips[lane]);
    }
  }
}
