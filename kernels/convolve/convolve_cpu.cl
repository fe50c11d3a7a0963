// Every pass of a convolution for a CPU, with the arithmetic of convolve_rows.cl,
// convolve_columns.cl and convolve_lines.cl. They are one kernel because PoCL compiles the
// transform anew for each.
//
// Along a row the lanes hold 8 row pairs, and along the other axes 8 neighbouring columns, so the
// rows are transposed on their way in and out. Half spectra lie at [tile][k / 8][plane][row]. A
// work-item takes an equal share of a pass's tasks, and has a workspace of its own.

#define TO_SPECTRA 0
#define TO_ROWS 1
#define FORWARD 2
#define INVERSE 3
#define FILTER 4
#define FILTER_LINES 5

typedef struct {
  long role;
  long first_tile;
  long tasks;
  // A line is a plane's rows or a plane's column, or else runs through the planes.
  long first_line;
  long lines;
  long run;  // Neighbouring lines in one task.
  long cells_in, cells_out;
  long blocks, block_pitch, line_pitch, cell_pitch;
  long workspace_slots;
} Pass;

INLINE void transpose(lanes* v) {
  lanes a[8], b[8];
  UNROLLED for (int i = 0; i < 8; i += 2) {
    const Complex two = (Complex)(v[i], v[i + 1]);
    a[i] = two.s08194c5d;
    a[i + 1] = two.s2a3b6e7f;
  }
  UNROLLED for (int i = 0; i < 4; ++i) {
    const Complex two = (Complex)(a[i / 2 * 4 + i % 2], a[i / 2 * 4 + i % 2 + 2]);
    b[2 * i] = two.s018945cd;
    b[2 * i + 1] = two.s23ab67ef;
  }
  UNROLLED for (int i = 0; i < 4; ++i) {
    v[i] = (lanes)(b[i].lo, b[i + 4].lo);
    v[i + 4] = (lanes)(b[i].hi, b[i + 4].hi);
  }
}

INLINE lanes load_cells(__global const real* grid, Row row, uint n, uint period) {
  const uint x = wrapped(row.start + n, period);
  if ((ulong)x + 8 <= row.width) return vload8(0, grid + row.first + x);
  if (row.width == 0 || (period == 0 && (int)x >= (int)row.width)) return 0;
  real values[8];
  gather_edge(values, grid + row.first, row.start + n, row.width, period);
  return vload8(0, values);
}

// Eight rows become one part, real or imaginary, of the workspace's cells. The slot tables are
// padded to a multiple of 8 with a slot that nothing else uses.
OUTLINE void load_part(__global lanes* part, __global const uint* slots, uint length,
                       __global const real* grid, const Row* rows, uint period) {
  for (uint n = 0; n < length; n += 8) {
    lanes v[8];
    UNROLLED for (int i = 0; i < 8; ++i) v[i] = load_cells(grid, rows[i], n, period);
    transpose(v);
    UNROLLED for (int i = 0; i < 8; ++i) part[2 * slots[n + i]] = v[i];
  }
}

OUTLINE void store_some(__global real* cells, const real* values, uint count) {
  for (uint i = 0; i < count; ++i) cells[i] = values[i];
}

OUTLINE void store_part(__global const lanes* part, __global const uint* slots, __global real* out,
                        const Row* rows, real gain) {
  uint widest = 0;
  for (int i = 0; i < 8; ++i) widest = max(widest, rows[i].width);
  for (uint n = 0; n < widest; n += 8) {
    lanes v[8];
    UNROLLED for (int i = 0; i < 8; ++i) v[i] = part[2 * slots[n + i]];
    transpose(v);
    UNROLLED for (int i = 0; i < 8; ++i) {
      __global real* cells = out + rows[i].first + n;
      if (n + 8 <= rows[i].width) {
        vstore8(canonical_lanes(v[i] * gain), 0, cells);
      } else if (n < rows[i].width) {
        real values[8];
        vstore8(canonical_lanes(v[i] * gain), 0, values);
        store_some(cells, values, rows[i].width - n);
      }
    }
  }
}

// `spectra` points at the first of 16 rows. Columns beyond the half spectrum repeat its last.
INLINE void untangle(Transform t, Workspace data, __global lanes* spectra, Pass pass) {
  const uint length = t.n.length;
  for (uint block = 0; block < pass.blocks; ++block, spectra += 2 * pass.block_pitch) {
    lanes parts[4][8];
    UNROLLED for (uint i = 0; i < 8; ++i) {
      const uint k = min(8 * block + i, length / 2);
      const Complex z = data[t.frequency_slots[k]], m = data[t.frequency_slots[k ? length - k : 0]];
      parts[0][i] = z.lo + m.lo;
      parts[1][i] = z.hi - m.hi;
      parts[2][i] = z.hi + m.hi;
      parts[3][i] = m.lo - z.lo;
    }
    UNROLLED for (int part = 0; part < 4; ++part) {
      transpose(parts[part]);
      UNROLLED for (int pair = 0; pair < 8; ++pair) spectra[4 * pair + part] = parts[part][pair];
    }
  }
}

