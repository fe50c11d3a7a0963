// The edge rules and parameters of every kernel for a stencil window or footprint.

#define IGNORE 0  // The values of COMPUTE_EDGE_
#define NEAREST 1
#define REFLECT 2
#define WRAP 3
#define CONSTANT 4
#define MIRROR 5

#define GRID_PARAMETERS                                                                            \
  __global const cell *restrict grid, ulong grid_offset, int rows, int columns, ulong nodata_bits, \
      ulong edge_bits, __global cell *restrict out, ulong out_offset

// The cell that an index stands for. Where there is none it is the nearest, which is safe to load.
INLINE int located(int index, int extent, int edge) {
  const bool repeats = edge == WRAP || edge == REFLECT || edge == MIRROR;
  if (!repeats || (uint)index < extent) return clamp(index, 0, extent - 1);
  const int period = edge == WRAP ? extent : edge == REFLECT ? 2 * extent : max(2 * extent - 2, 1);
  const int phase = index % period + (index % period < 0 ? period : 0);
  return phase < extent ? phase : period - (edge == REFLECT) - phase;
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

// Strips of rows count on from one grid of a batch to the next.
typedef struct {
  ulong grid;  // Its grid's first cell.
  int y;
} Strip;

INLINE Strip strip_of(bool is_batched, ulong index, int height, int rows, int columns) {
  const int own = is_batched ? take_digit(&index, (rows - 1) / height + 1) : index;
  const Strip strip = {is_batched ? index * row_start(rows, columns) : 0, own * height};
  return strip;
}
