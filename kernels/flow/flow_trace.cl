// Accumulation and basins, in a number of steps that grows with the logarithm of the longest river.
//
// Pointers are doubled: in round k each cell passes its sum to the cell 2^k steps downstream, and
// then points twice as far. That is done in each tile, then on the graph of the cells on the tiles'
// rims, and then in each tile again with what flows into it (Barnes, arXiv 1608.04431). Sums are
// integers, so the order of the atomics does not matter.
//
// SUMS is 0 for basins, and else the words of a sum. WEIGHT is 0 if each cell counts 1, and else
// the bits of a weight. With REAL_WEIGHTS those are floats, which become multiples of a power of
// two.

#define SIDE 32
#define CELLS (SIDE * SIDE)
#define NODES (4 * SIDE)   // For each tile's rim.
#define ENDED 0x80000000U  // A link with this bit has the cell where its path ends, and no node.
#define FOR_CELLS(n) for (uint n = get_local_id(0); n < CELLS; n += GROUP)

#if SUMS == 2
typedef ulong sum;
#define ADD_TO(words, value)                                                            \
  do {                                                                                  \
    const uint before = atomic_add(words, (uint)(value));                               \
    atomic_add((words) + 1, (uint)((value) >> 32) + (before + (uint)(value) < before)); \
  } while (0)
#define SUM_AT(words) upsample((words)[1], (words)[0])
#define CLEAR(words) ((words)[0] = (words)[1] = 0)
#define WIDTH 2
#else
typedef uint sum;
#define ADD_TO(words, value) atomic_add(words, value)
#define SUM_AT(words) (words)[0]
#define CLEAR(words) ((words)[0] = 0)
#define WIDTH 1
#endif

#if WEIGHT == 32
typedef uint weight;
#else
typedef ulong weight;
#endif
#define FRACTION (WEIGHT == 32 ? 23 : 52)
#define TOP_EXPONENT (WEIGHT == 32 ? 255 : 2047)

// `faults` has the first cell without a code, a cell on a cycle, a pour point on a missing cell,
// and a node whose link has not ended. Then comes the weights' greatest exponent.
enum { CYCLE = 1, DRY_POINT, UNFINISHED, EXPONENT };

#define TILE_PARAMETERS                                                            \
  __global const uchar *restrict ways, uint rows, uint columns,                    \
      __global const weight *restrict weights, ulong weights_offset, int headroom, \
      __global uint *faults

INLINE int exponent_of(weight bits) { return bits >> FRACTION & TOP_EXPONENT; }

__kernel GROUP_OF(GROUP) void find_exponent(ulong first, ulong end,
                                            __global const weight* restrict weights,
                                            ulong weights_offset, __global uint* faults) {
  uint greatest = 0;
  for (ulong i = 64 * (first + get_group_id(0) * GROUP) + get_local_id(0), n = 0; n < 64 && i < end;
       ++n, i += GROUP)
    greatest = max(greatest, (uint)exponent_of(weights[weights_offset + i]) % TOP_EXPONENT);
  atomic_max(faults + EXPONENT, greatest);
}

// The power of two of a sum's unit. The greatest weight is below 2^headroom units.
INLINE int unit_of(uint exponent, int headroom) {
  return max((int)exponent - TOP_EXPONENT / 2 + 1 - headroom, -1022);
}

// Rounds half away from zero. A NaN weighs nothing.
INLINE sum weight_at(ulong i, TILE_PARAMETERS) {
  if (WEIGHT == 0) return 1;
  const weight bits = weights[weights_offset + i];
  if (!REAL_WEIGHTS) return bits;
  const int exponent = exponent_of(bits), shift = max(exponent, 1) - TOP_EXPONENT / 2 - FRACTION -
                                                  unit_of(faults[EXPONENT], headroom);
  const ulong digits = (bits & ((1UL << FRACTION) - 1)) | (ulong)(exponent > 0) << FRACTION;
  const ulong size = exponent == TOP_EXPONENT || shift < -60 ? 0
                     : shift >= 0                            ? digits << shift
                                                             : ((digits >> (-shift - 1)) + 1) >> 1;
  return bits >> (WEIGHT + 63) % 64 ? -size : size;
}

