// out[o][i][j] = (by[i] / over[i]) * blocks[o][i][j], with one rounding per operation.
//
// A slab is one value of o: batch * inner consecutive elements. A work-item takes STEPS vectors of
// LANES elements, GROUP vectors apart, in each of up to `depth` slabs, so that it forms its
// quotients once. A vector meets at most MET blocks. The host picks LANES so that every vector is
// aligned, and `whole` is the part of a slab that they fill. `out` may be `blocks`.

INLINE real factor_at(ulong position, FACTOR_PARAMETERS) {
  // A 64-bit division costs several times as much on a GPU.
  return factor_of((position | inner) >> 32 ? position / inner : (uint)position / (uint)inner,
                   FACTOR_ARGUMENTS);
}

INLINE lanes factors_at(ulong position, FACTOR_PARAMETERS) {
  if (MET == 1) return factor_at(position, FACTOR_ARGUMENTS);
  real factors[LANES];
  if (MET == 2) {
    const ulong block = (position | inner) >> 32 ? position / inner : (uint)position / (uint)inner;
    const uint left = min((block + 1) * inner - position, (ulong)LANES);
    const real own = factor_of(block, FACTOR_ARGUMENTS);
    const real next = factor_of(block + (left < LANES), FACTOR_ARGUMENTS);
    UNROLLED for (int lane = 0; lane < LANES; ++lane) factors[lane] = lane < left ? own : next;
  }
  UNROLLED for (int lane = 0; lane < LANES && MET > 2; ++lane) {
    factors[lane] = factor_at(position + lane, FACTOR_ARGUMENTS);
  }
  return LOAD_LANES(factors);
}

__kernel GROUP_OF(GROUP) void scale(ulong first, ulong end, __global const real* blocks,
                                    ulong blocks_offset, __global real* out, ulong out_offset,
                                    ulong slab, ulong outer, ulong depth, ulong slab_items,
                                    FACTOR_PARAMETERS) {
  ulong item = first + get_global_id(0);
  if (item >= end) return;
  const ulong whole = slab / LANES * LANES;
  // Only a lone slab has a rest.
  UNROLLED_BY(1) for (ulong n = whole; MET > 1 && item == 0 && n < slab; ++n) {
    out[out_offset + n] = canonical(factor_at(n, FACTOR_ARGUMENTS) * blocks[blocks_offset + n]);
  }
  ulong o = 0;
  if (item >= slab_items) {
    o = item / slab_items * depth;
    item %= slab_items;
  }
  const ulong start = (item / GROUP * (GROUP * STEPS) + item % GROUP) * LANES;

  ulong position[STEPS];
  lanes value[STEPS];
  lanes factor[STEPS];
  UNROLLED for (int step = 0; step < STEPS; ++step) {
    position[step] = start + step * (GROUP * LANES);
  }
  // The first slab's loads are issued before the quotients wait for theirs.
  const ulong last = min(o + depth, outer);
  for (bool fresh = true; o < last; ++o, fresh = false) {
    __global const real* from = blocks + blocks_offset + o * slab;
    __global real* to = out + out_offset + o * slab;
    UNROLLED for (int step = 0; step < STEPS; ++step) {
      value[step] = position[step] < whole ? *(__global const lanes*)(from + position[step]) : 0;
    }
    if (fresh) {
      UNROLLED for (int step = 0; step < STEPS; ++step) {
        factor[step] = factors_at(min(position[step], whole - LANES), FACTOR_ARGUMENTS);
      }
    }
    UNROLLED for (int step = 0; step < STEPS; ++step) {
      const lanes product = factor[step] * value[step];
      if (position[step] < whole) {
        *(__global lanes*)(to + position[step]) = canonical_lanes(product);
      }
    }
  }
}

#ifdef FOR_LIBRARY
// Gives CLBlast's element-wise product one quotient per element, for `count` elements from `start`
// on. That routine adds 0 times its output, so the output is set to -0, which changes no product.
__kernel GROUP_OF(GROUP) void spread_factors(ulong first, ulong count, ulong start, ulong slab,
                                             __global real* factors, __global real* products,
                                             FACTOR_PARAMETERS) {
  const ulong i = first + get_global_id(0);
  if (i >= count) return;
  factors[i] = factor_at((start + i) % slab, FACTOR_ARGUMENTS);
  products[i] = -LITERAL(0.0);
}

__kernel GROUP_OF(GROUP) void store_products(ulong first, ulong count,
                                             __global const real* products, __global real* out,
                                             ulong out_offset) {
  const ulong i = first + get_global_id(0);
  if (i < count) out[out_offset + i] = canonical(products[i]);
}
#endif
