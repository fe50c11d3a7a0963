// The fill with an epsilon: W = max(Z, step(the least W around)), which relax.cl solves from the
// outlets inwards. A step adds the epsilon, rises by at least one float, and passes over nodata.

typedef height level;
// As heights, both are NaNs.
#define BLOCKED ((level)-1)
#define UNREACHED ((level)-2)

#define RULE_PARAMETERS \
  , __global const cell *restrict grid, ulong grid_offset, ulong nodata_bits, ulong epsilon_bits
#define RULE_ARGUMENTS , grid, grid_offset, nodata_bits, epsilon_bits

INLINE cell cell_at(level key) { return sortable((cell)HEIGHT_OF(key)); }

#if RELAXES
// -0 has no key of its own.
INLINE level next_level(level key) {
  return key + (key != height_of(INFINITY_BITS)) + (key == height_of(0) - 2);
}

INLINE level step_up(level key RULE_PARAMETERS) {
  const real sum = PASTE(as_, REAL)(cell_at(key)) + PASTE(as_, REAL)((cell)epsilon_bits);
  const level raised = max(height_of(PASTE(as_, CELL)(sum)), next_level(key));
  return HAS_NODATA && raised == height_of((cell)nodata_bits) ? next_level(raised) : raised;
}

INLINE level floor_at(uint i RULE_PARAMETERS) { return height_of(grid[grid_offset + i]); }
#endif

__kernel GROUP_OF(GROUP) void seed_outlets(ulong first, ulong end, GRID_PARAMETERS,
                                           __global const uchar* restrict marks, int rule,
                                           __global level* restrict levels) {
  const ulong i = first + get_global_id(0);
  if (i >= end) return;
  const cell ground = grid[grid_offset + i];
  levels[i] = is_missing(ground, (cell)nodata_bits)       ? BLOCKED
              : is_outlet(i, GRID_ARGUMENTS, marks, rule) ? height_of(ground)
                                                          : UNREACHED;
}

__kernel GROUP_OF(GROUP) void raise_ground(ulong first, ulong end,
                                           __global const cell* restrict grid, ulong grid_offset,
                                           __global const level* restrict levels,
                                           __global cell* restrict out, ulong out_offset,
                                           __global uint* unreached) {
  const ulong i = first + get_global_id(0);
  if (i >= end) return;
  const cell ground = grid[grid_offset + i];
  const level water = levels[i];
  out[out_offset + i] = is_nan(ground)                                   ? NAN_BITS
                        : water < UNREACHED && water > height_of(ground) ? cell_at(water)
                                                                         : ground;
  if (water == UNREACHED) atomic_inc(unreached);
}
