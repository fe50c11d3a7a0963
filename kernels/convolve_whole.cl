// A convolution whose kernel is too long for tiles: the padded grid is transformed whole, in place
// in global memory.
//
// Cells 2n and 2n + 1 of a row are one complex value. The forward stages decimate in frequency,
// axis after axis, and leave each axis in digit-reversed order. The inverse is their transpose, on
// swapped parts. So every stage works on one digit of a value's index, from the highest down.
//
// A pass takes STAGES consecutive digits, of radices RADIX_0 and on, through local memory. They
// span a line of LENGTH values, and a group holds LINES lines. Those of an outer pass lie side by
// side. The OUTERMOST pass also pads and crops. The INNERMOST one has the lowest digits: it goes
// forward, multiplies and comes back, on lines paired with those of their negative frequencies.

#define RADIX(n) ((n) == 0 ? RADIX_0 : (n) == 1 ? RADIX_1 : (n) == 2 ? RADIX_2 : RADIX_3)
#define SPAN(n) (((n) < 1 ? RADIX_1 : 1) * ((n) < 2 ? RADIX_2 : 1) * ((n) < 3 ? RADIX_3 : 1))
#define LENGTH (RADIX_0 * SPAN(0))
#define HELD ((LENGTH * LINES + 15) / 16 * 16)

#if GROUP == 1
#define WAIT_FOR_GROUP()
#else
#define WAIT_FOR_GROUP() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

// The twiddle of power r, for the value at `index` in its span, is
// roots[first + index / stride * step * r]. `stride` is that of the stage's axis.
typedef struct {
  uint first, stride, step;
} Twiddles;

// The padded grid has `planes` planes of `rows` rows of `width` values.
typedef struct {
  uint planes, rows, width;
  uint pitch;  // Between the values of a line.
  Twiddles of[4];
} Pass;

typedef struct {
  __global real2* data;
  __global const real2* roots;
  __local real2* held;
  uint first;                  // The group's first value or, in the innermost pass, line.
  uint count;                  // Its lines.
  uint column;                 // Its first line's place in the pitch.
  __global const uint* lines;  // The first values of the innermost pass's lines.
  __global real* grid;         // The outermost pass's input or output.
  Tiling tiling;
  real gain;
} Patch;

// The exclusive or spreads a column of local memory over the banks.
INLINE __local real2* held(Patch patch, uint line, uint place) {
  const uint index = INNERMOST ? line * LENGTH + place : place * LINES + line;
  return patch.held + (GROUP > 1 && (INNERMOST || LINES < 16) ? index ^ (index >> 4 & 15) : index);
}

INLINE uint3 coordinates(Pass pass, uint index) {
  const uint row = index / pass.width, z = row / pass.rows;
  return (uint3)(index - row * pass.width, row - z * pass.rows, z);
}

// The first stage's values lie along the first axis.
INLINE uint3 along_first_axis(Pass pass, uint3 at, uint r) {
  if (RANK == 1) at.x += r * (pass.width / RADIX_0);
  if (RANK == 2) at.y += r * (pass.rows / RADIX_0);
  if (RANK == 3) at.z += r * (pass.planes / RADIX_0);
  return at;
}

INLINE real2 padded(Patch patch, uint3 at) {
  const Row row = input_row(patch.tiling, locate(patch.tiling, 0), at.z, at.y, true);
  const uint even = wrapped(row.start + 2 * at.x, patch.tiling.across.period);
  const uint odd = wrapped(row.start + 2 * at.x + 1, patch.tiling.across.period);
  return (real2)(even < row.width ? patch.grid[row.first + even] : 0,
                 odd < row.width ? patch.grid[row.first + odd] : 0);
}

