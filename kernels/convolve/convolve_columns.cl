// The middle passes of a convolution, in place on the spectra of convolve_rows.cl.
//
// Along the first axis, each line is transformed, multiplied by the kernel's spectrum and
// transformed back without leaving the registers. In 2-D those lines are the columns. In 3-D they
// run through the planes, and the columns have a pass before that and a pass after it. ROLE says
// which of these a program is for. Cells from `cells_in` on are zero and are not read; cells from
// `cells_out` on are not wanted. Pitches count real4, and dimension 2 of a launch covers the tiles.

#define FILTER_COLUMNS 0
#define FILTER_PLANES 1
#define TRANSFORM_COLUMNS 2

#define SPECTRA_PARAMETERS __global real2 *spectra, uint plane_pitch, uint block_pitch, uint columns

typedef struct {
  __global real2* cells;
  uint pitch;
  bool exists;
} Line;

// Dimension 0 covers the columns. Through the planes it covers the values of a block's plane
// instead, and dimension 1 the blocks.
INLINE Line find_line(SPECTRA_PARAMETERS, uint plane, Member me) {
  const uint index = get_group_id(0) * TRANSFORMS + me.transform;
  const uint column = ROLE == FILTER_PLANES ? get_group_id(1) * BLOCK + index / 2 % BLOCK : index;
  const ulong block = get_group_id(2) * ((columns - 1) / BLOCK + 1) + column / BLOCK;
  const uint within = ROLE == FILTER_PLANES ? index : 2 * (plane * plane_pitch + column % BLOCK);
  const Line line = {spectra + 2 * block * block_pitch + within, 2 * plane_pitch, column < columns};
  return line;
}

// Where value r of butterfly j lies, in a form that folds into a base plus a constant.
INLINE __global real2* cell_of(Line line, uint radix, uint j, uint r) {
  if (ROLE == FILTER_PLANES) return line.cells + (j + r * SPAN(radix)) * line.pitch;
  const uint row = SPAN(radix) % 2 == 0 ? j : j + r * SPAN(radix);
  const size_t base = row / 2 * (2 * BLOCK) + row % 2;
  return line.cells + base + (SPAN(radix) % 2 == 0 ? r * SPAN(radix) * BLOCK : 0);
}

INLINE void load_line(real2* v, Line line, uint radix, uint cells, bool swap, Member me) {
  if (!line.exists) cells = 0;
  FOR_BUTTERFLIES(radix)
    FOR_VALUES(radix) {
      const real2 value = j + r * SPAN(radix) < cells ? *cell_of(line, radix, j, r) : (real2)0;
      v[SLOT(radix)] = swap ? value.yx : value;
    }
}

INLINE void store_line(const real2* v, Line line, uint radix, uint cells, bool swap, Member me) {
  if (!line.exists) cells = 0;
  FOR_BUTTERFLIES(radix)
    FOR_VALUES(radix) {
      const real2 value = swap ? v[SLOT(radix)].yx : v[SLOT(radix)];
      if (j + r * SPAN(radix) < cells) *cell_of(line, radix, j, r) = value;
    }
}

#if ROLE == TRANSFORM_COLUMNS
// It takes the planes backwards, since the last ones written are still in the cache.
__kernel GROUP_OF(GROUP) void forward_columns(SPECTRA_PARAMETERS, uint last_plane, uint cells_in,
                                              __global const real2* restrict twiddles) {
  JOIN_GROUP();
  const Line line =
      find_line(spectra, plane_pitch, block_pitch, columns, last_plane - get_group_id(1), me);
  real2 v[VALUES];
  load_line(v, line, FIRST, cells_in, false, me);
  forward(v, twiddles, me);
  store_line(v, line, LAST, LENGTH, false, me);
}

__kernel GROUP_OF(GROUP) void inverse_columns(SPECTRA_PARAMETERS, uint first_plane, uint cells_out,
                                              __global const real2* restrict twiddles) {
  JOIN_GROUP();
  const Line line =
      find_line(spectra, plane_pitch, block_pitch, columns, first_plane + get_group_id(1), me);
  real2 v[VALUES];
  load_line(v, line, LAST, LENGTH, true, me);
  swapped_inverse(v, twiddles, me);
  store_line(v, line, FIRST, cells_out, true, me);
}
#else
INLINE void load_factors(real2* factors, __global const real2* filter, Member me) {
  FOR_BUTTERFLIES(LAST)
    FOR_VALUES(LAST) factors[SLOT(LAST)] = filter[SLOT(LAST) * GROUP];
}

// The kernel's spectrum is stored in the order in which the items read it, by this same code: with
// a non-zero `prepare` it writes the transformed line times that factor.
__kernel GROUP_OF(GROUP) void filter_spectra(SPECTRA_PARAMETERS, uint lines, uint cells_in,
                                             uint cells_out, ulong first_tile, long per_kernel,
                                             __global real2* filter, real prepare,
                                             __global const real2* restrict twiddles) {
  JOIN_GROUP();
  Line line = find_line(spectra, plane_pitch, block_pitch, columns, 0, me);
  line.exists &= get_group_id(0) * TRANSFORMS + me.transform < lines;
  const ulong own_kernel = per_kernel ? (first_tile + get_group_id(2)) / per_kernel : 0;
  const size_t group =
      (own_kernel * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
  filter += group * (SLOTS(LAST) * GROUP) + get_local_id(0);

  real2 v[VALUES], factors[VALUES];
  load_line(v, line, FIRST, cells_in, false, me);
  // Large work has registers to spare, and the transform hides the wait.
  if (AHEAD) load_factors(factors, filter, me);
  forward(v, twiddles, me);
  if (prepare != 0) {
    FOR_BUTTERFLIES(LAST)
      FOR_VALUES(LAST) filter[SLOT(LAST) * GROUP] = v[SLOT(LAST)] * prepare;
  }
  if (!AHEAD) load_factors(factors, filter, me);
  FOR_BUTTERFLIES(LAST)
    FOR_VALUES(LAST) v[SLOT(LAST)] = times(v[SLOT(LAST)], factors[SLOT(LAST)]).yx;
  if (AHEAD && get_group_id(0) + AHEAD + 1 < get_num_groups(0)) {
    const ulong tile = get_group_id(2) * ((columns - 1) / BLOCK + 1) * 2 * block_pitch;
    fetch_values_early(spectra + tile + (get_group_id(0) + AHEAD) * TRANSFORMS * LENGTH,
                       TRANSFORMS * LENGTH, get_local_id(0), GROUP);
  }
  swapped_inverse(v, twiddles, me);
  store_line(v, line, FIRST, cells_out, true, me);
}
#endif
