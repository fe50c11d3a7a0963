// The middle pass of a convolution: each column of the half spectra is transformed, multiplied by
// the kernel's spectrum and transformed back, in place and without leaving the registers.
//
// convolve_rows.cl gives the layout. Rows from `rows_in` on are zero and are not read; rows from
// `rows_out` on are not wanted. The kernel's spectrum is stored in the order in which the items
// read it, by this same code: with a non-zero `prepare` it writes the transformed column times
// that factor, and nothing else. Dimension 0 of a launch covers the columns, and dimension 1 the
// tiles.

// Where value r of butterfly j lies, in a form that folds into a base plus a constant.
INLINE size_t row_index(uint j, uint r) {
  const uint row = SPAN(FIRST) % 2 == 0 ? j : j + r * SPAN(FIRST);
  const size_t base = row / 2 * (2 * BLOCK) + row % 2;
  return base + (SPAN(FIRST) % 2 == 0 ? r * SPAN(FIRST) * BLOCK : 0);
}

__kernel GROUP_OF(GROUP) void filter_columns(__global real2* spectra, uint block_pitch,
                                             uint columns, uint rows_in, uint rows_out,
                                             __global real2* filter, real prepare,
                                             __global const real2* restrict twiddles) {
  JOIN_GROUP();
  const uint column = get_group_id(0) * TRANSFORMS + me.transform;
  if (column >= columns) rows_in = rows_out = 0;
  const ulong block = get_group_id(1) * ((columns - 1) / BLOCK + 1) + column / BLOCK;
  spectra += 2 * (block * block_pitch + column % BLOCK);
  filter += get_group_id(0) * (SLOTS(LAST) * GROUP) + get_local_id(0);

  real2 v[VALUES];
  FOR_BUTTERFLIES(FIRST)
    FOR_VALUES(FIRST) {
      v[SLOT(FIRST)] = j + r * SPAN(FIRST) < rows_in ? spectra[row_index(j, r)] : (real2)0;
    }
  forward(v, twiddles, me);

  if (prepare != 0) {
    FOR_BUTTERFLIES(LAST)
      FOR_VALUES(LAST) filter[SLOT(LAST) * GROUP] = v[SLOT(LAST)] * prepare;
    rows_out = 0;
  }
  FOR_BUTTERFLIES(LAST)
    FOR_VALUES(LAST) {
      v[SLOT(LAST)] = times(v[SLOT(LAST)], filter[SLOT(LAST) * GROUP]).yx;
    }
  swapped_inverse(v, twiddles, me);

  FOR_BUTTERFLIES(FIRST)
    FOR_VALUES(FIRST) {
      if (j + r * SPAN(FIRST) < rows_out) spectra[row_index(j, r)] = v[SLOT(FIRST)].yx;
    }
}
