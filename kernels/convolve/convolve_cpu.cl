// Every pass of a convolution for a CPU, with the arithmetic of convolve_rows.cl,
// convolve_columns.cl and convolve_lines.cl. They are one kernel because PoCL compiles the
// transform anew for each.
//
// Along a row the lanes hold the rows of 8 transforms, and along the other axes 8 neighbouring
// columns, so the rows are transposed on their way in and out. Spectra lie at [tile][k /
// 8][plane][row]. A work-item takes an equal share of a pass's tasks, and has a workspace of its
// own.

#define TO_SPECTRA 0
#define TO_ROWS 1
#define FORWARD 2
#define INVERSE 3
#define FILTER 4
#define FILTER_LINES 5

#define ROW_PAIRS 0  // As in rows.cl.
#define COMPLEX_ROWS 1
#define HALVES 2

typedef struct {
  long role, packing;
  long first_tile, per_kernel;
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

// Eight reals of a row, from its real n on. A cell has 2^shift of them.
INLINE lanes load_reals(__global const real* grid, Row row, uint n, Edge edge, uint shift) {
  const uint index = row.start + (n >> shift), x = wrapped(index, edge.period);
  if ((ulong)x + (8 >> shift) <= row.width) return vload8(0, grid + ((row.first + x) << shift));
  const real2 fill = shift ? row.fill : row.fill.xx;
  if (is_past(row, x, edge)) return (lanes)(fill, fill, fill, fill);
  real values[8];
  gather_edge(values, grid + (row.first << shift), index, row.width, edge, shift, fill);
  return vload8(0, values);
}

// Where real n of a row lies in the workspace. A row of a pair has only the part `part` of each
// value. The slot tables are padded to a multiple of 8 with a slot that nothing else uses.
INLINE uint place_of(uint n, __global const uint* slots, uint packing, uint part) {
  return packing == ROW_PAIRS ? 2 * slots[n] + part : 2 * slots[n / 2] + (n % 2 ^ part);
}

OUTLINE void load_part(__global lanes* data, __global const uint* slots, uint length,
                       __global const real* grid, const Row* rows, Edge edge, uint packing,
                       uint part) {
  for (uint n = 0; n < (packing == ROW_PAIRS ? length : 2 * length); n += 8) {
    lanes v[8];
    UNROLLED for (int i = 0; i < 8; ++i) v[i] =
        load_reals(grid, rows[i], n, edge, packing == COMPLEX_ROWS);
    transpose(v);
    UNROLLED for (int i = 0; i < 8; ++i) data[place_of(n + i, slots, packing, part)] = v[i];
  }
}

OUTLINE void store_some(__global real* cells, const real* values, uint count) {
  for (uint i = 0; i < count; ++i) cells[i] = values[i];
}

OUTLINE void store_part(__global const lanes* data, __global const uint* slots, __global real* out,
                        const Row* rows, const real* gains, uint packing, uint part) {
  const uint shift = packing == COMPLEX_ROWS;
  uint widest = 0;
  for (int i = 0; i < 8; ++i) widest = max(widest, rows[i].width << shift);
  for (uint n = 0; n < widest; n += 8) {
    lanes v[8];
    UNROLLED for (int i = 0; i < 8; ++i) v[i] = data[place_of(n + i, slots, packing, 1 - part)];
    transpose(v);
    UNROLLED for (int i = 0; i < 8; ++i) {
      __global real* cells = out + (rows[i].first << shift) + n;
      const uint width = rows[i].width << shift;
      if (n + 8 <= width) {
        vstore8(canonical_lanes(v[i] * gains[i]), 0, cells);
      } else if (n < width) {
        real values[8];
        vstore8(canonical_lanes(v[i] * gains[i]), 0, values);
        store_some(cells, values, width - n);
      }
    }
  }
}

// Between the workspace and the spectra of 8 complex rows, of which `last_row` is the last in use.
OUTLINE void move_complex(bool stores, __global const uint* slots, uint length,
                          __global lanes* data, __global lanes* spectra, uint last_row,
                          ulong block_pitch) {
  for (uint first = 0; first < length; first += 8, spectra += 2 * block_pitch) {
    UNROLLED_BY(1) for (uint part = 0; part < 2; ++part) {
      lanes v[8];
      UNROLLED for (uint i = 0; i < 8; ++i) {
        v[i] = stores ? data[2 * slots[min(first + i, length - 1)] + part]
                      : spectra[2 * min(i, last_row) + part];
      }
      transpose(v);
      UNROLLED for (uint i = 0; i < 8; ++i) {
        if (stores) spectra[2 * i + part] = v[i];
        if (!stores && first + i < length) data[2 * slots[first + i] + 1 - part] = v[i];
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

// Value n of each lane's filter.
INLINE Complex filter_values(__global const real2* filter, const ulong* starts, uint n) {
  if (starts[0] == starts[7]) return repeated(filter[starts[0] + n].x, filter[starts[0] + n].y);
  real2 v[8];
  UNROLLED for (int i = 0; i < 8; ++i) v[i] = filter[starts[i] + n];
  const Complex all = (Complex)(v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]);
  return (Complex)(all.even, all.odd);
}

INLINE void keep_filter(Complex values, __global real2* filter, const ulong* starts, uint count,
                        uint n) {
  real parts[16];
  vstore16(values, 0, parts);
  UNROLLED_BY(1)
  for (uint i = 0; i < count; ++i) filter[starts[i] + n] = (real2)(parts[i], parts[8 + i]);
}

// The product of `count` lines' spectra by their filters, or the making of those. A filter has a
// value for each frequency, or two in halves.
OUTLINE void filter_lines(Workspace data, __global const uint* slots, uint length, uint block,
                          bool in_halves, __global real2* filter, const ulong* starts, uint count,
                          real prepare, __global const real2* roots) {
  for (uint first = 0; first < length && !in_halves; first += block, ++data) {
    UNROLLED_BY(1) for (uint n = first; n < first + block; ++n) {
      if (prepare != 0) keep_filter(data[n] * prepare, filter, starts, count, n);
      data[n] = swapped(times(data[n], filter_values(filter, starts, n)));
    }
  }
  UNROLLED_BY(1) for (uint k = 0; 2 * k <= length && in_halves; ++k) {
    const uint places[2] = {k, k > 0 ? length - k : 0};
    const Complex values[2] = {data[slots[k]], data[slots[places[1]]]};
    UNROLLED_BY(1) for (uint side = 0; side < 2; ++side) {
      const uint n = places[side];
      const Complex own = values[side], mirror = values[1 - side];
      if (prepare != 0) {
        const Complex w = repeated(roots[n].x, roots[n].y);
        keep_filter(own_factor(own, mirror, w, prepare), filter, starts, count, 2 * n);
        keep_filter(mirror_factor(own, mirror, w, prepare), filter, starts, count, 2 * n + 1);
      }
      data[slots[n]] = filtered_halves(own, mirror, filter_values(filter, starts, 2 * n),
                                       filter_values(filter, starts, 2 * n + 1));
    }
  }
}

// A task is the rows of 8 transforms: neighbours in a plane or, in one dimension, tiles of their
// own.
INLINE void rows_task(ulong task, Pass pass, Transform t, Workspace data, Workspace spectra,
                      __global const real* grid, Tiling from, __global real* out, Tiling to,
                      __global const real* gains, __global real2* filter, real prepare,
                      __global const real2* roots) {
  const bool is_lines = pass.role == FILTER_LINES;
  const uint parts = pass.packing == ROW_PAIRS ? 2 : 1;
  const uint rows = pass.role == TO_ROWS ? pass.cells_out : pass.cells_in;
  const uint strips = (rows - 1) / (8 * parts) + 1;
  const uint top = task % strips * 8 * parts, count = min((rows - top) / parts, 8U);
  const uint plane = pass.first_line + task / strips % pass.lines;
  const ulong tile = task / strips / pass.lines;
  spectra += tile * pass.blocks * pass.block_pitch + plane * pass.line_pitch + top;

  Row inputs[2][8], outputs[2][8];
  ulong starts[8];
  real own_gains[8];
  for (uint lane = 0; lane < 8; ++lane) {
    const uint row = top + parts * min(lane, count - 1);
    const ulong index = pass.first_tile + (is_lines ? row / parts : tile);
    const ulong own_kernel = kernel_for(index, pass.per_kernel);
    starts[lane] = own_kernel * t.n.length * (pass.packing == HALVES ? 2 : 1);
    own_gains[lane] = pass.role != TO_SPECTRA ? gains[own_kernel] : 0;
    for (uint part = 0; part < parts; ++part) {
      const uint y = is_lines ? part : row + part;
      if (pass.role != TO_ROWS)
        inputs[part][lane] = input_row(from, locate(from, index), plane, y, lane < count);
      if (pass.role != TO_SPECTRA)
        outputs[part][lane] = output_row(to, locate(to, index), plane, y);
      if (lane >= count) outputs[part][lane].width = 0;
    }
  }

  __global lanes* const vectors = (__global lanes*)data;
  for (uint part = 0; part < parts && pass.role != TO_ROWS; ++part) {
    load_part(vectors, t.cell_slots, t.n.length, grid, inputs[part], from.across.edge, pass.packing,
              part);
  }
  if (pass.role == TO_ROWS && parts == 2)
    tangle(t, data, (__global lanes*)spectra, count - 1, pass);
  UNROLLED_BY(1) for (uint back = pass.role == TO_ROWS; back <= (pass.role != TO_SPECTRA); ++back) {
    if (is_lines && back) {
      filter_lines(data, t.frequency_slots, t.n.length, block_size(t.n), pass.packing == HALVES,
                   filter, starts, count, prepare, roots);
    } else if (back && parts == 1) {
      move_complex(false, t.frequency_slots, t.n.length, vectors, (__global lanes*)spectra,
                   count - 1, pass.block_pitch);
    }
    transform(t, data, !back, back, 0, 0);
  }
  if (pass.role == TO_SPECTRA && parts == 2) untangle(t, data, (__global lanes*)spectra, pass);
  if (pass.role == TO_SPECTRA && parts == 1)
    move_complex(true, t.frequency_slots, t.n.length, vectors, (__global lanes*)spectra, 7,
                 pass.block_pitch);
  for (uint part = 0; part < parts && pass.role != TO_SPECTRA && prepare == 0; ++part) {
    store_part(vectors, t.cell_slots, out, outputs[part], own_gains, pass.packing, part);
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
  const ulong own_kernel = kernel_for(pass.first_tile + block / pass.blocks, pass.per_kernel);
  filter += ((own_kernel * pass.blocks + block % pass.blocks) * pass.lines + first) * t.n.length;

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
              filter + line * t.n.length, prepare);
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
                                        __global real* out, Tiling to, __global const real* gains,
                                        Workspace filter, real prepare,
                                        __global const real2* roots) {
  const Transform t = {radices, twiddles, slots + radices.length, slots};
  const ulong worker = get_group_id(0), workers = get_num_groups(0);
  Workspace data = workspaces + worker * pass.workspace_slots;
  for (ulong task = pass.tasks * worker / workers; task < pass.tasks * (worker + 1) / workers;
       ++task) {
    if (pass.role == FORWARD || pass.role == INVERSE || pass.role == FILTER) {
      columns_task(task, pass, t, data, spectra, filter, prepare);
    } else {
      rows_task(task, pass, t, data, spectra, grid, from, out, to, gains, (__global real2*)filter,
                prepare, roots);
    }
  }
}
