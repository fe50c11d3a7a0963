// The edge rules and parameters of every kernel for a stencil window or footprint.

#define IGNORE 0  // The values of COMPUTE_EDGE_
#define NEAREST 1
#define REFLECT 2
#define WRAP 3
#define CONSTANT 4

#define GRID_PARAMETERS                                                                            \
  __global const cell *restrict grid, ulong grid_offset, int rows, int columns, ulong nodata_bits, \
      ulong edge_bits, __global cell *restrict out, ulong out_offset, int is_last

// The cell that an index stands for. Where there is none it is the nearest, which is safe to load.
INLINE int located(int index, int extent, int edge) {
  if ((edge != WRAP && edge != REFLECT) || (uint)index < extent) return clamp(index, 0, extent - 1);
  const int period = edge == WRAP ? extent : 2 * extent;
  const int phase = index % period + (index % period < 0 ? period : 0);
  return phase < extent ? phase : period - 1 - phase;
}

INLINE ulong row_start(int row, int columns) { return (ulong)(uint)row * (uint)columns; }

INLINE bool is_beyond(int index, int extent, int edge) {
  return (edge == IGNORE || edge == CONSTANT) && (uint)index >= extent;
}

INLINE cell key_beyond(int edge, ulong edge_bits, cell nodata) {
  return edge == CONSTANT ? key_of((cell)edge_bits, nodata) : MISSING;
}

INLINE cell finished(cell least, cell centre, cell nodata) {
  return result_of(least, centre, key_of(centre, nodata), nodata);
}
