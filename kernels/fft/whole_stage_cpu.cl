// The steps of convolve_whole.cl for a CPU: one work-item takes 8 lines at once, one in each lane.
// Loops of their own move a patch to and from local memory, which keeps the stages small.
// Global memory keeps each value's parts together, and a Complex keeps them apart.

INLINE Complex apart(Complex together) { return (Complex)(together.even, together.odd); }
INLINE Complex together(Complex apart) { return apart.s08192a3b4c5d6e7f; }
INLINE Complex from_values(const real2* v) {
  return apart((Complex)(v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]));
}
INLINE void to_values(Complex x, real2* v) { vstore16(together(x), 0, (real*)v); }

// `line` is the first of a vector's.
INLINE __local Complex* held(Patch patch, uint line, uint place) {
  return patch.held + (INNERMOST ? line / 8 * LENGTH + place : place * (LINES / 8) + line / 8);
}

// The next three take the lanes one by one, where a vector crosses the end of a row or of the
// lines.
OUTLINE void load_singly(real2* v, Pass pass, Patch patch, uint index, uint count, bool at_grid) {
  for (uint i = 0; i < 8; ++i) {
    const uint at = index + min(i, count - 1);
    v[i] = at_grid ? padded(patch, coordinates(pass, at)) : patch.data[at];
  }
}

OUTLINE void store_singly(const real2* v, Pass pass, Patch patch, uint index, uint count,
                          bool at_grid) {
  for (uint i = 0; i < min(count, 8U); ++i) {
    if (at_grid) {
      crop(patch, coordinates(pass, index + i), v[i]);
    } else {
      patch.data[index + i] = v[i];
    }
  }
}

OUTLINE void roots_singly(uint* roots, Twiddles of, uint in_span, uint count) {
  for (uint i = 0; i < 8; ++i) roots[i] = (in_span + min(i, count - 1)) / of.stride * of.step;
}

// Eight neighbours from `index` on, of which `count` or more are in the patch. For the grid, `at`
// is the first one's place and `in_row` says that all share its row.
INLINE Complex load_run(Pass pass, Patch patch, uint index, uint count, bool at_grid, uint3 at,
                        bool in_row) {
  if (!at_grid && count >= 8) return apart(vload16(0, (__global const real*)(patch.data + index)));
  if (at_grid && in_row) {
    const Row row = input_row(patch.tiling, locate(patch.tiling, 0), at.z, at.y, true);
    const uint x = wrapped(row.start + (2 * at.x >> COMPLEX), patch.tiling.across.edge.period);
    if ((ulong)x + (16 >> COMPLEX) <= row.width)
      return apart(vload16(0, patch.grid + ((row.first + x) << COMPLEX)));
    if (is_past(row, x, patch.tiling.across.edge))
      return repeated(row.fill.x, COMPLEX ? row.fill.y : row.fill.x);
  }
  real2 values[8];
  load_singly(values, pass, patch, index, count, at_grid);
  return from_values(values);
}

INLINE void store_run(Complex v, Pass pass, Patch patch, uint index, uint count, bool at_grid,
                      uint3 at, bool in_row) {
  if (!at_grid && count >= 8) {
    vstore16(together(v), 0, (__global real*)(patch.data + index));
    return;
  }
  if (at_grid && in_row) {
    const Row row = output_row(patch.tiling, locate(patch.tiling, 0), at.z, at.y);
    if (2 * at.x >= row.width << COMPLEX) return;
    if (2 * at.x + 16 <= row.width << COMPLEX) {
      const Complex cells =
          (Complex)(canonical_lanes(v.hi * patch.gain), canonical_lanes(v.lo * patch.gain));
      vstore16(together(cells), 0, patch.grid + (row.first << COMPLEX) + 2 * at.x);
      return;
    }
  }
  real2 values[8];
  to_values(v, values);
  store_singly(values, pass, patch, index, count, at_grid);
}

// The innermost pass's lines lie apart, from `starts` on.
INLINE Complex load_across(Patch patch, const uint* starts, uint place) {
  real2 values[8];
  UNROLLED for (int i = 0; i < 8; ++i) values[i] = patch.data[(ulong)starts[i] + place];
  return from_values(values);
}

// Of several lanes with one line, only the first was multiplied, so it is stored last.
INLINE void store_across(Complex v, Patch patch, const uint* starts, uint place) {
  real2 values[8];
  to_values(v, values);
  UNROLLED for (int i = 7; i >= 0; --i) patch.data[(ulong)starts[i] + place] = values[i];
}

// The lanes' twiddles differ only in the last axis, or where a vector crosses the end of a row.
INLINE void load_twiddles(Complex* w, uint radix, Patch patch, Twiddles of, uint in_span,
                          uint count) {
  __global const real2* table = patch.roots + of.first;
  const uint position = of.stride == 1 ? in_span : in_span / of.stride;
  if (INNERMOST || in_span - position * of.stride + 7 < of.stride) {
    UNROLLED for (uint r = 1; r < radix; ++r) {
      __global const real* root = (__global const real*)(table + position * of.step * r);
      if ((r & (r - 1)) == 0) w[r] = repeated(root[0], root[1]);
    }
    return;
  }
  uint roots[8];
  if (of.stride == 1 && count >= 8) {
    UNROLLED for (uint i = 0; i < 8; ++i) roots[i] = (in_span + i) * of.step;
  } else {
    roots_singly(roots, of, in_span, count);
  }
  UNROLLED for (uint r = 1; r < radix; ++r) {
    if ((r & (r - 1)) != 0) continue;
    real2 values[8];
    UNROLLED for (int i = 0; i < 8; ++i) values[i] = table[roots[i] * r];
    w[r] = from_values(values);
  }
}

