// A convolution as its sum. A strip is a run of up to 8 taps down one column of the kernel, summed
// by fma from the top. An output is the sum of its strips, in the order plane, run, column. A
// complex tap's real part comes before its imaginary one.
//
// With MISSING, a cell that is NaN or `nodata` counts as 0, and a second sum W has 1 for each of
// the other cells. An output is then its sum over W, times the kernel's total, unless W is that
// total. It is `nodata` if W is under LEAST_WEIGHT of the total, and is never that otherwise.
//
// A work-item writes ROWS rows of CELLS outputs, so that a strip's loads serve all those rows. A
// cell is PARTS reals. A total starts at +0 and so is never -0, which is why leaving out strips
// that lie beyond the grid changes no bit.

#define RUN 8
#define CELLS (LANES / PARTS)
#define LEAST_WEIGHT LITERAL(0x1p-100)

// HEIGHT and WIDTH are the kernel's, or 0 in the program that serves every size.
#if WIDTH > 0
#define UNROLLED_IF_KNOWN UNROLLED
#else
#define UNROLLED_IF_KNOWN UNROLLED_BY(1)
#endif
#define EACH_OUTPUT UNROLLED for (int r = 0; r < ROWS; ++r)
#define EACH_ROW UNROLLED for (int i = 0; i < ROWS + RUN - 1; ++i)

typedef struct {
  long extent, taps, outputs, shift;
  Edge edge;
} Span;

typedef struct {
  lanes total[ROWS], weight[ROWS];
} Sums;

// What lies beyond the grid, as a row of it and as one cell.
typedef struct {
  __global const real* row;
  real2 cell;
  real nodata;
} Beyond;

// The cell that a tap meets. If there is none, that is at least `extent`.
INLINE uint cell_met(Span span, uint output, uint tap) {
  return mapped(output + (uint)span.shift + span.edge.period - tap, span.edge);
}

INLINE lanes load_cells(__global const real* row, long x) {
  return CELLS == 1 ? ((__global const lanes*)row)[x] : LOAD_LANES(row + x * PARTS);
}

INLINE lanes filled(real2 cell) {
#if PARTS == 2
  lanes cells;
  cells.even = cell.x;
  cells.odd = cell.y;
  return cells;
#else
  return cell.x;
#endif
}

INLINE lanes load_near_edge(__global const real* row, Span across, uint x, uint tap, real2 fill) {
  const uint index = x + (uint)across.shift + across.edge.period - tap;
#if CELLS > 1
  if ((ulong)wrapped(index, across.edge.period) + CELLS <= across.extent)
    return load_cells(row, wrapped(index, across.edge.period));
  real values[LANES];
  gather_edge(values, row, index, across.extent, across.edge, PARTS - 1, fill);
  return LOAD_LANES(values);
#else
  const uint cell = mapped(index, across.edge);
  return cell < across.extent ? load_cells(row, cell) : filled(fill);
#endif
}

INLINE lanes with_imaginary(real tap, lanes cells, lanes sum) {
#if PARTS == 2
  lanes turned;
  turned.even = -cells.odd;
  turned.odd = cells.even;
  return fma((lanes)tap, turned, sum);
#else
  return sum;
#endif
}

// cells[r + RUN - 1 - t] meets tap t at row r.
INLINE void add_products(lanes* total, const lanes* cells, __global const real* restrict strip,
                         uint height) {
  real taps[RUN * 2];
  UNROLLED for (int n = 0; n < RUN * PARTS; n += 4) {
    const real4 four = *(__global const real4*)(strip + n);
    taps[n] = four.x, taps[n + 1] = four.y, taps[n + 2] = four.z, taps[n + 3] = four.w;
  }
  lanes sum[ROWS];
  UNROLLED for (int t = 0; t < RUN; ++t) {
    if (t == 0 || t < height) EACH_OUTPUT {
        const lanes met = cells[r + RUN - 1 - t];
        sum[r] = with_imaginary(taps[(PARTS - 1) * RUN + t], met,
                                t == 0 ? taps[0] * met : fma((lanes)taps[t], met, sum[r]));
      }
  }
  EACH_OUTPUT total[r] += sum[r];
}

INLINE void add_strip(Sums* sums, lanes* cells, __global const real* restrict strip, uint height,
                      real nodata) {
  if (MISSING) {
    lanes ones[ROWS + RUN - 1];
    EACH_ROW {
      ones[i] = (cells[i] == cells[i]) & (cells[i] != nodata) ? (lanes)1 : (lanes)0;
      cells[i] = ones[i] != 0 ? cells[i] : (lanes)0;
    }
    add_products(sums->weight, ones, strip, height);
  }
  add_products(sums->total, cells, strip, height);
}

