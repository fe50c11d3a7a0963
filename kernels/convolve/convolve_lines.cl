// A 1-D convolution in one pass. Two neighbouring tiles of a line are the real and imaginary parts
// of one transform, and stay apart because the kernel is real. The tiling's tiles are such pairs.
//
// With a non-zero `prepare` it writes the transform times that factor to `filter`, in the order in
// which the items read it, and nothing else.

__kernel GROUP_OF(GROUP) void filter_lines(ulong first, ulong end, __global const real* grid,
                                           Tiling from, __global real* out, Tiling to, real gain,
                                           __global real2* filter, real prepare,
                                           __global const real2* restrict twiddles) {
  JOIN_GROUP();
  const ulong pair = first + get_group_id(0) * TRANSFORMS + me.transform;
  const Tile tile = locate(from, pair);
  real2 v[VALUES];
  load_rows(v, grid, input_row(from, tile, 0, 0, pair < end),
            input_row(from, tile, 0, 1, pair < end), from.across.period, me);
  forward(v, twiddles, me);

  filter += me.item;
  if (prepare != 0) {
    filter += me.transform * (SLOTS(LAST) * ITEMS);
    FOR_BUTTERFLIES(LAST)
      FOR_VALUES(LAST) filter[SLOT(LAST) * ITEMS] = v[SLOT(LAST)] * prepare;
  }
  FOR_BUTTERFLIES(LAST)
    FOR_VALUES(LAST) v[SLOT(LAST)] = times(v[SLOT(LAST)], filter[SLOT(LAST) * ITEMS]).yx;
  swapped_inverse(v, twiddles, me);

  if (prepare == 0 && pair < end) {
    const Tile outputs = locate(to, pair);
    store_rows(v, out, output_row(to, outputs, 0, 0), output_row(to, outputs, 0, 1), gain, me);
  }
}
