// The quotients by[i] / over[i] of the scaling.

// `by_step` and `over_step` are 1, or 0 for a single value.
#define FACTOR_PARAMETERS                                                             \
  __global const real *by, ulong by_offset, ulong by_step, __global const real *over, \
      ulong over_offset, ulong over_step, int has_over, ulong inner
#define FACTOR_ARGUMENTS by, by_offset, by_step, over, over_offset, over_step, has_over, inner

INLINE real factor_of(ulong block, FACTOR_PARAMETERS) {
  const real numerator = by[by_offset + block * by_step];
  return has_over ? divide(numerator, over[over_offset + block * over_step]) : numerator;
}
