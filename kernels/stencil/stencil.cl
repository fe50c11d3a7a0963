// The minimum of each cell's 8 neighbours, for a grid in C order, on the keys of cells.cl.
//
// A work-item writes ROWS rows of LANES cells. It issues all its loads first, with clamped
// indices, and applies the edges by selects afterwards: branches round the loads stall them.
// ALIGNED says that every such run of cells is a whole, aligned vector.

INLINE void load_run(cell* run, __global const cell* row, ulong x, ulong columns) {
  if (ALIGNED) {
    STORE_LANES(*(__global const cells*)(row + x), run + 1);
  } else {
    UNROLLED for (int i = 0; i < LANES; ++i) run[i + 1] = row[min(x + i, columns - 1)];
  }
  run[0] = row[x - (x > 0)];
  run[LANES + 1] = row[min(x + LANES, columns - 1)];
}

INLINE void store_run(const cell* run, __global cell* row, ulong x, ulong columns) {
  if (ALIGNED) {
    *(__global cells*)(row + x) = LOAD_LANES(run);
  } else {
    UNROLLED for (int i = 0; i < LANES; ++i) {
      if (x + i < columns) row[x + i] = run[i];
    }
  }
}

__kernel GROUP_OF(GROUP) void stencil(ulong first, ulong end, __global const cell* restrict grid,
                                      ulong grid_offset, __global cell* restrict out,
                                      ulong out_offset, ulong rows, ulong columns,
                                      ulong nodata_bits) {
  const ulong item = first + get_global_id(0);
  if (item >= end) return;
  const ulong across = (columns + LANES - 1) / LANES;
  const ulong strip = end >> 32 || across >> 32 ? item / across : (uint)item / (uint)across;
  const ulong x = (item - strip * across) * LANES;
  const ulong y = strip * ROWS;
  const cell nodata = (cell)nodata_bits;

  cell value[ROWS + 2][LANES + 2];
  UNROLLED for (int r = 0; r < ROWS + 2; ++r) {
    const ulong row = r == 0 ? y - (y > 0) : min(y + r - 1, rows - 1);
    load_run(value[r], grid + grid_offset + row * columns, x, columns);
  }

  // An index before the grid wraps to a huge one, so one comparison covers both edges.
  cell key[ROWS + 2][LANES + 2];
  UNROLLED for (int r = 0; r < ROWS + 2; ++r) {
    UNROLLED for (int c = 0; c < LANES + 2; ++c) {
      const bool in_row = (ALIGNED && c >= 1 && c <= LANES) | (x + c - 1 < columns);
      const cell own_key = key_of(value[r][c], nodata);
      key[r][c] = in_row & (y + r - 1 < rows) ? own_key : MISSING;
    }
  }

  UNROLLED for (int r = 1; r <= ROWS; ++r) {
    cell ends[LANES + 2];
    cell result[LANES];
    UNROLLED for (int c = 0; c < LANES + 2; ++c) ends[c] = min(key[r - 1][c], key[r + 1][c]);
    UNROLLED for (int c = 1; c <= LANES; ++c) {
      const cell sides = min(min(ends[c - 1], key[r][c - 1]), min(ends[c + 1], key[r][c + 1]));
      result[c - 1] = result_of(min(sides, ends[c]), value[r][c], key[r][c], nodata);
    }
    if (y + r - 1 < rows) store_run(result, out + out_offset + (y + r - 1) * columns, x, columns);
  }
}
