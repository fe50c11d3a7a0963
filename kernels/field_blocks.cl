// The field's first and last steps, in scalars. field.cl has the mathematics.

#define ONE_OVER_PI LITERAL(0x1.45f306dc9c883p-2)

// One work-item centres one block of sources on its bounding box. Per block it writes the centre
// and the radius; per source, the position from that centre as (x, y, z, |s|^2), the low parts of
// that position, and the weight.
__kernel GROUP_OF(GROUP) void centre_blocks(ulong first, ulong end,
                                            __global const position* sources, ulong sources_offset,
                                            ulong count, real k_hi, real k_lo, int k_exponent,
                                            __global const real* weights, ulong weights_offset,
                                            int complex_weights, int negative_k,
                                            __global real4* centres, __global real4* heads,
                                            __global real4* tails, __global real2* strengths) {
  const ulong block = first + get_global_id(0);
  if (block >= end) return;
  const Wavenumber k = {k_hi, k_lo, k_exponent};
  const ulong begin = block * BLOCK;
  const ulong stop = min(begin + BLOCK, count);
  sources += sources_offset;
  weights += weights_offset;
  const Point anchor = load_point(sources, begin, k);

  real4 least = 0;
  real4 most = 0;
  Pair s[3];
  for (ulong j = begin; j < stop; ++j) {
    const Point source = load_point(sources, j, k);
    separation(s, &source, &anchor, k);
    const real4 x = (real4)(s[0].hi, s[1].hi, s[2].hi, 0);
    least = x < least ? x : least;
    most = x > most ? x : most;
  }
  real4 centre = (least + most) * LITERAL(0.5);

  real widest = 0;
  for (ulong j = begin; j < stop; ++j) {
    const Point source = load_point(sources, j, k);
    from_centre(s, &source, &anchor, centre, k);
    const real square = fma(s[0].hi, s[0].hi, fma(s[1].hi, s[1].hi, s[2].hi * s[2].hi));
    widest = square > widest ? square : widest;
    heads[j] = (real4)(s[0].hi, s[1].hi, s[2].hi, square);
    tails[j] = (real4)(s[0].lo, s[1].lo, s[2].lo, 0);
    const real2 w = complex_weights ? vload2(j, weights) : (real2)(weights[j], 0);
    strengths[j] = (real2)(w.x, negative_k ? -w.y : w.y);
  }
  centre.w = (widest + widest) * rsqrt_of_twice(widest + widest);
  centres[block] = centre;
}

// One work-item adds one target's segment sums, in order and with compensation, to its running
// total. After the last segments it applies the factor that the sums leave out, -2i / pi.
__kernel GROUP_OF(GROUP) void add_segments(ulong first, ulong count, __global const real2* sums,
                                           uint segments, __global real4* totals, int is_first,
                                           int is_last, int negative_k, __global real* out,
                                           ulong out_offset) {
  const ulong target = first + get_global_id(0);
  if (target >= count) return;
  real4 total = is_first ? (real4)0 : totals[target];
  for (uint segment = 0; segment < segments; ++segment) {
    const real2 sum = sums[segment * count + target];
    const Pair re = exact_sum(total.x, sum.x);
    const Pair im = exact_sum(total.y, sum.y);
    total = (real4)(re.hi, im.hi, total.z + re.lo, total.w + im.lo);
  }
  if (!is_last) {
    totals[target] = total;
    return;
  }
  const real2 sum = (total.xy + total.zw) * (2 * ONE_OVER_PI);
  out[out_offset + 2 * target] = canonical(sum.y);
  out[out_offset + 2 * target + 1] = canonical(negative_k ? sum.x : 0 - sum.x);
}

__kernel GROUP_OF(1) void clear_tally(__global uint* tally) {
  tally[0] = 0;
  tally[1] = 0;
}
