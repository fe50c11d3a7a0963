// Between ways and the codes of a grid of directions.

// `codes` has the bits of a cell for each way, then for 0, 255 and -0. One that the type cannot
// hold repeats the bits of 0. `faults[0]` gets the first cell with no code.
__kernel GROUP_OF(GROUP) void decode(ulong first, ulong end, GRID_PARAMETERS,
                                     __constant ulong* codes, __global uchar* restrict ways,
                                     __global uint* faults) {
  const uint i = first + get_global_id(0), y = i / columns, x = i - y * columns;
  if (i >= end) return;
  const cell own = grid[grid_offset + i];
  uint way = FLAT;
  UNROLLED for (uint n = 0; n <= NO_CELL; ++n) way = own == (cell)codes[n] ? n : way;
  if (own == (cell)codes[OUTLET] || own == (cell)codes[FLAT]) way = OUTLET;
  if (is_missing(own, (cell)nodata_bits)) way = NO_CELL;
  if (way == FLAT) atomic_min(faults, i);
  if (way < OUTLET) {
    const uint j = cell_towards(way, y, x, rows, columns);
    const cell other = grid[grid_offset + j];
    if (j == i || is_missing(other, (cell)nodata_bits) ||
        (other == (cell)codes[NO_CELL] && other != (cell)codes[OUTLET]))
      way = OUTLET;
  }
  ways[i] = min(way, (uint)NO_CELL);
}

// `codes` has a byte for each way. Flat cells get 254.
__kernel GROUP_OF(GROUP) void encode(ulong first, ulong end, __global const uchar* restrict ways,
                                     ulong codes, __global uchar* restrict out, ulong out_offset) {
  const ulong i = first + get_global_id(0);
  if (i >= end) return;
  const uint way = ways[i];
  out[out_offset + i] = way < OUTLET     ? codes >> 8 * way
                        : way == OUTLET  ? 0
                        : way == NO_CELL ? 255
                                         : 254;
}
