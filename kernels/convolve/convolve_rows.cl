// The first and last passes of a convolution: real rows to half spectra, or complex rows to
// whole ones, and back.
//
// Rows 2p and 2p + 1 of a tile go through one complex transform Z. Their own spectra are
// 2 A[k] = Z[k] + conj Z[-k] and 2 B[k] = (Z[k] - conj Z[-k]) / i, for k up to LENGTH / 2. These
// are stored together as one real4, at [tile][k / BLOCK][plane][p][k % BLOCK], so that rows and
// columns both touch whole memory sectors. Complex rows lie in the same way, with Z in the place of
// 2 A and 2 B. The dimensions of a launch cover the transforms of a plane, the planes and the
// tiles. FOLDED allows for a tiling with a fold.

// Where value r of butterfly j goes, in a form that folds into a base plus a constant.
INLINE uint spectrum_index(uint j, uint r, uint block_pitch) {
  const uint k = SPAN(LAST) % BLOCK == 0 ? j : j + r * SPAN(LAST);
  const uint blocks = SPAN(LAST) % BLOCK == 0 ? r * (SPAN(LAST) / BLOCK) : 0;
  return k / BLOCK * block_pitch + k % BLOCK + blocks * block_pitch;
}

// Whether value r of butterfly j is in the stored half. Only the middle r depends on j.
INLINE bool is_stored(uint j, uint r) {
  return 2 * (r + 1) <= LAST || (2 * r <= LAST && 2 * (j + r * SPAN(LAST)) <= LENGTH);
}

INLINE bool is_own_mirror(uint j, uint r) {
  return (r == 0 && j == 0) || (r == LAST / 2 && 2 * (j + r * SPAN(LAST)) == LENGTH);
}

#define MIRROR(k) shared[IN_TURN ? me.transform * (SHARED_VALUES / 2) + (k) : shared_index(me, k)]

INLINE size_t plane_start(uint plane, uint plane_pitch, uint block_pitch) {
  const uint last_column = PACKING == ROW_PAIRS ? LENGTH / 2 : LENGTH - 1;
  return get_group_id(2) * (last_column / BLOCK + 1) * block_pitch + plane * plane_pitch;
}

__kernel GROUP_OF(GROUP) void rows_to_spectra(ulong first_tile, uint first_plane, uint rows,
                                              __global const real* restrict grid, Tiling tiling,
                                              __global real4* restrict spectra, uint plane_pitch,
                                              uint block_pitch,
                                              __global const real2* restrict twiddles) {
  JOIN_GROUP();
  if (!FOLDED) tiling.fold = 0;
  const uint row = (get_group_id(0) * TRANSFORMS + me.transform) * ROWS_PER_TRANSFORM;
  const uint plane = first_plane + get_group_id(1);
  const Tile tile = locate(tiling, first_tile + get_group_id(2));
  const Row a = input_row(tiling, tile, plane, row, row < rows);
  const Row b = input_row(tiling, tile, plane, row + 1, row < rows);

  real2 v[VALUES];
  load_rows(v, grid, a, b, tiling.across.edge, me);
  forward(v, twiddles, me);

  spectra += plane_start(plane, plane_pitch, block_pitch) + row / 2 * BLOCK;
#if PACKING == COMPLEX_ROWS
  if (row < rows)
    FOR_BUTTERFLIES(LAST)
      FOR_VALUES(LAST)
        ((__global real2*)(spectra + spectrum_index(j, r, block_pitch)))[row % 2] = v[SLOT(LAST)];
#else
  WAIT_FOR_GROUP();
  FOR_BUTTERFLIES(LAST)
    FOR_VALUES(LAST) {
      if (!is_stored(j, r)) MIRROR(LENGTH - j - r * SPAN(LAST)) = v[SLOT(LAST)];
    }
  WAIT_FOR_GROUP();
  if (row < rows)
    FOR_BUTTERFLIES(LAST)
      FOR_VALUES(LAST) {
        if (is_stored(j, r)) {
          const real2 z = v[SLOT(LAST)];
          const real2 m = is_own_mirror(j, r) ? z : MIRROR(j + r * SPAN(LAST));
          spectra[spectrum_index(j, r, block_pitch)] =
              (real4)(z.x + m.x, z.y - m.y, z.y + m.y, m.x - z.x);
        }
      }
#endif
}

// It takes the planes backwards, since the last ones written are still in the cache.
__kernel GROUP_OF(GROUP) void spectra_to_rows(ulong first_tile, uint last_plane, uint rows,
                                              __global real* restrict out, Tiling tiling,
                                              long per_kernel, __global const real* restrict gains,
                                              __global const real4* restrict spectra,
                                              uint plane_pitch, uint block_pitch,
                                              __global const real2* restrict twiddles) {
  JOIN_GROUP();
  if (!FOLDED) tiling.fold = 0;
  const uint row = (get_group_id(0) * TRANSFORMS + me.transform) * ROWS_PER_TRANSFORM;
  const uint plane = last_plane - get_group_id(1);
  const real gain = gains[kernel_for(first_tile + get_group_id(2), per_kernel)];

  // Idle transforms repeat the last pair, so that their loads need no branch.
  spectra += plane_start(plane, plane_pitch, block_pitch) + min(row / 2, rows / 2 - 1) * BLOCK;
  real2 v[VALUES];
#if PACKING == COMPLEX_ROWS
  FOR_BUTTERFLIES(LAST)
    FOR_VALUES(LAST)
      v[SLOT(LAST)] =
          ((__global const real2*)(spectra + spectrum_index(j, r, block_pitch)))[row % 2].yx;
#else
  FOR_BUTTERFLIES(LAST)
    FOR_VALUES(LAST) {
      if (is_stored(j, r)) {
        const real4 ab = spectra[spectrum_index(j, r, block_pitch)];
        const bool own = is_own_mirror(j, r);
        v[SLOT(LAST)] = own ? ab.zx : (real2)(ab.y + ab.z, ab.x - ab.w);
        if (!own) MIRROR(j + r * SPAN(LAST)) = (real2)(ab.z - ab.y, ab.x + ab.w);
      }
    }
  WAIT_FOR_GROUP();
  FOR_BUTTERFLIES(LAST)
    FOR_VALUES(LAST) {
      if (!is_stored(j, r)) v[SLOT(LAST)] = MIRROR(LENGTH - j - r * SPAN(LAST));
    }
#endif
  if (AHEAD && row + 2 * AHEAD < rows) {
    fetch_early(spectra + AHEAD * BLOCK, LENGTH / ROWS_PER_TRANSFORM / BLOCK,
                block_pitch * sizeof(real4), me.item * (3 - ROWS_PER_TRANSFORM) + row % 2,
                ITEMS * (3 - ROWS_PER_TRANSFORM));
  }
  swapped_inverse(v, twiddles, me);

  const Tile tile = locate(tiling, first_tile + get_group_id(2));
  store_rows(v, out, output_row(tiling, tile, plane, row), output_row(tiling, tile, plane, row + 1),
             gain, me);
}