INLINE void tangle(Transform t, Workspace data, __global const lanes* spectra, uint last_pair,
                   Pass pass) {
  const uint length = t.n.length;
  for (uint block = 0; block < pass.blocks; ++block, spectra += 2 * pass.block_pitch) {
    lanes parts[4][8];
    UNROLLED for (int part = 0; part < 4; ++part) {
      UNROLLED for (uint pair = 0; pair < 8; ++pair) parts[part][pair] =
          spectra[4 * min(pair, last_pair) + part];
      transpose(parts[part]);
    }
    for (uint i = 0, k = 8 * block; i < 8 && 2 * k <= length; ++i, ++k) {
      const lanes x = parts[0][i], y = parts[1][i], z = parts[2][i], w = parts[3][i];
      if (k == 0 || 2 * k == length) {
        data[t.frequency_slots[k]] = (Complex)(z, x);
      } else {
        data[t.frequency_slots[k]] = (Complex)(y + z, x - w);
        data[t.frequency_slots[length - k]] = (Complex)(z - y, x + w);
      }
    }
  }
}

// A task is 16 rows of a plane or, in one dimension, 8 pairs of tiles.
INLINE void rows_task(ulong task, Pass pass, Transform t, Workspace data, Workspace spectra,
                      __global const real* grid, Tiling from, __global real* out, Tiling to,
                      real gain, Workspace filter, real prepare) {
  const bool is_lines = pass.role == FILTER_LINES;
  const uint rows = pass.role == TO_ROWS ? pass.cells_out : pass.cells_in;
  const uint strips = (rows + 15) / 16;
  const uint top = task % strips * 16;
  const uint plane = pass.first_line + task / strips % pass.lines;
  const ulong tile = task / strips / pass.lines;
  spectra += tile * pass.blocks * pass.block_pitch + plane * pass.line_pitch + top;

  Row inputs[2][8], outputs[2][8];
  for (uint pair = 0; pair < 8; ++pair) {
    const uint row = top + 2 * pair;
    const ulong index = pass.first_tile + (is_lines ? row / 2 : tile);
    for (uint part = 0; part < 2; ++part) {
      const uint y = is_lines ? part : row + part;
      if (pass.role != TO_ROWS)
        inputs[part][pair] = input_row(from, locate(from, index), plane, y, row < rows);
      if (pass.role != TO_SPECTRA)
        outputs[part][pair] = output_row(to, locate(to, index), plane, y);
      if (row >= rows) outputs[part][pair].width = 0;
    }
  }

  __global lanes* parts = (__global lanes*)data;
  for (int part = 0; part < 2 && pass.role != TO_ROWS; ++part) {
    load_part(parts + part, t.cell_slots, t.n.length, grid, inputs[part], from.across.period);
  }
  if (pass.role == TO_ROWS) tangle(t, data, (__global lanes*)spectra, (rows - top) / 2 - 1, pass);
  transform(t, data, pass.role != TO_ROWS, pass.role != TO_SPECTRA, filter, prepare, true);
  if (pass.role == TO_SPECTRA) untangle(t, data, (__global lanes*)spectra, pass);
  for (int part = 0; part < 2 && pass.role != TO_SPECTRA && prepare == 0; ++part) {
    store_part(parts + 1 - part, t.cell_slots, out, outputs[part], gain);
  }
}

// A task is a run of lines in one block of columns.
INLINE void columns_task(ulong task, Pass pass, Transform t, Workspace data, Workspace spectra,
                         Workspace filter, real prepare) {
  const uint runs = (pass.lines + pass.run - 1) / pass.run;
  const uint first = task % runs * pass.run;
  const uint count = min(pass.run, pass.lines - first);
  const ulong block = task / runs;
  const uint slots = slot_count(t.n);
  spectra += block * pass.block_pitch + (pass.first_line + first) * pass.line_pitch;
  filter += (block % pass.blocks * pass.lines + first) * t.n.length;

  __global const uint* order = pass.role == INVERSE ? t.frequency_slots : t.cell_slots;
  for (uint line = 0; line < count; ++line) {
    for (uint n = pass.cells_in; n < t.n.length; ++n) data[line * slots + order[n]] = 0;
  }
  for (uint n = 0; n < pass.cells_in; ++n) {
    for (uint line = 0; line < count; ++line) {
      const Complex value = spectra[n * pass.cell_pitch + line * pass.line_pitch];
      data[line * slots + order[n]] = pass.role == INVERSE ? swapped(value) : value;
    }
  }
  UNROLLED_BY(1) for (uint line = 0; line < count; ++line) {
    transform(t, data + line * slots, pass.role != INVERSE, pass.role != FORWARD,
              filter + line * t.n.length, prepare, false);
  }
  order = pass.role == FORWARD ? t.frequency_slots : t.cell_slots;
  for (uint n = 0; n < pass.cells_out; ++n) {
    for (uint line = 0; line < count; ++line) {
      const Complex value = data[line * slots + order[n]];
      spectra[n * pass.cell_pitch + line * pass.line_pitch] =
          pass.role == FORWARD ? value : swapped(value);
    }
  }
}

__kernel GROUP_OF(1) void convolve_pass(Pass pass, Radices radices, __global const real2* twiddles,
                                        __global const uint* slots, Workspace workspaces,
                                        Workspace spectra, __global const real* grid, Tiling from,
                                        __global real* out, Tiling to, real gain, Workspace filter,
                                        real prepare) {
  const Transform t = {radices, twiddles, slots + radices.length, slots};
  const ulong worker = get_group_id(0), workers = get_num_groups(0);
  Workspace data = workspaces + worker * pass.workspace_slots;
  for (ulong task = pass.tasks * worker / workers; task < pass.tasks * (worker + 1) / workers;
       ++task) {
    if (pass.role == FORWARD || pass.role == INVERSE || pass.role == FILTER) {
      columns_task(task, pass, t, data, spectra, filter, prepare);
    } else {
      rows_task(task, pass, t, data, spectra, grid, from, out, to, gain, filter, prepare);
    }
  }
}
