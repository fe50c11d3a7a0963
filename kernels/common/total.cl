// A compensated running total, which a long sum can carry from one launch or one run of its terms
// to the next without changing a bit. It needs pair.cl.
//
// A total holds two sums side by side, such as a real and an imaginary part: first the sums, then
// what rounding has dropped from each.

INLINE real4 add_to_total(real4 total, real2 term) {
  const Pair first = exact_sum(total.x, term.x);
  const Pair second = exact_sum(total.y, term.y);
  return (real4)(first.hi, second.hi, total.z + first.lo, total.w + second.lo);
}

INLINE real2 value_of_total(real4 total) { return total.xy + total.zw; }
