// The steps of a fast sum that only move values, and what the others share. The core's
// workloads/field/fast has the method, and makes each step's tables. Offsets count reals.
//
// Strengths are `count` complex weights and then, with DIPOLES, three components for each.

#define STEP __kernel GROUP_OF(GROUP)
#define TAKE_ITEM()                            \
  const ulong item = first + get_global_id(0); \
  if (item >= end) return

// Item i adds to target targets[i], for the weight vector *vector. A target's size sums the
// magnitudes of all that it receives.
#define OUTPUT_BUFFERS                                                   \
  __global real *out, __global real *sizes, __global const long *vector, \
      __global const uint *targets
#define OUTPUT_INTEGERS long out_offset, long vectors
#define OUTPUT_OF(target) (out + out_offset + ((target)*vectors + *vector) * 2 * COMPONENTS)
#define OUTPUT OUTPUT_OF(targets[item]), sizes + targets[item]
#define EACH_COMPONENT UNROLLED for (int c = 0; c < COMPONENTS; ++c)

#if LANES == 1
INLINE void add_output(__global real* out, __global real* size, const Complex* sums, real factor_re,
                       real factor_im) {
  real own = 0;
  EACH_COMPONENT {
    Complex total = {out[2 * c], out[2 * c + 1]};
    add_product(&total, factor_re, factor_im, sums[c]);
    own += fabs(total.re - out[2 * c]) + fabs(total.im - out[2 * c + 1]);
    out[2 * c] = canonical(total.re);
    out[2 * c + 1] = canonical(total.im);
  }
  *size += own;
}

// Applies a real 3x3 matrix.
INLINE void turn(Complex* to, __global const real* matrix, const Complex* from) {
  EACH_AXIS {
    to[axis] = scaled(from[0], matrix[3 * axis]);
    add_scaled(to + axis, from[1], matrix[3 * axis + 1]);
    add_scaled(to + axis, from[2], matrix[3 * axis + 2]);
  }
}

STEP void find_changes(ulong first, ulong end, __global const uint* now, __global const uint* kept,
                       __global uint* flag, long word_offset) {
  TAKE_ITEM();
  if (now[word_offset + item] != kept[item]) atomic_or(flag, 1);
}

STEP void clear_values(ulong first, ulong end, __global real* out, long out_offset) {
  TAKE_ITEM();
  out[out_offset + item] = 0;
}

// Of every `step`-th target, gives the highest priority, with that target's size and turn. A
// priority is a size over the root of a number that the target's index spreads evenly up to 1.
// Then come their outputs' largest real, and the sum of their squares in that unit.
STEP void rank_targets(ulong first, ulong end, OUTPUT_BUFFERS, __global real* restrict ranks,
                       OUTPUT_INTEGERS, long count, long step, real least) {
  TAKE_ITEM();
  real highest = 0, its_size = 0, its_turn = 0, turn = 0, unit = least, squares = 0;
  UNROLLED_BY(4) for (ulong target = item; target < count; target += step, ++turn) {
    uint chance = ((uint)target + 1) * 0x9e3779b9;
    chance = (chance ^ chance >> 15) * 0x85ebca6b;
    const real size = sizes[target] < INFINITY ? sizes[target] : INFINITY;
    const real priority = size * rsqrt_of_twice((real)((chance >> 8) + 1) * LITERAL(0x1p-25));
    its_size = priority > highest ? size : its_size;
    its_turn = priority > highest ? turn : its_turn;
    highest = priority > highest ? priority : highest;

    __global const real* const own = OUTPUT_OF(target);
    const real earlier = unit;
    UNROLLED for (int n = 0; n < 2 * COMPONENTS; ++n) unit =
        fabs(own[n]) > unit ? fabs(own[n]) : unit;
    const real inverse = divide(1, unit);
    squares *= (earlier * inverse) * (earlier * inverse);
    UNROLLED for (int n = 0; n < 2 * COMPONENTS; ++n) squares =
        fma(own[n] * inverse, own[n] * inverse, squares);
  }
  ranks += 5 * item;
  ranks[0] = highest;
  ranks[1] = its_size;
  ranks[2] = its_turn;
  ranks[3] = unit;
  ranks[4] = squares;
}

STEP void pick_values(ulong first, ulong end, OUTPUT_BUFFERS, __global real* picked,
                      OUTPUT_INTEGERS) {
  TAKE_ITEM();
  picked[item] = OUTPUT_OF(targets[item / (2 * COMPONENTS)])[item % (2 * COMPONENTS)];
}

INLINE Complex value_at(__global const real* values, long index, long reals) {
  return complex_of(values[index * reals], reals == 2 ? values[index * reals + 1] : 0);
}