// The bits of the nearest double to total * 2^unit, with no arithmetic in doubles.
INLINE ulong double_bits(long total, int unit) {
  const ulong size = abs(total);
  const int lead = clz(size);
  const ulong digits = size << lead >> 1, rounded = (digits + 511 + (digits >> 10 & 1)) >> 10;
  const ulong bits = min(((ulong)(unit + 1085 - lead) << 52) + rounded, 0x7ffUL << 52);
  return total == 0 ? 0 : bits | (total & LONG_MIN);
}

typedef struct {
  uint top, left, across;
} Tile;

INLINE Tile tile_of(uint index, uint columns) {
  const uint across = (columns + SIDE - 1) / SIDE;
  const Tile tile = {index / across * SIDE, index % across * SIDE, across};
  return tile;
}

INLINE bool is_on_rim(uint n) { return (n / SIDE + 1) % SIDE < 2 || (n + 1) % SIDE < 2; }

INLINE uint node_at(Tile tile, uint y, uint x) {
  const uint v = y % SIDE, u = x % SIDE;
  return (y / SIDE * tile.across + x / SIDE) * NODES + (v == 0          ? u
                                                        : v == SIDE - 1 ? SIDE + u
                                                        : u == 0        ? 2 * SIDE + v
                                                                        : 3 * SIDE + v);
}

INLINE uint way_at(Tile tile, uint n, __global const uchar* ways, uint rows, uint columns) {
  const uint y = tile.top + n / SIDE, x = tile.left + n % SIDE;
  return y < rows && x < columns ? ways[y * columns + x] : NO_CELL;
}

INLINE uint cell_in(Tile tile, uint n, uint columns) {
  return (tile.top + n / SIDE) * columns + tile.left + n % SIDE;
}

// The next cell of the tile, or CELLS.
INLINE uint next_in_tile(uint n, uint way) {
  const uint v = n / SIDE + rows_of(way % 8), u = n % SIDE + columns_of(way % 8);
  return way < OUTLET && v < SIDE && u < SIDE ? v * SIDE + u : CELLS;
}

// Where the path goes on from the last cell `n` that it has in the tile.
INLINE uint link_from(Tile tile, uint n, uint way, uint columns) {
  return way >= OUTLET ? ENDED | cell_in(tile, n, columns)
                       : node_at(tile, tile.top + n / SIDE + rows_of(way),
                                 tile.left + n % SIDE + columns_of(way));
}

