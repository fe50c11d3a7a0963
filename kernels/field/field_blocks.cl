// The field's first and last steps, in scalars. field.cl has the mathematics.

// One NaN and one zero. Adding 0 would turn -0 into 0 too, but Mesa's compiler drops that sum.
INLINE real as_output(real x) { return AS_LANE_BITS(x) << 1 == 0 ? 0 : canonical(x); }

// Minima and maxima are exact, so the order in which a group takes them is free.
INLINE real4 largest_in_group(real4 own, __local real4* shared) {
  if (SHARERS == 1) return own;
  shared[get_local_id(0)] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = 0; i < SHARERS; ++i) own = shared[i] > own ? shared[i] : own;
  barrier(CLK_LOCAL_MEM_FENCE);
  return own;
}

// A group of SHARERS centres one block of sources on its bounding box. Per block it writes the
// centre and the radius; per source, the position from that centre as (x, y, z, |s|^2), and the
// low parts of that position.
__kernel GROUP_OF(SHARERS) void centre_blocks(ulong first_block, __global const position* sources,
                                              ulong sources_offset, ulong count, real k_hi,
                                              real k_lo, int k_exponent, __global real4* centres,
                                              __global real4* heads, __global real4* tails) {
  __local real4 shared[SHARERS];
  const ulong block = first_block + get_group_id(0);
  const Wavenumber k = {k_hi, k_lo, k_exponent};
  const ulong begin = block * BLOCK + get_local_id(0);
  const ulong stop = min((block + 1) * BLOCK, count);
  sources += sources_offset;
  const Point anchor = load_point(sources, block * BLOCK, k);

  real4 below = 0;
  real4 above = 0;
  Pair s[3];
  for (ulong j = begin; j < stop; j += SHARERS) {
    const Point source = load_point(sources, j, k);
    separation(s, &source, &anchor, k);
    const real4 x = (real4)(s[0].hi, s[1].hi, s[2].hi, 0);
    below = -x > below ? -x : below;
    above = x > above ? x : above;
  }
  above = largest_in_group(above, shared);
  real4 centre = (above - largest_in_group(below, shared)) * LITERAL(0.5);

  real widest = 0;
  for (ulong j = begin; j < stop; j += SHARERS) {
    const Point source = load_point(sources, j, k);
    from_centre(s, &source, &anchor, centre, k);
    const real square = fma(s[0].hi, s[0].hi, fma(s[1].hi, s[1].hi, s[2].hi * s[2].hi));
    widest = square > widest ? square : widest;
    heads[j] = (real4)(s[0].hi, s[1].hi, s[2].hi, square);
    tails[j] = (real4)(s[0].lo, s[1].lo, s[2].lo, 0);
  }
  widest = largest_in_group(widest, shared).x;
  centre.w = (widest + widest) * rsqrt_of_twice(widest + widest);
  if (get_local_id(0) == 0) centres[block] = centre;
}

// Gives each source `width` complex weights: those from `first_vector` on times 2^exponent, then
// zeros. With POLAR_WEIGHTS they are a modulus and an angle.
__kernel GROUP_OF(GROUP) void pack_weights(ulong first, ulong end, __global const real* weights,
                                           ulong weights_offset, ulong vectors, ulong first_vector,
                                           uint width, int is_complex, int negative_k, int exponent,
                                           __global real2* strengths) {
  const ulong i = first + get_global_id(0);
  if (i >= end) return;
  const ulong vector = first_vector + i % width;
  weights += weights_offset + (i / width * vectors + vector) * (is_complex ? 2 : 1);
  real2 w = vector < vectors ? (real2)(weights[0], is_complex ? weights[1] : 0) : (real2)0;
  w = (real2)(times_power_of_two(w.x, exponent),
              times_power_of_two(negative_k ? -w.y : w.y, exponent));
#if POLAR_WEIGHTS
  w = (real2)(hypot(w.x, w.y), atan2(w.y, w.x));
#endif
  strengths[i] = w;
}

// Puts a dipole of the vector `vector`, times factor * 2^exponent, after each source's weight.
__kernel GROUP_OF(GROUP) void pack_dipoles(ulong first, ulong end, __global const real* dipoles,
                                           ulong dipoles_offset, ulong vectors, ulong vector,
                                           int is_complex, int negative_k, real factor,
                                           int exponent, __global real2* strengths) {
  const ulong i = first + get_global_id(0);
  if (i >= end) return;
  dipoles += dipoles_offset + ((i / 3 * vectors + vector) * 3 + i % 3) * (is_complex ? 2 : 1);
  const real2 d = (real2)(dipoles[0], is_complex ? dipoles[1] : 0) * factor;
  strengths[i / 3 * 4 + 1 + i % 3] = (real2)(times_power_of_two(d.x, exponent),
                                             times_power_of_two(negative_k ? -d.y : d.y, exponent));
}

// Sums are stored as [part][count]. Where a part is a block, one work-item adds one segment's.
__kernel GROUP_OF(GROUP) void add_blocks(ulong first, ulong end, __global const real2* blocks,
                                         uint count, uint block_count, __global real2* segments) {
  const uint i = first + get_global_id(0);
  if (i >= end) return;
  const uint begin = i / count * (SEGMENT / BLOCK);
  real2 sum = 0;
  for (uint block = begin; block < min(begin + SEGMENT / BLOCK, block_count); ++block) {
    sum += blocks[block * count + i % count];
  }
  segments[i] = sum;
}

#define CARRY_ON 1

// One work-item adds one output's segment sums, in order and with compensation, to its running
// total. After the last segments it applies the factor that the sums leave out. `count` is the
// targets times `width`, and each has `vectors` outputs, of which `kept` are written here,
// from output `first_output` on. `carry` is as in work.h.
__kernel GROUP_OF(GROUP) void add_segments(ulong first, ulong count,
                                           __global const real2* restrict sums, uint segments,
                                           __global real4* totals, int is_first, int is_last,
                                           int negative_k, real factor_re, real factor_im,
                                           int exponent, uint width, uint kept, ulong vectors,
                                           ulong first_output, int carry,
                                           __global const real* carried, ulong carried_offset,
                                           __global real* out, ulong out_offset) {
  const uint i = first + get_global_id(0);
  if (i >= count) return;
  const ulong output = first_output + i / width * vectors + i % width;
  const bool is_kept = i % width < kept;
  real4 total = is_first ? (real4)0 : totals[i];
  if (is_first && is_kept && carry) total = vload4(output, carried + carried_offset);
  UNROLLED_BY(16) for (uint segment = 0; segment < segments; ++segment) {
    total = add_to_total(total, sums[segment * count + i]);
  }
  if (!is_last) totals[i] = total;
  if (!is_last || !is_kept) return;
  if (carry == CARRY_ON) {
    vstore4(total, output, out + out_offset);
    return;
  }
  const real2 sum = value_of_total(total);
  const real re = sum.x;
  const real im = negative_k ? -sum.y : sum.y;
  out += out_offset + 2 * output;
  out[0] = as_output(times_power_of_two(fma(re, factor_re, -(im * factor_im)), exponent));
  out[1] = as_output(times_power_of_two(fma(re, factor_im, im * factor_re), exponent));
}

__kernel GROUP_OF(1) void clear_tally(__global uint* tally) {
  tally[0] = 0;
  tally[1] = 0;
}
