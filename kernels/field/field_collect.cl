// The two parts of the field that a target collects on a grid: the smooth one through the window
// of field_spread.cl, and the short one from the sources in the 5x5x5 bins around it.

#define MIDDLE (WINDOW / 2 - 1)
#define DEGREE (2 * WINDOW)
#define DAMPED 1

INLINE real window_at(real apart, real steepness) {
  return power_of_two(steepness * (apart * apart), 0);
}

STEP void add_smooth_part(ulong first, ulong end, OUTPUT_BUFFERS,
                          __global const uint* restrict corners,
                          __global const real* restrict offsets,
                          __global const real* restrict matrix, __global const real2* restrict grid,
                          OUTPUT_INTEGERS, long width, long height, real steepness, real factor_re,
                          real factor_im) {
  TAKE_ITEM();
  offsets += 3 * item;
  grid += corners[item];
  real weights[WINDOW];
  UNROLLED for (int n = 0; n < WINDOW; ++n) weights[n] =
      window_at((n - MIDDLE) - offsets[0], steepness);
  Complex sums[3] = {{0, 0}, {0, 0}, {0, 0}};
  UNROLLED_BY(1) for (int down = 0; down < WINDOW; ++down) {
    const real y = (down - MIDDLE) - offsets[1], own = window_at(y, steepness);
    UNROLLED_BY(1) for (int deep = 0; deep < WINDOW; ++deep) {
      const real z = (deep - MIDDLE) - offsets[2], both = own * window_at(z, steepness);
      __global const real2* row = grid + (deep * height + down) * width;
      Complex plain = {0, 0}, sloped = {0, 0};
      UNROLLED for (int n = 0; n < WINDOW; ++n) {
        const Complex cell = {row[n].x, row[n].y};
        add_scaled(&plain, cell, weights[n]);
        if (GRADIENT) add_scaled(&sloped, cell, weights[n] * ((n - MIDDLE) - offsets[0]));
      }
      add_scaled(sums, GRADIENT ? sloped : plain, both);
      if (GRADIENT) add_scaled(sums + 1, plain, both * y);
      if (GRADIENT) add_scaled(sums + 2, plain, both * z);
    }
  }
  Complex turned[3];
  if (GRADIENT) turn(turned, matrix, sums);
  add_output(OUTPUT, GRADIENT ? turned : sums, factor_re, factor_im);
}

INLINE Complex polynomial(__global const real2* restrict powers, real x, real factor) {
  Complex sum = {powers[0].x, MEDIUM == DAMPED ? powers[0].y : 0};
  UNROLLED for (int n = 1; n <= DEGREE; ++n) {
    sum.re = horner(sum.re, x, powers[n].x);
    if (MEDIUM == DAMPED) sum.im = horner(sum.im, x, powers[n].y);
  }
  return scaled(sum, factor);
}

// An item is a target, its bin, a slice and the count of slices, which take runs of sources in
// turn. A position is the sum of PARTS vectors, and `scale` turns differences into cells.
STEP void sum_short_part(ulong first, ulong end, __global const uint4* restrict items,
                         __global const real4* restrict places,
                         __global const uint* restrict starts,
                         __global const real4* restrict sources,
                         __global const real2* restrict strengths,
                         __global const real2* restrict powers, __global uint* tally,
                         __global real2* restrict values, long count, long width, long height,
                         real scale, real reach, real two_over_reach) {
  TAKE_ITEM();
  const uint4 task = items[item];
  uint run = task.z;
  real4 place[PARTS];
  UNROLLED for (int part = 0; part < PARTS; ++part) place[part] =
      places[(ulong)task.x * PARTS + part];
  Complex sums[3] = {{0, 0}, {0, 0}, {0, 0}};
  uint skipped = 0;
  UNROLLED_BY(1) for (int row = 0; row < 25; ++row) {
    __global const uint* middle = starts + task.y + ((row / 5 - 2) * height + row % 5 - 2) * width;
    const uint start = middle[-2], stop = middle[3], runs = (stop - start + 255) / 256;
    for (; run < runs; run += task.w) {
      const uint begin = start + 256 * run;
      Complex some[3] = {{0, 0}, {0, 0}, {0, 0}};
      for (uint n = begin; n < min(begin + 256, stop); ++n) {
        real4 apart = place[0] - sources[(ulong)n * PARTS];
        UNROLLED for (int part = 1; part < PARTS; ++part) apart =
            (apart + place[part]) - sources[(ulong)n * PARTS + part];
        apart *= scale;
        const real square = fma(apart.x, apart.x, fma(apart.y, apart.y, apart.z * apart.z));
        if (square >= reach * reach) continue;
        real inverse = 2 * rsqrt_of_twice(square + square);
        const real x = fma(square * inverse, two_over_reach, (real)-1);
        Radial g;
        g.value = polynomial(powers, x, inverse);
        g.slope = polynomial(powers + DEGREE + 1, x, inverse * inverse);
        g.spread = scaled(g.slope, inverse);
        g.bend = polynomial(powers + 2 * (DEGREE + 1), x, inverse * inverse * inverse);
        if (square < LEAST_SQUARE) {
          // A square that underflows must not pass for a result.
          const bool coincides = apart.x == 0 && apart.y == 0 && apart.z == 0;
          __global const real2* own = powers + 3 * (DEGREE + 1);
          g.value = complex_of(own[0].x, own[0].y);
          g.spread = complex_of(own[1].x, own[1].y);
          g.slope = g.bend = complex_of(0, 0);
          inverse = 0;
          if (!coincides) g.value.re = g.slope.re = INFINITY;
          skipped += coincides;
        }
        const real unit[3] = {apart.x * inverse, apart.y * inverse, apart.z * inverse};
        add_term(some, strengths[n], strengths + count + 3 * (ulong)n, unit, g);
      }
      EACH_COMPONENT add_scaled(sums + c, some[c], 1);
    }
    run -= runs;
  }
  count_skipped(tally, skipped);
  EACH_COMPONENT values[item * COMPONENTS + c] = (real2)(sums[c].re, sums[c].im);
}