INLINE void crop(Patch patch, uint3 at, real2 value) {
  const Row row = output_row(patch.tiling, locate(patch.tiling, 0), at.z, at.y);
  const real2 cells = (real2)(canonical(value.y * patch.gain), canonical(value.x * patch.gain));
  __global real* to = patch.grid + row.first + 2 * at.x;
  if (2 * at.x + 1 < row.width && row.first % 2 == 0) {
    *(__global real2*)to = cells;
  } else {
    if (2 * at.x < row.width) to[0] = cells.x;
    if (2 * at.x + 1 < row.width) to[1] = cells.y;
  }
}

INLINE void butterfly(real2* v, uint radix, bool inverse, __global const real2* roots, uint root) {
  real2 w[MAX_RADIX];
  UNROLLED for (uint r = 1; r < radix; ++r) {
    w[r] = (r & (r - 1)) == 0 ? roots[root * r] : twiddle_product(w, r);
    v[r] = inverse ? times(v[r], w[r]) : v[r];
  }
  dft(radix, v);
  UNROLLED for (uint r = 1; r < radix; ++r) v[r] = inverse ? v[r] : times(v[r], w[r]);
}

// A pass's first stage reads global memory, and its last writes it.
INLINE void stage(uint n, bool inverse, Pass pass, Patch patch) {
  const uint radix = RADIX(n), span = SPAN(n), pitch = INNERMOST ? 1 : pass.pitch;
  const bool highest = n == 0, lowest = n == STAGES - 1 && !INNERMOST;
  const bool reads = inverse ? lowest : highest, writes = inverse ? highest : lowest;
  UNROLLED_BY(1) for (uint b = get_local_id(0); b < LINES * LENGTH / radix; b += GROUP) {
    const uint line = INNERMOST ? b / (LENGTH / radix) : b % LINES;
    const uint k = INNERMOST ? b % (LENGTH / radix) : b / LINES;
    const uint place = k / span * span * radix + k % span;
    if (line >= patch.count) continue;
    const uint index =
        (INNERMOST ? patch.lines[patch.first + line] : patch.first + line) + place * pitch;
    const bool at_grid = OUTERMOST && highest;
    const uint3 at = coordinates(pass, index);
    real2 v[MAX_RADIX];
    UNROLLED for (uint r = 0; r < radix; ++r) {
      v[r] = !reads                ? *held(patch, line, place + r * span)
             : at_grid && !inverse ? padded(patch, along_first_axis(pass, at, r))
                                   : patch.data[index + r * span * pitch];
    }
    const uint in_span = k % span * pitch + (INNERMOST ? 0 : patch.column + line);
    butterfly(v, radix, inverse, patch.roots + pass.of[n].first,
              in_span / pass.of[n].stride * pass.of[n].step);
    // A line that is its own partner is held twice, and multiplied in the first copy.
    if (INNERMOST && writes && line % 2 == 1 &&
        patch.lines[patch.first + line - 1] == index - place)
      continue;
    UNROLLED for (uint r = 0; r < radix; ++r) {
      if (!writes) {
        *held(patch, line, place + r * span) = v[r];
      } else if (at_grid && inverse) {
        crop(patch, along_first_axis(pass, at, r), v[r]);
      } else {
        patch.data[index + r * span * pitch] = v[r];
      }
    }
  }
}

INLINE void stages(bool inverse, Pass pass, Patch patch) {
  stage(inverse ? STAGES - 1 : 0, inverse, pass, patch);
#if STAGES > 1
  WAIT_FOR_GROUP();
  stage(inverse ? STAGES - 2 : 1, inverse, pass, patch);
#endif
#if STAGES > 2
  WAIT_FOR_GROUP();
  stage(inverse ? STAGES - 3 : 2, inverse, pass, patch);
#endif
#if STAGES > 3
  WAIT_FOR_GROUP();
  stage(inverse ? 0 : 3, inverse, pass, patch);
#endif
}

