// The direction in which each cell of a filled grid drains.
//
// A cell takes its steepest lower neighbour: the one with the greatest drop over distance, and of
// equal ones the first clockwise from east. A cell with no lower neighbour is an outlet or is flat.
// Flat cells that touch are level with each other. They drain down 2 L - H, where L counts the
// steps across the flat to a level cell that drains, and H those to higher ground (Barnes, Lehman
// and Mulla, 2014). relax.cl finds both counts.

typedef uint level;
#define BLOCKED UINT_MAX
#define UNREACHED (UINT_MAX - 1)
#define RULE_PARAMETERS
#define RULE_ARGUMENTS
INLINE level step_up(level steps) { return steps + 1; }
INLINE level floor_at(uint i) { return 0; }

INLINE real drop_between(cell high, cell low) {
#if FLOATING
  return PASTE(as_, REAL)(high) - PASTE(as_, REAL)(low);
#else
  return (real)(height_of(high) - height_of(low));
#endif
}

// Whether a / a_run > b / b_run. In float that is exact, with runs from 2^-40 to 1.
INLINE bool is_steeper(real a, real a_run, real b, real b_run) {
  if (REAL_BITS == 32 && a * b_run < 0x1p-80f && b * a_run < 0x1p-80f) a *= 0x1p110f, b *= 0x1p110f;
  const real p = a * b_run, q = b * a_run;
  return REAL_BITS == 64 || p != q ? p > q : fma(a, b_run, -p) > fma(b, a_run, -q);
}

// `runs` has each row's distances to the east, the south-east and the south.
__kernel GROUP_OF(GROUP) void steepest(ulong first, ulong end, GRID_PARAMETERS,
                                       __global const uchar* restrict marks, int rule,
                                       __global const real* restrict runs,
                                       __global uchar* restrict ways) {
  const uint i = first + get_global_id(0), y = i / columns, x = i - y * columns;
  if (i >= end) return;
  const cell own = grid[grid_offset + i];
  uint way = FLAT;
  real best = 0, best_run = 1;
  UNROLLED for (uint n = 0; n < 8; ++n) {
    const cell other = grid[grid_offset + cell_towards(n, y, x, rows, columns)];
    if (is_missing(other, (cell)nodata_bits) || height_of(other) >= height_of(own)) continue;
    const real drop = drop_between(own, other), run = runs[3 * (ulong)y + (n % 2 == 1 ? 1 : n % 4)];
    if (way == FLAT || is_steeper(drop, run, best, best_run)) way = n, best = drop, best_run = run;
  }
  if (way == FLAT && is_outlet(i, GRID_ARGUMENTS, marks, rule)) way = OUTLET;
  ways[i] = is_missing(own, (cell)nodata_bits) ? NO_CELL : way;
}

// Starts both counts at the flats' edges. They are two planes of `steps`.
__kernel GROUP_OF(GROUP) void seed_shores(ulong first, ulong end, GRID_PARAMETERS,
                                          __global const uchar* restrict ways,
                                          __global level* restrict steps) {
  const uint i = first + get_global_id(0), y = i / columns, x = i - y * columns;
  if (i >= end) return;
  level low = BLOCKED, high = BLOCKED;
  if (ways[i] == FLAT) {
    low = high = UNREACHED;
    const height own = height_of(grid[grid_offset + i]);
    UNROLLED for (uint n = 0; n < 8; ++n) {
      const uint j = cell_towards(n, y, x, rows, columns);
      const bool is_higher = height_of(grid[grid_offset + j]) > own;
      if (ways[j] < NO_CELL) low = is_higher ? low : 1;
      if (ways[j] < NO_CELL) high = is_higher ? 1 : high;
    }
  }
  steps[i] = low;
  steps[end + i] = high;
}

// A flat that reaches no outlet keeps its water, so each of its cells is an end.
__kernel GROUP_OF(GROUP) void cross_flats(ulong first, ulong end, GRID_PARAMETERS,
                                          __global const level* restrict steps,
                                          __global uchar* restrict ways) {
  const uint i = first + get_global_id(0), y = i / columns, x = i - y * columns;
  if (i >= end || steps[i] == BLOCKED) return;
  const level own = steps[i];
  uint way = OUTLET;
  long least = LONG_MAX;
  UNROLLED for (uint n = 0; n < 8; ++n) {
    const uint j = cell_towards(n, y, x, rows, columns);
    const bool is_open = own == 1 ? steps[j] == BLOCKED && height_of(grid[grid_offset + j]) ==
                                                               height_of(grid[grid_offset + i])
                                  : j != i && steps[j] < UNREACHED;
    const long rank = own == 1 ? 0 : 2 * (long)steps[j] - steps[end + j];
    if (is_open && rank < least) way = n, least = rank;
  }
  ways[i] = way;
}