INLINE void stage(uint n, bool inverse, Pass pass, Patch patch) {
  const uint radix = RADIX(n), span = SPAN(n), pitch = INNERMOST ? 1 : pass.pitch;
  const uint lines = min(patch.count, (uint)LINES);
  UNROLLED_BY(1) for (uint k = 0; k < LENGTH / radix; ++k) {
    const uint place = k / span * span * radix + k % span;
    UNROLLED_BY(1) for (uint line = 0; line < lines; line += 8) {
      Complex v[MAX_RADIX], w[MAX_RADIX];
      UNROLLED for (uint r = 0; r < radix; ++r) v[r] = *held(patch, line, place + r * span);
      load_twiddles(w, radix, patch, pass.of[n],
                    k % span * pitch + (INNERMOST ? 0 : patch.column + line), lines - line);
      butterfly(v, w, radix, inverse);
      UNROLLED for (uint r = 0; r < radix; ++r) * held(patch, line, place + r * span) = v[r];
    }
  }
}

// Moves a patch from global memory to `held`, or back.
INLINE void move_patch(bool stores, bool at_grid, Pass pass, Patch patch) {
  const uint lines = min(patch.count, (uint)LINES);
  for (uint line = 0; INNERMOST && line < lines; line += 8) {
    uint starts[8];
    UNROLLED for (uint i = 0; i < 8; ++i) starts[i] =
        patch.lines[patch.first + min(line + i, lines - 1)];
    UNROLLED_BY(1) for (uint place = 0; place < LENGTH; ++place) {
      if (stores) store_across(*held(patch, line, place), patch, starts, place);
      if (!stores) *held(patch, line, place) = load_across(patch, starts, place);
    }
  }
  UNROLLED_BY(1) for (uint place = 0; !INNERMOST && place < LENGTH; ++place) {
    const uint first = patch.first + place * pass.pitch;
    uint3 at = at_grid ? coordinates(pass, first) : 0;
    UNROLLED_BY(1) for (uint line = 0; line < lines; line += 8, at.x += 8) {
      if (at_grid && at.x >= pass.width) at = coordinates(pass, first + line);
      const bool in_row = at.x + 8 <= pass.width && line + 8 <= lines;
      __local Complex* v = held(patch, line, place);
      if (stores) store_run(*v, pass, patch, first + line, lines - line, at_grid, at, in_row);
      if (!stores) *v = load_run(pass, patch, first + line, lines - line, at_grid, at, in_row);
    }
  }
}

INLINE __local real* real_part(Patch patch, uint line, uint place) {
  return (__local real*)held(patch, line, place) + line % 8;
}

// Here the lanes hold 8 neighbouring places of one line.
INLINE void multiply_lines(Pass pass, Patch patch, __global real2* filter,
                           __global const uint* mirrors, __global const real2* delays,
                           real normaliser) {
  UNROLLED_BY(1) for (uint line = 0; line < min(patch.count, (uint)LINES); line += 2) {
    const uint start = patch.lines[patch.first + line],
               partner = patch.lines[patch.first + line + 1];
    const uint other = line + (partner != start);
    uint3 at = coordinates(pass, start);
    UNROLLED_BY(1) for (uint first = 0; first < LENGTH; first += 8) {
      uint places[8], opposites[8];
      real2 own[8], mirror[8], own_filter[8], mirror_filter[8], delay[8];
      UNROLLED for (uint i = 0; i < 8; ++i) {
        places[i] = min(first + i, LENGTH - 1U);
        opposites[i] = mirror_of(pass, mirrors, at) - partner;
        delay[i] = delays[at.x];
        if (first + i + 1 < LENGTH && ++at.x == pass.width)
          at = coordinates(pass, start + first + i + 1);
        __local const real* a = real_part(patch, line, places[i]);
        __local const real* b = real_part(patch, other, opposites[i]);
        own[i] = (real2)(a[0], a[8]);
        mirror[i] = (real2)(b[0], b[8]);
        if (normaliser == 0) filter[start + places[i]] = own[i];
        if (normaliser == 0) filter[partner + opposites[i]] = mirror[i];
        own_filter[i] = filter[start + places[i]];
        mirror_filter[i] = filter[partner + opposites[i]];
      }
      if (normaliser == 0) continue;
      Complex value = from_values(own), mirrored = from_values(mirror);
      multiply_pair(&value, &mirrored, from_values(own_filter), from_values(mirror_filter),
                    from_values(delay), normaliser);
      to_values(value, own);
      to_values(mirrored, mirror);
      UNROLLED for (uint i = 0; i < 8; ++i) {
        if (partner + opposites[i] < start + places[i]) continue;
        __local real* a = real_part(patch, line, places[i]);
        __local real* b = real_part(patch, other, opposites[i]);
        b[0] = mirror[i].x;
        b[8] = mirror[i].y;
        a[0] = own[i].x;
        a[8] = own[i].y;
      }
    }
  }
}
