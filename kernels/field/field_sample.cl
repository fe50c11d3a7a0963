// The sum of exp(ikR) / R at a few targets in plain double precision, to guard a direct sum. It
// reads the job's own arrays, whatever their types. Offsets count an array's own reals.
//
// A sum is of one target and one weight vector. It has 2 COMPONENTS reals, then its size, which is
// the magnitudes of its terms added up, and then the squares of a share of the output.

#define SUM_REALS (2 * COMPONENTS + 2)
#define TEAM 128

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

// Each sum is made by `teams` teams of items, which take the sources in turn. A team writes the
// reals of its part, each with the output's own beside it. Where groups are smaller than teams, a
// team's first group does all its work.
STEP void sum_sample(ulong first, ulong end, __global const real* targets,
                     __global const real* sources, __global const real* weights,
                     __global const real* dipoles, __global const real* out,
                     __global const long* chosen, __global real2* restrict pairs,
                     long targets_offset, long sources_offset, long position_bytes,
                     long weights_offset, long weight_reals, long dipoles_offset, long dipole_reals,
                     long out_offset, long bytes, long vectors, long count, long target_count,
                     long chosen_count, long teams, real k_re, real k_im, real turning,
                     real growth) {
  __local real parts[GROUP * SUM_REALS];
  const ulong item = first + get_global_id(0);
  const bool is_first = item % TEAM < GROUP;
  ulong rest = item / TEAM;
  const long team = take_digit(&rest, teams), vector = take_digit(&rest, vectors);
  real target[3], size = 0;
  EACH_AXIS target[axis] =
      real_at(targets, targets_offset + 3 * chosen[rest] + axis, position_bytes);
  Complex sums[3] = {{0, 0}, {0, 0}, {0, 0}};
  for (long source = team * GROUP + get_local_id(0); is_first && source < count;
       source += teams * GROUP) {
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
  real squares = 0;
  for (long n = (rest * teams + team) * GROUP + get_local_id(0); is_first && n < target_count;
       n += chosen_count * teams * GROUP) {
    EACH_COMPONENT {
      const Complex value =
          strength_at(out, out_offset, (n * vectors + vector) * COMPONENTS + c, 2, bytes);
      squares = fma(value.re, value.re, fma(value.im, value.im, squares));
    }
  }
  __local real* const own = parts + get_local_id(0) * SUM_REALS;
  EACH_COMPONENT own[2 * c] = sums[c].re, own[2 * c + 1] = sums[c].im;
  own[SUM_REALS - 2] = size;
  own[SUM_REALS - 1] = squares;
  barrier(CLK_LOCAL_MEM_FENCE);

  out_offset += (chosen[rest] * vectors + vector) * 2 * COMPONENTS;
  for (uint part = get_local_id(0); is_first && part < SUM_REALS; part += GROUP) {
    real sum = 0;
    UNROLLED_BY(8) for (uint n = 0; n < GROUP; ++n) sum += parts[n * SUM_REALS + part];
    pairs[item / TEAM * SUM_REALS + part] =
        (real2)(sum, part < 2 * COMPONENTS ? real_at(out, out_offset + part, bytes) : 0);
  }
}
