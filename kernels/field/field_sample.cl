// The sum of exp(ikR) / R at a few targets in plain double precision, to guard a direct sum. It
// reads the job's own arrays, whatever their types. Offsets count an array's own reals.
//
// A sum is of one target and one weight vector. It has 2 COMPONENTS reals and then its size, the
// magnitudes of its terms added up.

#define SUM_REALS (2 * COMPONENTS + 1)

INLINE real real_at(__global const real* values, long index, long bytes) {
  return bytes == 8 ? values[index] : ((__global const float*)values)[index];
}

INLINE Complex strength_at(__global const real* values, long offset, long index, long reals,
                           long bytes) {
  return complex_of(real_at(values, offset + index * reals, bytes),
                    reals == 2 ? real_at(values, offset + index * reals + 1, bytes) : 0);
}

INLINE Complex product(Complex a, Complex b) {
  Complex result = {0, 0};
  add_product(&result, a.re, a.im, b);
  return result;
}

// Each sum is made by `shares` items, which take the sources in turn.
STEP void sum_sample(ulong first, ulong end, __global const real* targets,
                     __global const real* sources, __global const real* weights,
                     __global const real* dipoles, __global const long* chosen,
                     __global real* restrict parts, long targets_offset, long sources_offset,
                     long position_bytes, long weights_offset, long weight_reals,
                     long dipoles_offset, long dipole_reals, long bytes, long vectors, long count,
                     long shares, real k_re, real k_im, real turning, real growth) {
  TAKE_ITEM();
  ulong rest = item;
  const long share = take_digit(&rest, shares), vector = take_digit(&rest, vectors);
  real target[3], size = 0;
  EACH_AXIS target[axis] =
      real_at(targets, targets_offset + 3 * chosen[rest] + axis, position_bytes);
  Complex sums[3] = {{0, 0}, {0, 0}, {0, 0}};
  for (long source = share; source < count; source += shares) {
    real apart[3], square = 0;
    EACH_AXIS {
      apart[axis] =
          target[axis] - real_at(sources, sources_offset + 3 * source + axis, position_bytes);
      square = fma(apart[axis], apart[axis], square);
    }
    if (apart[0] == 0 && apart[1] == 0 && apart[2] == 0) continue;
    const real inverse = 2 * rsqrt_of_twice(square + square), r = square * inverse;
    const real amplitude = growth == 0 ? inverse : inverse * power_of_two(growth * r, 0);
    const Complex rate = {-k_im - inverse, k_re}, wave = polar(amplitude, r, turning);

    const long index = source * vectors + vector;
    const Complex weight = strength_at(weights, weights_offset, index, weight_reals, bytes);
    const real steepest = fabs(k_re) + fabs(k_im) + 2 * inverse;
    real strength = fabs(weight.re) + fabs(weight.im);
    Complex dipole[3], along = {0, 0};
    if (DIPOLES) EACH_AXIS {
        dipole[axis] = strength_at(dipoles, dipoles_offset, 3 * index + axis, dipole_reals, bytes);
        add_scaled(&along, dipole[axis], -apart[axis] * inverse);
        strength += (fabs(dipole[axis].re) + fabs(dipole[axis].im)) * steepest;
      }
    size += amplitude * strength * (GRADIENT ? steepest : 1);

    const Complex slope = product(rate, wave), spread = scaled(slope, inverse);
    Complex bend = product(complex_of(k_im * k_im - k_re * k_re, -2 * k_re * k_im), wave);
    add_scaled(&bend, spread, -3);
    Complex radial = product(weight, GRADIENT ? slope : wave);
    if (DIPOLES) add_product(&radial, along.re, along.im, GRADIENT ? bend : slope);
    EACH_COMPONENT {
      add_scaled(sums + c, radial, GRADIENT ? apart[c] * inverse : 1);
      if (GRADIENT && DIPOLES) add_product(sums + c, -dipole[c].re, -dipole[c].im, spread);
    }
  }
  parts += item * SUM_REALS;
  EACH_COMPONENT vstore2((real2)(sums[c].re, sums[c].im), c, parts);
  parts[SUM_REALS - 1] = size;
}

// Adds up one real of a sum, and puts the output's own beside it.
STEP void add_sample(ulong first, ulong end, __global const real* out, __global const long* chosen,
                     __global const real* restrict parts, __global real2* restrict pairs,
                     long out_offset, long bytes, long vectors, long shares) {
  TAKE_ITEM();
  ulong rest = item;
  const long part = take_digit(&rest, SUM_REALS);
  parts += rest * shares * SUM_REALS + part;
  real sum = 0;
  UNROLLED_BY(8) for (long share = 0; share < shares; ++share) sum += parts[share * SUM_REALS];
  const long vector = take_digit(&rest, vectors);
  const long at = out_offset + (chosen[rest] * vectors + vector) * 2 * COMPONENTS + part;
  pairs[item] = (real2)(sum, part < 2 * COMPONENTS ? real_at(out, at, bytes) : 0);
}