// Adds the strips of one run of `height` taps, which starts at tap `top`. A row beyond the grid is
// read from `beyond`, so that each load is a row's address less a constant.
INLINE void add_run(Sums* sums, __global const real* plane, Span down, Span across, uint y, uint x,
                    uint top, uint height, __global const real* restrict strips, Beyond beyond) {
  const int right = x + across.shift;
  __global const real* rows[ROWS + RUN - 1];
  EACH_ROW {
    const uint row = cell_met(down, y + i, top + RUN - 1);
    rows[i] = row < (uint)down.extent ? plane + ((ulong)row * (uint)across.extent + right) * PARTS
                                      : beyond.row;
  }
  lanes cells[ROWS + RUN - 1];
  // Single cells leave out strips themselves, so that a GPU's neighbouring items keep to one path.
  const bool skips = CELLS == 1 && !EDGED && across.edge.period == 0;
  if (skips || (right >= across.taps - 1 && right + CELLS <= across.extent)) {
    UNROLLED_IF_KNOWN for (int tap = 0; tap < (int)across.taps; ++tap) {
      if (CELLS == 1 && !EDGED && (uint)(right - tap) >= (uint)across.extent) continue;
      EACH_ROW cells[i] = i >= RUN - 1 || i + height >= RUN ? load_cells(rows[i], -tap) : 0;
      add_strip(sums, cells, strips + tap * RUN * PARTS, height, beyond.nodata);
    }
    return;
  }
  UNROLLED_BY(1) for (uint tap = 0; tap < across.taps; ++tap) {
    EACH_ROW {
      const bool exists =
          i + height >= RUN && cell_met(down, y + i, top + RUN - 1) < (uint)down.extent;
      cells[i] = exists ? load_near_edge(rows[i] - (long)right * PARTS, across, x, tap, beyond.cell)
                        : filled(beyond.cell);
    }
    add_strip(sums, cells, strips + tap * RUN * PARTS, height, beyond.nodata);
  }
}

// A NaN can only come of an overflow, and must not pass for a missing cell.
INLINE lanes renormalised(lanes sum, lanes weight, real total, real nodata) {
  lanes value = weight == total ? sum : divide_lanes(sum, weight) * total;
  value = value == value ? value : (lanes)INFINITY;
  value = value == nodata ? AS_LANES(AS_LANE_BITS(value) + 1) : value;
  return fabs(weight) > LEAST_WEIGHT * fabs(total) ? value : (lanes)nodata;
}

__kernel GROUP_OF(GROUP) void convolve_direct(ulong first, ulong end,
                                              __global const real* restrict grid, ulong grid_offset,
                                              __global real* restrict out, ulong out_offset,
                                              Span deep, Span down, Span across, long per_kernel,
                                              long bank, __global const real* restrict strips,
                                              __global const real* restrict totals,
                                              __global const real* restrict fills, real fill_re,
                                              real fill_im, real nodata) {
  ulong index = first + get_global_id(0);
  if (index >= end) return;
  if (WIDTH > 0) {
    down.taps = HEIGHT;
    across.taps = WIDTH;
  }
  const uint x = take_digit(&index, ((uint)across.outputs + CELLS - 1) / CELLS) * CELLS;
  const uint y = take_digit(&index, ((uint)down.outputs + ROWS - 1) / ROWS) * ROWS;
  const uint z = take_digit(&index, deep.outputs);
  const ulong own_kernel = BANKED ? kernel_for(index, per_kernel) : 0;
  const ulong own_grid = BANKED ? grid_for(index, per_kernel, bank) : index;
  const uint run_reals = across.taps * RUN * PARTS;
  strips += own_kernel * deep.taps * ((down.taps + RUN - 1) / RUN) * run_reals;
  const Beyond beyond = {fills + across.taps * PARTS,
                         EDGED || MISSING ? (real2)(fill_re, fill_im) : (real2)0, nodata};

  Sums sums;
  EACH_OUTPUT sums.total[r] = sums.weight[r] = 0;
  for (uint tap = 0; tap < deep.taps; ++tap) {
    const uint plane = cell_met(deep, z, tap);
    const ulong corner =
        grid_offset + (own_grid * deep.extent + plane) * down.extent * across.extent;
    Span rows = down;
    if (EDGED && plane >= deep.extent) rows.extent = 0;
    UNROLLED_IF_KNOWN for (uint top = 0; top < down.taps; top += RUN, strips += run_reals) {
      if (!EDGED && plane >= deep.extent) continue;
      add_run(&sums, grid + corner * PARTS, rows, across, y, x, top,
              min((uint)down.taps - top, (uint)RUN), strips, beyond);
    }
  }

  out +=
      (out_offset + ((index * deep.outputs + z) * down.outputs + y) * across.outputs + x) * PARTS;
  UNROLLED for (int r = 0; r < ROWS; ++r, out += across.outputs * PARTS) {
    if (y + r >= down.outputs) continue;
    const lanes result = canonical_lanes(
        MISSING ? renormalised(sums.total[r], sums.weight[r], totals[own_kernel], nodata)
                : sums.total[r]);
    if (CELLS == 1) {
      *(__global lanes*)out = result;
    } else if (x + CELLS <= across.outputs) {
      STORE_LANES(result, out);
    } else {
      real values[LANES];
      STORE_LANES(result, values);
      UNROLLED_BY(1) for (uint i = 0; x + i / PARTS < across.outputs; ++i) out[i] = values[i];
    }
  }
}
