// A convolution as its sum. A strip is a run of up to 8 taps down one column of the kernel, summed
// by fma from the top. An output is the sum of its strips, in the order plane, run, column.
//
// A work-item writes ROWS rows of LANES outputs, so that a strip's loads serve all those rows.
// `strips` holds 8 taps for each. A total starts at +0 and so is never -0, which is why leaving
// out strips that lie beyond the grid changes no bit.

#define RUN 8

// HEIGHT and WIDTH are the kernel's, or 0 in the program that serves every size.
#if WIDTH > 0
#define UNROLLED_IF_KNOWN UNROLLED
#else
#define UNROLLED_IF_KNOWN UNROLLED_BY(1)
#endif

typedef struct {
  long extent, period, taps, outputs, shift;
} Span;

// The cell that a tap meets. Beyond the grid that is at least `extent`.
INLINE uint cell_at(Span span, uint output, uint tap) {
  return wrapped(output + (uint)(span.shift + span.period) - tap, span.period);
}

INLINE lanes load_near_edge(__global const real* row, Span across, uint x, uint tap) {
  const uint cell = cell_at(across, x, tap);
#if LANES > 1
  if ((ulong)cell + LANES > across.extent) {
    real values[LANES];
    gather_edge(values, row, x + across.shift + across.period - tap, across.extent, across.period);
    return LOAD_LANES(values);
  }
#endif
  return cell < across.extent ? LOAD_LANES(row + cell) : 0;
}

// cells[r + RUN - 1 - t] meets tap t at row r.
INLINE void add_strip(lanes* total, const lanes* cells, __global const real* restrict strip,
                      uint height) {
  const real4 upper = ((__global const real4*)strip)[0], lower = ((__global const real4*)strip)[1];
  const real taps[RUN] = {upper.x, upper.y, upper.z, upper.w, lower.x, lower.y, lower.z, lower.w};
  lanes sum[ROWS];
  UNROLLED for (int r = 0; r < ROWS; ++r) sum[r] = taps[0] * cells[r + RUN - 1];
  UNROLLED for (int t = 1; t < RUN; ++t) {
    if (t < height) {
      UNROLLED for (int r = 0; r < ROWS; ++r) sum[r] =
          fma((lanes)taps[t], cells[r + RUN - 1 - t], sum[r]);
    }
  }
  UNROLLED for (int r = 0; r < ROWS; ++r) total[r] += sum[r];
}

#define EACH_ROW UNROLLED for (int i = 0; i < ROWS + RUN - 1; ++i)

// Adds the strips of one run of `height` taps, which starts at tap `top`. A row beyond the grid is
// read from `zeros`, so that each load is a row's address less a constant.
INLINE void add_run(lanes* total, __global const real* plane, Span down, Span across, uint y,
                    uint x, uint top, uint height, __global const real* restrict strips,
                    __global const real* zeros) {
  const int right = x + across.shift;
  __global const real* rows[ROWS + RUN - 1];
  EACH_ROW {
    const uint row = cell_at(down, y + i, top + RUN - 1);
    rows[i] = row < (uint)down.extent ? plane + (ulong)row * (uint)across.extent + right : zeros;
  }
  lanes cells[ROWS + RUN - 1];
  // Single lanes leave out strips themselves, so that a GPU's neighbouring items keep to one path.
  if ((LANES == 1 && across.period == 0) ||
      (right >= across.taps - 1 && right + LANES <= across.extent)) {
    UNROLLED_IF_KNOWN for (int tap = 0; tap < (int)across.taps; ++tap) {
      if (LANES == 1 && (uint)(right - tap) >= (uint)across.extent) continue;
      EACH_ROW cells[i] = i >= RUN - 1 || i + height >= RUN ? LOAD_LANES(rows[i] - tap) : 0;
      add_strip(total, cells, strips + tap * RUN, height);
    }
    return;
  }
  UNROLLED_BY(1) for (uint tap = 0; tap < across.taps; ++tap) {
    EACH_ROW {
      const bool exists =
          i + height >= RUN && cell_at(down, y + i, top + RUN - 1) < (uint)down.extent;
      cells[i] = exists ? load_near_edge(rows[i] - right, across, x, tap) : 0;
    }
    add_strip(total, cells, strips + tap * RUN, height);
  }
}

// Takes a digit off an index. A 64-bit division costs several times as much on a GPU.
INLINE uint take_digit(ulong* index, uint base) {
  const ulong rest = *index >> 32 ? *index / base : (uint)*index / base;
  const uint digit = *index - rest * base;
  *index = rest;
  return digit;
}

__kernel GROUP_OF(GROUP) void convolve_direct(ulong first, ulong end,
                                              __global const real* restrict grid, ulong grid_offset,
                                              __global real* restrict out, ulong out_offset,
                                              Span deep, Span down, Span across,
                                              __global const real* restrict strips,
                                              __global const real* restrict zeros) {
  ulong index = first + get_global_id(0);
  if (index >= end) return;
  if (WIDTH > 0) {
    down.taps = HEIGHT;
    across.taps = WIDTH;
  }
  const uint x = take_digit(&index, ((uint)across.outputs + LANES - 1) / LANES) * LANES;
  const uint y = take_digit(&index, ((uint)down.outputs + ROWS - 1) / ROWS) * ROWS;
  const uint z = take_digit(&index, deep.outputs);

  lanes total[ROWS];
  UNROLLED for (int r = 0; r < ROWS; ++r) total[r] = 0;
  for (uint tap = 0; tap < deep.taps; ++tap) {
    const uint plane = cell_at(deep, z, tap);
    const ulong corner = grid_offset + (index * deep.extent + plane) * down.extent * across.extent;
    UNROLLED_IF_KNOWN for (uint top = 0; top < down.taps; top += RUN, strips += RUN * across.taps) {
      if (plane >= deep.extent) continue;
      add_run(total, grid + corner, down, across, y, x, top, min((uint)down.taps - top, (uint)RUN),
              strips, zeros + across.taps);
    }
  }

  out += out_offset + ((index * deep.outputs + z) * down.outputs + y) * across.outputs + x;
  UNROLLED for (int r = 0; r < ROWS; ++r, out += across.outputs) {
    if (y + r >= down.outputs) break;
    if (LANES == 1 || x + LANES <= across.outputs) {
      STORE_LANES(canonical_lanes(total[r]), out);
    } else {
      real values[LANES];
      STORE_LANES(canonical_lanes(total[r]), values);
      UNROLLED_BY(1) for (uint i = 0; x + i < across.outputs; ++i) out[i] = values[i];
    }
  }
}
