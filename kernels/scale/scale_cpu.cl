// The scaling of scale.cl for a CPU. A work-item takes RUN consecutive elements, which may have any
// alignment, and forms each quotient once.

INLINE void scale_blocks(__global const real* from, __global real* to, ulong position, ulong stop,
                         FACTOR_PARAMETERS) {
  for (ulong i = position / inner; position < stop; ++i) {
    const real factor = factor_of(i, FACTOR_ARGUMENTS);
    const ulong block_end = min((i + 1) * inner, stop);
    UNROLLED_BY(1) for (; position + LANES <= block_end; position += LANES) {
      STORE_LANES(canonical_lanes(factor * LOAD_LANES(from + position)), to + position);
    }
    UNROLLED_BY(1)
    for (; position < block_end; ++position) to[position] = canonical(factor * from[position]);
  }
}

// Blocks of one element each take a vector of quotients. Gives the first position that is left.
INLINE ulong scale_elements(__global const real* from, __global real* to, ulong position,
                            ulong stop, FACTOR_PARAMETERS) {
  for (; position + LANES <= stop; position += LANES) {
    lanes factor = by_step ? LOAD_LANES(by + by_offset + position) : by[by_offset];
    if (has_over)
      factor = divide_lanes(
          factor, over_step ? LOAD_LANES(over + over_offset + position) : (lanes)over[over_offset]);
    STORE_LANES(canonical_lanes(factor * LOAD_LANES(from + position)), to + position);
  }
  return position;
}

__kernel GROUP_OF(GROUP) void scale_runs(ulong first, ulong end, __global const real* blocks,
                                         ulong blocks_offset, __global real* out, ulong out_offset,
                                         ulong slab, ulong outer, FACTOR_PARAMETERS) {
  const ulong item = first + get_global_id(0);
  if (item >= end) return;
  const ulong begin = item * RUN, limit = min(begin + RUN, outer * slab);
  for (ulong start = begin / slab * slab; start < limit; start += slab) {
    __global const real* from = blocks + blocks_offset + start;
    __global real* to = out + out_offset + start;
    ulong position = max(begin, start) - start;
    const ulong stop = min(slab, limit - start);
    if (inner == 1) position = scale_elements(from, to, position, stop, FACTOR_ARGUMENTS);
    scale_blocks(from, to, position, stop, FACTOR_ARGUMENTS);
  }
}