STEP void gather_strengths(ulong first, ulong end, __global const real* weights,
                           __global const real* dipoles, __global const long* vector,
                           __global const uint* sources, __global const real* matrix,
                           __global real2* strengths, long weights_offset, long weight_reals,
                           long dipoles_offset, long dipole_reals, long vectors, long count) {
  TAKE_ITEM();
  const long index = sources[item] * vectors + *vector;
  const Complex weight = value_at(weights + weights_offset, index, weight_reals);
  strengths[item] = (real2)(weight.re, weight.im);
  if (!DIPOLES) return;
  Complex given[3], turned[3];
  EACH_AXIS given[axis] = value_at(dipoles + dipoles_offset, 3 * index + axis, dipole_reals);
  turn(turned, matrix, given);
  EACH_AXIS strengths[count + 3 * item + axis] = (real2)(turned[axis].re, turned[axis].im);
}

// A target's shares are the first of its values, the step to the next, and their count.
STEP void add_values(ulong first, ulong end, OUTPUT_BUFFERS, __global const uint* shares,
                     __global const real* values, OUTPUT_INTEGERS, real factor_re, real factor_im) {
  TAKE_ITEM();
  shares += 3 * item;
  Complex sums[3] = {{0, 0}, {0, 0}, {0, 0}};
  for (long n = 0; n < shares[2]; ++n)
    EACH_COMPONENT add_scaled(sums + c,
                              value_at(values, (shares[0] + n * shares[1]) * COMPONENTS + c, 2), 1);
  add_output(OUTPUT, sums, factor_re, factor_im);
}

// The next Chebyshev polynomial and this one, from this one and the last.
INLINE real2 next_degree(real2 own, real x) { return (real2)(fma(2 * x, own.x, -own.y), own.x); }

// A Chebyshev series in three coordinates, by Clenshaw's recurrence along the first.
STEP void add_series(ulong first, ulong end, OUTPUT_BUFFERS,
                     __global const real* restrict coordinates,
                     __global const real2* restrict carriers, __global const real2* restrict series,
                     OUTPUT_INTEGERS, long width, long height, long depth) {
  TAKE_ITEM();
  const real x = coordinates[3 * item], y = coordinates[3 * item + 1],
             z = coordinates[3 * item + 2];
  Complex sums[3];
  EACH_COMPONENT sums[c] = complex_of(0, 0);
  real2 deep = (real2)(1, z);
  for (int plane = 0; plane < (int)depth; ++plane, deep = next_degree(deep, z)) {
    real2 down = (real2)(1, y);
    for (int row = 0; row < (int)height;
         ++row, down = next_degree(down, y), series += width * COMPONENTS) {
      EACH_COMPONENT {
        real2 own = 0, later = 0;
        UNROLLED_BY(4) for (int n = width - 1; n > 0; --n) {
          const real2 next = fma((real2)(2 * x), own, series[n * COMPONENTS + c] - later);
          later = own;
          own = next;
        }
        const real2 sum = fma((real2)x, own, series[c] - later);
        add_scaled(sums + c, complex_of(sum.x, sum.y), down.x * deep.x);
      }
    }
  }
  add_output(OUTPUT, sums, carriers[item].x, carriers[item].y);
}

// The grid's kernel: a table by the squared distance, and beyond that a factor times exp(ikr) / r.
STEP void sample_kernel(ulong first, ulong end, __global const real2* table, __global real2* taps,
                        long table_size, long width, long height, long first_x, long first_y,
                        long first_z, real factor_re, real factor_im, real turning_hi,
                        real turning_lo, real growth_hi, real growth_lo) {
  TAKE_ITEM();
  ulong z = item;
  const long x = first_x + take_digit(&z, width);
  const long y = first_y + take_digit(&z, height);
  const long square = x * x + y * y + (first_z + (long)z) * (first_z + (long)z);
  if (square < table_size) {
    taps[item] = table[square];
    return;
  }
  const Pair exact =
      exact_sum((real)(int)(square >> 22) * LITERAL(0x1p22), (real)(int)(square & 0x3fffff));
  const real falloff = rsqrt_of_twice(exact.hi + exact.hi);
  Pair r = {2 * exact.hi * falloff, 0};
  r.lo = (fma(-r.hi, r.hi, exact.hi) + exact.lo) * falloff;
  const Pair exponent = pair_times(r, growth_hi, growth_lo),
             phase = pair_times(r, turning_hi, turning_lo);
  Complex tap = {0, 0};
  add_product(&tap, factor_re, factor_im,
              polar(2 * falloff * power_of_two(exponent.hi, exponent.lo),
                    within_a_turn(phase.hi) + phase.lo, 1));
  taps[item] = (real2)(tap.re, tap.im);
}
#endif
