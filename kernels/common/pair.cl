// Numbers held as an unevaluated sum hi + lo of two reals, which doubles the precision.
// These error-free steps (Knuth, Dekker) hold only with contraction off and a fused fma.

typedef struct {
  lanes hi, lo;
} Pair;

INLINE Pair exact_sum(lanes a, lanes b) {
  const lanes hi = a + b;
  const lanes b_part = hi - a;
  const Pair sum = {hi, (a - (hi - b_part)) + (b - b_part)};
  return sum;
}

// Exact if |hi| >= |lo|.
INLINE Pair renormalised(lanes hi, lanes lo) {
  const lanes sum = hi + lo;
  const Pair pair = {sum, lo - (sum - hi)};
  return pair;
}

INLINE Pair pair_minus(Pair a, lanes b_hi, lanes b_lo) {
  const Pair head = exact_sum(a.hi, -b_hi);
  return renormalised(head.hi, head.lo + (a.lo - b_lo));
}

INLINE Pair pair_times(Pair a, lanes b_hi, lanes b_lo) {
  const lanes hi = a.hi * b_hi;
  return renormalised(hi, fma(a.lo, b_hi, fma(a.hi, b_lo, fma(a.hi, b_hi, -hi))));
}

// x^2 + y^2 + z^2 of a vector of three pairs.
INLINE Pair squared_length(const Pair* v) {
  lanes square[3];
  lanes rounding = 0;
  lanes cross = 0;
  UNROLLED for (int axis = 0; axis < 3; ++axis) {
    square[axis] = v[axis].hi * v[axis].hi;
    rounding += fma(v[axis].hi, v[axis].hi, -square[axis]);
    cross = fma(v[axis].hi, v[axis].lo, cross);
  }
  const Pair two = exact_sum(square[0], square[1]);
  const Pair three = exact_sum(two.hi, square[2]);
  return renormalised(three.hi, fma(cross, (lanes)2, rounding + (two.lo + three.lo)));
}