#if !INNERMOST
#define OUTER_PASS(name, inverse)                                                              \
  __kernel GROUP_OF(GROUP) void name(ulong first, ulong end, __global real2* restrict data,    \
                                     __global const real2* restrict roots, Pass pass,          \
                                     __global real* restrict grid, Tiling tiling, real gain) { \
    __local real2 shared[STAGES > 1 ? HELD : 1];                                               \
    const uint group = first / GROUP + get_group_id(0), across = (pass.pitch - 1) / LINES + 1; \
    const uint block = group / across, column = (group - block * across) * LINES;              \
    /* The compiler can drop what these rule out. */                                           \
    tiling.fold = 0;                                                                           \
    tiling.deep.tiles = tiling.down.tiles = tiling.across.tiles = 1;                           \
    const Patch patch = {data,                                                                 \
                         roots,                                                                \
                         shared,                                                               \
                         block * LENGTH * pass.pitch + column,                                 \
                         pass.pitch - column,                                                  \
                         column,                                                               \
                         0,                                                                    \
                         grid,                                                                 \
                         tiling,                                                               \
                         gain};                                                                \
    stages(inverse, pass, patch);                                                              \
  }
OUTER_PASS(outer_forward, false)
OUTER_PASS(outer_inverse, true)
#else
// Twice the spectra of the even and of the odd cells, from the values at a frequency and its
// negative.
INLINE real2 even_part(real2 own, real2 mirror) {
  return (real2)(own.x + mirror.x, own.y - mirror.y);
}
INLINE real2 odd_part(real2 own, real2 mirror) {
  return (real2)(own.y + mirror.y, mirror.x - own.x);
}

// `mirrors` has, for each place along the planes, then the rows, then a row, the place of its
// negative frequency. Two odd cells meet one value further on, which `delays` brings about. With a
// `normaliser` of 0, the spectrum is the kernel's, and goes to `filter`.
__kernel GROUP_OF(GROUP) void multiply(ulong first, ulong end, __global real2* restrict data,
                                       __global const real2* restrict roots, Pass pass,
                                       __global const uint* restrict lines, uint line_count,
                                       __global real2* restrict filter,
                                       __global const uint* restrict mirrors,
                                       __global const real2* restrict delays, real normaliser) {
  __local real2 shared[HELD];
  const uint first_line = (first / GROUP + get_group_id(0)) * LINES;
  const Patch patch = {data, roots, shared, first_line, line_count - first_line, 0, lines};
  stages(false, pass, patch);
  WAIT_FOR_GROUP();
  UNROLLED_BY(2) for (uint b = get_local_id(0); b < LINES / 2 * LENGTH; b += GROUP) {
    const uint line = b / LENGTH * 2, place = b % LENGTH;
    if (line >= patch.count) continue;
    const uint start = lines[first_line + line], partner = lines[first_line + line + 1];
    const uint i = start + place;
    const uint3 at = coordinates(pass, i);
    const uint m = (mirrors[at.z] * pass.rows + mirrors[pass.planes + at.y]) * pass.width +
                   mirrors[pass.planes + pass.rows + at.x];
    if (m < i) continue;
    __local real2* own = held(patch, line, place);
    __local real2* mirror = held(patch, line + (partner != start), m - partner);
    if (normaliser == 0) {
      filter[i] = *own;
      filter[m] = *mirror;
      continue;
    }
    const real2 even = even_part(*own, *mirror), odd = odd_part(*own, *mirror);
    const real2 even_taps = even_part(filter[i], filter[m]) * normaliser;
    const real2 odd_taps = odd_part(filter[i], filter[m]) * normaliser;
    const real2 p = times(even, even_taps) + times(times(odd, odd_taps), delays[at.x]);
    const real2 q = times(even, odd_taps) + times(odd, even_taps);
    *mirror = (real2)(q.x - p.y, p.x + q.y);
    *own = (real2)(p.y + q.x, p.x - q.y);
  }
  WAIT_FOR_GROUP();
  stages(true, pass, patch);
}
#endif