// Leaves in the first half of `last` each cell's last one in the tile, or else one on a cycle.
INLINE void find_last_cells(Tile tile, __local ushort* last, __global const uchar* ways, uint rows,
                            uint columns) {
  FOR_CELLS(n) {
    const uint next = next_in_tile(n, way_at(tile, n, ways, rows, columns));
    last[n] = next < CELLS ? next : n;
  }
  // Each pass goes four times as far.
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLLED_BY(1) for (int pass = 0; pass < 3; ++pass) {
    FOR_CELLS(n) last[CELLS + n] = last[last[last[last[n]]]];
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_CELLS(n) last[n] = last[CELLS + last[CELLS + last[CELLS + last[CELLS + n]]]];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

__kernel GROUP_OF(GROUP) void clear_nodes(ulong first, ulong end, __global uint* restrict links,
                                          __global uint* restrict inflows,
                                          __global uint* restrict gains) {
  const ulong node = first + get_global_id(0);
  if (node >= end) return;
  links[node] = ENDED;
  if (SUMS > 0) CLEAR(inflows + WIDTH * node), CLEAR(gains + WIDTH * node);
}

// Gives each node its link, and what flows to it from the tile before.
__kernel GROUP_OF(GROUP) void link_tiles(ulong first, ulong end, TILE_PARAMETERS,
                                         __global uint* restrict links, __global uint* inflows) {
  __local ushort last[2 * CELLS];
  __local uint gathered[SUMS > 0 ? WIDTH * CELLS : 1];
  const Tile tile = tile_of(first / GROUP + get_group_id(0), columns);
  if (SUMS > 0) FOR_CELLS(n) CLEAR(gathered + WIDTH * n);
  find_last_cells(tile, last, ways, rows, columns);
  FOR_CELLS(n) {
    if (way_at(tile, n, ways, rows, columns) == NO_CELL) continue;
    const uint root = last[n], way = way_at(tile, root, ways, rows, columns);
    if (next_in_tile(root, way) < CELLS) {
      atomic_min(faults + CYCLE, cell_in(tile, root, columns));
      continue;
    }
    if (is_on_rim(n))
      links[node_at(tile, tile.top + n / SIDE, tile.left + n % SIDE)] =
          link_from(tile, root, way, columns);
    if (SUMS == 0 || way >= OUTLET) continue;
    const sum own = weight_at(cell_in(tile, n, columns), ways, rows, columns, weights,
                              weights_offset, headroom, faults);
    ADD_TO(gathered + WIDTH * root, own);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (SUMS > 0) FOR_CELLS(n) {
      const sum total = SUM_AT(gathered + WIDTH * n);
      if (total == 0) continue;
      __global uint* words =
          inflows +
          (ulong)WIDTH * link_from(tile, n, way_at(tile, n, ways, rows, columns), columns);
      ADD_TO(words, total);
    }
}

__kernel GROUP_OF(GROUP) void double_links(ulong first, ulong end,
                                           __global const uint* restrict links,
                                           __global uint* restrict doubled,
                                           __global const uint* restrict inflows,
                                           __global uint* gains, __global uint* faults) {
  __local uint unfinished[1];
  const ulong node = first + get_global_id(0);
  if (get_local_id(0) == 0) unfinished[0] = UINT_MAX;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (node < end) {
    uint link = links[node];
    if (link < ENDED) {
      const sum own = SUMS > 0 ? SUM_AT(inflows + WIDTH * node) : 0;
      if (own != 0) ADD_TO(gains + (ulong)WIDTH * link, own);
      link = links[link];
    }
    doubled[node] = link;
    if (link < ENDED) atomic_min(unfinished, link);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0 && unfinished[0] != UINT_MAX)
    atomic_min(faults + UNFINISHED, unfinished[0]);
}

#if SUMS > 0
__kernel GROUP_OF(GROUP) void take_gains(ulong first, ulong end, __global sum* restrict inflows,
                                         __global sum* restrict gains) {
  const ulong node = first + get_global_id(0);
  if (node >= end || gains[node] == 0) return;
  inflows[node] += gains[node];
  gains[node] = 0;
}

__kernel GROUP_OF(GROUP) void accumulate(ulong first, ulong end, TILE_PARAMETERS,
                                         __global const sum* restrict inflows,
                                         __global sum* restrict out, ulong out_offset) {
  __local ushort next[2][CELLS];
  __local uint gains[WIDTH * CELLS];
  __local sum sums[CELLS];
  const Tile tile = tile_of(first / GROUP + get_group_id(0), columns);
  FOR_CELLS(n) {
    const uint way = way_at(tile, n, ways, rows, columns);
    next[0][n] = next_in_tile(n, way);
    CLEAR(gains + WIDTH * n);
    sums[n] =
        way == NO_CELL
            ? 0
            : weight_at(cell_in(tile, n, columns), ways, rows, columns, weights, weights_offset,
                        headroom, faults) +
                  (is_on_rim(n) ? inflows[node_at(tile, tile.top + n / SIDE, tile.left + n % SIDE)]
                                : 0);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLLED_BY(1) for (int round = 0; round < 10; ++round) {
    FOR_CELLS(n) {
      const uint to = next[round % 2][n];
      if (to < CELLS) ADD_TO(gains + WIDTH * to, sums[n]);
      next[1 - round % 2][n] = to < CELLS ? next[round % 2][to] : CELLS;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_CELLS(n) {
      sums[n] += SUM_AT(gains + WIDTH * n);
      CLEAR(gains + WIDTH * n);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  FOR_CELLS(n) {
    if (tile.top + n / SIDE >= rows || tile.left + n % SIDE >= columns) continue;
    const uint i = cell_in(tile, n, columns);
    out[out_offset + i] = !REAL_WEIGHTS ? sums[n]
                          : ways[i] == NO_CELL
                              ? 0x7ffUL << 52 | 1UL << 51
                              : double_bits(sums[n], unit_of(faults[EXPONENT], headroom));
  }
}
#else
// The outlets are numbered in runs of 256 cells: each counts its own, and learns those before it.
#define RUN 256

__kernel GROUP_OF(GROUP) void count_outlets(ulong first, ulong runs,
                                            __global const uchar* restrict ways, uint cells,
                                            __global uint* restrict counts) {
  const uint run = first + get_global_id(0);
  if (run >= runs) return;
  uint count = 0;
  for (uint i = run * RUN; i < min(run * RUN + RUN, cells); ++i) count += ways[i] == OUTLET;
  counts[run] = count;
}

// One group. Leaves in `before` the outlets before each run.
__kernel GROUP_OF(GROUP) void sum_counts(uint runs, __global const uint* restrict counts,
                                         __global uint* restrict before) {
  __local uint shares[GROUP];
  const uint share = (runs + GROUP - 1) / GROUP, begin = get_local_id(0) * share,
             end = min(begin + share, runs);
  uint total = 0;
  for (uint run = begin; run < end; ++run) total += counts[run];
  shares[get_local_id(0)] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  total = 0;
  for (uint item = 0; item < get_local_id(0); ++item) total += shares[item];
  for (uint run = begin; run < end; total += counts[run++]) before[run] = total;
}

// Without `numbers`, the outlets get 0.
__kernel GROUP_OF(GROUP) void number_outlets(ulong first, ulong runs,
                                             __global const uchar* restrict ways, uint cells,
                                             __global const uint* restrict counts,
                                             __global const uint* restrict before, int numbers,
                                             __global uint* restrict out, ulong out_offset) {
  const uint run = first + get_global_id(0);
  if (run >= runs) return;
  for (uint i = run * RUN, found = 0; found < counts[run]; ++i) {
    if (ways[i] == OUTLET) out[out_offset + i] = numbers * (before[run] + ++found);
  }
}

// A pour point ends every path that reaches it.
__kernel GROUP_OF(GROUP) void place_points(ulong first, ulong end,
                                           __global const long* restrict points,
                                           __global uchar* ways, __global uint* out,
                                           ulong out_offset, __global uint* faults) {
  const ulong n = first + get_global_id(0);
  if (n >= end) return;
  if (ways[points[n]] == NO_CELL) atomic_min(faults + DRY_POINT, (uint)n);
  ways[points[n]] = OUTLET;
  out[out_offset + points[n]] = n + 1;
}

// The cells where paths end have their numbers in `out` already.
__kernel GROUP_OF(GROUP) void label(ulong first, ulong end, __global const uchar* restrict ways,
                                    uint rows, uint columns, __global const uint* restrict links,
                                    __global uint* out, ulong out_offset) {
  __local ushort last[2 * CELLS];
  const Tile tile = tile_of(first / GROUP + get_group_id(0), columns);
  find_last_cells(tile, last, ways, rows, columns);
  out += out_offset;
  FOR_CELLS(n) {
    const uint way = way_at(tile, n, ways, rows, columns);
    if (tile.top + n / SIDE >= rows || tile.left + n % SIDE >= columns || way == OUTLET) continue;
    const uint link = link_from(tile, last[n], way_at(tile, last[n], ways, rows, columns), columns);
    out[cell_in(tile, n, columns)] =
        way == NO_CELL ? 0 : out[(link < ENDED ? links[link] : link) - ENDED];
  }
}
#endif
