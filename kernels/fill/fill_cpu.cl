// The bidding of fill.cl for a CPU. A work-item keeps a list of the edges in one tile that join two
// components, and drops those that a lower edge between the same two makes useless. So the lists
// shrink with the components, even where their borders stay long.
//
// An edge is 16 bits: a cell of the tile, and one of the four directions that lead to later cells.

#define TILE_ROWS 64
#define TILE_COLUMNS 256
#define SEEN \
  (2048 / WORDS)  // Pairs of components that are remembered; a collision only costs time.

typedef struct {
  uint cell, other;
} Ends;

// Directions 0 to 3 are east, south-west, south and south-east.
INLINE Ends ends_of(uint edge, uint corner, uint columns) {
  const uint cell = corner + edge / 4 / TILE_COLUMNS * columns + edge / 4 % TILE_COLUMNS;
  const Ends ends = {cell, cell + (edge % 4 == 0 ? 1 : columns + edge % 4 - 2)};
  return ends;
}

// It writes every edge and keeps some, since no branch on terrain can be predicted.
INLINE uint list_edges(__global ushort* edges, __global const uint* links, uint top, uint left,
                       uint rows, uint columns, int diagonals) {
  uint count = 0;
  for (uint y = top; y < min(top + TILE_ROWS, rows); ++y) {
    __global const uint* row = links + y * columns;
    __global const uint* below = y + 1 < rows ? row + columns : row;
    for (uint x = left; x < min(left + TILE_COLUMNS, columns); ++x) {
      const uint own = row[x];
      const bool west = x > 0, east = x + 1 < columns, slants = diagonals && y + 1 < rows;
      const uint others[4] = {row[x + east], slants && west ? below[x - 1] : own, below[x],
                              slants && east ? below[x + 1] : own};
      UNROLLED for (int direction = 0; direction < 4; ++direction) {
        edges[count] = ((y - top) * TILE_COLUMNS + x - left) * 4 + direction;
        count += (others[direction] != own) & (max(others[direction], own) != NONE);
      }
    }
  }
  return count;
}

INLINE void bid_for(__global uint* bids, ulong basins, int stage, uint own, uint beyond,
                    height pass) {
  bool leads = own != 0;
  UNROLLED for (int row = 0; row <= WORDS; ++row) {
    const uint word = bid_word(row, pass, beyond);
    if (row < stage) leads &= bids[row * basins + own] == word;
    if (leads && row == stage) atomic_min(bids + row * basins + own, word);
  }
}

// Stage 0 also thins the lists, and counts what is left of them, up to their tiles' cells.
__kernel GROUP_OF(1) void bid_edges(ulong first, ulong tiles, GRID_PARAMETERS,
                                    __global const uint* restrict links,
                                    __global const uint* restrict components, ulong basins,
                                    __global uint* bids, int stage, __global ushort* restrict edges,
                                    int has_list, __global uint* restrict counts,
                                    __global uint* counter) {
  __local ulong seen_pairs[SEEN];
  __local height seen_passes[SEEN];
  __local ushort seen_places[SEEN];
  const uint tile = first + get_global_id(0), across = (columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
  const uint top = tile / across * TILE_ROWS, left = tile % across * TILE_COLUMNS;
  const uint corner = top * columns + left, cells = rows * columns,
             tile_rows = min(rows - top, (uint)TILE_ROWS);
  grid += grid_offset;
  edges += 4 * ((ulong)top * columns + (ulong)left * tile_rows);
  uint count =
      has_list ? counts[tile] : list_edges(edges, links, top, left, rows, columns, diagonals);

  if (stage == 0 && count > 0) {
    for (int slot = 0; slot < SEEN; ++slot)
      seen_pairs[slot] = seen_passes[slot] = seen_places[slot] = 0;
    uint kept = 0;
    for (uint n = 0; n < count; ++n) {
      const uint edge = edges[n];
      const Ends ends = ends_of(edge, corner, columns);
      const uint a = components[links[ends.cell] - cells],
                 b = components[links[ends.other] - cells];
      if (a == b) continue;
      const height pass = max(height_of(grid[ends.cell]), height_of(grid[ends.other]));
      const ulong pair = upsample(max(a, b), min(a, b));
      const uint slot =
          (pair * 0x9e3779b97f4a7c15UL >> 32) / (0x100000000UL / SEEN);  // The golden ratio.
      const bool is_new = seen_pairs[slot] != pair;
      const bool is_lowest = is_new | (pass < seen_passes[slot]);
      const uint place = is_new ? kept : seen_places[slot];
      // An edge that loses goes where it came from, which is beyond those kept.
      edges[is_lowest ? place : n] = edge;
      seen_pairs[slot] = pair;
      seen_passes[slot] = is_lowest ? pass : seen_passes[slot];
      seen_places[slot] = place;
      kept += is_new;
    }
    count = kept;
    atomic_add(counter, min(count, tile_rows * min(columns - left, (uint)TILE_COLUMNS)));
  }
  counts[tile] = count;

  for (uint n = 0; n < count; ++n) {
    const Ends ends = ends_of(edges[n], corner, columns);
    const uint a = components[links[ends.cell] - cells], b = components[links[ends.other] - cells];
    const height pass = max(height_of(grid[ends.cell]), height_of(grid[ends.other]));
    bid_for(bids, basins, stage, a, b, pass);
    bid_for(bids, basins, stage, b, a, pass);
  }
}
