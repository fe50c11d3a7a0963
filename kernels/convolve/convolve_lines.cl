// A 1-D convolution in one pass. Two neighbouring tiles of a real line share a transform, and stay
// apart because the kernel is real. The tiling's tiles are then such pairs. A real line of one tile
// goes in halves.
//
// With a non-zero `prepare` the lines are the kernels. It then writes their transforms times that
// factor to `filter`, in the order in which the items read them, and nothing else.

#define FILTER_VALUES (SLOTS(LAST) * ITEMS * (PACKING == HALVES ? 2 : 1))

// The value at the negative of each frequency.
INLINE void find_mirrors(real2* mirrors, const real2* v, Member me) {
  if (HOLDS_MIRRORS(LAST)) {
    FOR_BUTTERFLIES(LAST)
      FOR_VALUES(LAST) {
        const real2 own = v[turn == 0 ? (LAST - r) % LAST : 2 * LAST - 1 - r];
        // Compilers turn a plain choice into a variable index, and so keep `v` in memory.
        mirrors[SLOT(LAST)] =
            select(v[2 * LAST - 1 - SLOT(LAST)], own, (PASTE(BITS, 2))(me.item == 0 ? -1 : 0));
      }
    return;
  }
  UNROLLED for (int part = 0; part <= SPLIT; ++part) {
    WAIT_FOR_GROUP();
    FOR_BUTTERFLIES(LAST)
      FOR_VALUES(LAST) put(me, j + r * SPAN(LAST), part, v[SLOT(LAST)]);
    WAIT_FOR_GROUP();
    FOR_BUTTERFLIES(LAST)
      FOR_VALUES(LAST) {
        const uint k = r == 0 && j == 0 ? 0 : LENGTH - j - r * SPAN(LAST);
        mirrors[SLOT(LAST)] =
            with_part(SPLIT && part ? mirrors[SLOT(LAST)] : (real2)0, me, k, part);
      }
  }
}

INLINE void filter_halves(real2* v, __global real4* filter, real prepare,
                          __global const real2* restrict roots, Member me) {
  real2 mirrors[VALUES];
  find_mirrors(mirrors, v, me);
  if (prepare != 0) {
    FOR_BUTTERFLIES(LAST)
      FOR_VALUES(LAST) {
        const real2 own = v[SLOT(LAST)], mirror = mirrors[SLOT(LAST)],
                    w = roots[j + r * SPAN(LAST)];
        const real2 a = own_factor(own, mirror, w, prepare);
        const real2 b = mirror_factor(own, mirror, w, prepare);
        filter[SLOT(LAST) * ITEMS] = (real4)(a.x, a.y, b.x, b.y);
      }
  }
  FOR_BUTTERFLIES(LAST)
    FOR_VALUES(LAST) {
      // Oclgrind's search for unset values crashes on the halves of a vector.
      const real4 f = filter[SLOT(LAST) * ITEMS];
      v[SLOT(LAST)] =
          filtered_halves(v[SLOT(LAST)], mirrors[SLOT(LAST)], (real2)(f.x, f.y), (real2)(f.z, f.w));
    }
}

INLINE void filter_values(real2* v, __global real2* filter, real prepare, Member me) {
  if (prepare != 0) {
    FOR_BUTTERFLIES(LAST)
      FOR_VALUES(LAST) filter[SLOT(LAST) * ITEMS] = v[SLOT(LAST)] * prepare;
  }
  FOR_BUTTERFLIES(LAST)
    FOR_VALUES(LAST) v[SLOT(LAST)] = times(v[SLOT(LAST)], filter[SLOT(LAST) * ITEMS]).yx;
}

__kernel GROUP_OF(GROUP) void filter_lines(ulong first, ulong end, __global const real* grid,
                                           Tiling from, __global real* out, Tiling to,
                                           long per_kernel, __global const real* restrict gains,
                                           __global real2* filter, real prepare,
                                           __global const real2* restrict roots,
                                           __global const real2* restrict twiddles) {
  JOIN_GROUP();
  const ulong index = first + get_group_id(0) * TRANSFORMS + me.transform;
  const ulong own_kernel = kernel_for(min(index, end - 1), per_kernel);
  const real gain = gains[own_kernel];
  // Each line of a batch in halves is a whole grid, which spares it the arithmetic of rows.
  if (PACKING == HALVES) from.fold = to.fold = 0, from.down.tiles = to.down.tiles = 1;
  from.deep.tiles = to.deep.tiles = from.across.tiles = to.across.tiles = 1;
  const Tile tile = locate(from, index);
  real2 v[VALUES];
  load_rows(v, grid, input_row(from, tile, 0, 0, index < end),
            input_row(from, tile, 0, 1, index < end), from.across.edge, me);
  if (AHEAD && index + AHEAD + 1 < end)
    fetch_values_early(grid + tile.grid + AHEAD * from.grid_pitch, from.grid_pitch / 2, me.item,
                       ITEMS);
  forward(v, twiddles, me);

  // Idle transforms prepare a filter of their own, which nothing reads.
  filter += (prepare != 0 ? index : own_kernel) * FILTER_VALUES;
  if (PACKING == HALVES) {
    filter_halves(v, (__global real4*)filter + me.item, prepare, roots, me);
  } else {
    filter_values(v, filter + me.item, prepare, me);
  }
  swapped_inverse(v, twiddles, me);

  if (prepare == 0 && index < end) {
    const Tile outputs = locate(to, index);
    store_rows(v, out, output_row(to, outputs, 0, 0), output_row(to, outputs, 0, 1), gain, me);
  }
}
