// The sum, least or greatest of an expression's cells, which are PARTS reals of SUM_BITS each. All
// of it is exact integer arithmetic, so no order of the cells, and no split of them, can change a
// bit.
//
// A sum is one long integer, in units of the least denormal, with digits of DIGIT_BITS bits that
// lie in longs and are carried only at the end. Each work-item adds to digits of its own in local
// memory, and each group adds those to the total. The result is rounded once.
//
// evaluate.cl gathers the cells, and `finish` then writes the result and clears the total.
#define REDUCING
#define OUTPUT long
#define SUM_FRACTION_BITS (SUM_BITS == 64 ? 52 : 23)
#define INFINITE_EXPONENT (SUM_BITS == 64 ? 2047 : 255)
#if SUM_BITS == 64
typedef double part_type;
#define PART_BITS ulong
#define AS_BITS as_ulong
#define AS_REAL as_double
#define SUM_NAN as_double(0x7ff8UL << 48)
#else
typedef float part_type;
#define PART_BITS uint
#define AS_BITS as_uint
#define AS_REAL as_float
#define SUM_NAN as_float(0x7fc00000U)
#endif

#if IS_SUM
#define DIGIT_BITS (SUM_BITS / 2)
#define DIGIT_MASK ((1L << DIGIT_BITS) - 1)
#define OWN_DIGITS (SUM_BITS == 64 ? 66 : 16)
#define SHARED_WORDS (PARTS * OWN_DIGITS)
// As in work.h: the digits, then how often a NaN, +infinity and -infinity were met.
#define DIGITS 69
#define TOTAL_WORDS 72

typedef uint Gathered;  // Three bits for each part, for those three.

INLINE Gathered begin_gathering(__local long* shared) {
  for (int n = 0; n < SHARED_WORDS; ++n) shared[n * GROUP + get_local_id(0)] = 0;
  return 0;
}

// A float32 adds under 2^39 to one digit, and a float64 under 2^32 to each of three.
INLINE Gathered add_real(__local long* digits, part_type x) {
  const PART_BITS one = (PART_BITS)1 << SUM_FRACTION_BITS, fraction = AS_BITS(x) & (one - 1);
  const uint exponent = (uint)(AS_BITS(x) >> SUM_FRACTION_BITS) & INFINITE_EXPONENT;
  const uint place = max(exponent, 1U) - 1, shift = place % DIGIT_BITS;
  const bool is_negative = AS_BITS(x) >> (SUM_BITS - 1);
  digits += place / DIGIT_BITS * GROUP + get_local_id(0);
#if SUM_BITS == 64
  const long size = exponent ? fraction | one : fraction, whole = is_negative ? -size : size;
  const long upper = whole >> (32 - shift);
  digits[0] += ((ulong)whole << shift) & DIGIT_MASK;
  digits[GROUP] += upper & DIGIT_MASK;
  digits[2 * GROUP] += upper >> 32;
#else
  const int size = exponent ? fraction | one : fraction;
  digits[0] += (long)(is_negative ? -size : size) * (1 << shift);
#endif
  return exponent != INFINITE_EXPONENT ? 0 : fraction ? 1 : is_negative ? 4 : 2;
}

INLINE Gathered gather(Gathered own, __local long* shared, RESULT value) {
#if PARTS == 2
  return own | add_real(shared, value.x) | add_real(shared + OWN_DIGITS * GROUP, value.y) << 3;
#else
  return own | add_real(shared, value);
#endif
}

// OpenCL 1.2 promises only 32-bit atomics. The sum of the words is right once all have been added.
INLINE void add_atomically(__global long* to, long value) {
  if (value == 0) return;
  __global uint* words = (__global uint*)to;
  const uint low = value, before = atomic_add(words, low);
  const uint high = (uint)(value >> 32) + (before + low < low);
  if (high != 0) atomic_add(words + 1, high);
}

INLINE void end_gathering(Gathered own, __local long* shared, __global long* total, ulong group) {
  for (int n = 0; own != 0; ++n, own >>= 1)
    add_atomically(total + n / 3 * TOTAL_WORDS + DIGITS + n % 3, own & 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint n = get_local_id(0); n < SHARED_WORDS; n += GROUP) {
    long sum = 0;
    for (uint item = 0; item < GROUP; ++item) sum += shared[n * GROUP + (item + n) % GROUP];
    __global long* digit = total + n / OWN_DIGITS * TOTAL_WORDS + n % OWN_DIGITS;
    add_atomically(digit, sum & DIGIT_MASK);
    add_atomically(digit + 1, sum >> DIGIT_BITS);
  }
}

// Multiplies by `sign`, and gives the carry out of the last digit, which is -1 for a negative sum.
INLINE long carry_through(__local long* digits, int count, int sign) {
  long carry = 0;
  UNROLLED_BY(1) for (int n = 0; n < count; ++n) {
    carry += sign * digits[n];
    digits[n] = carry & DIGIT_MASK;
    carry >>= DIGIT_BITS;
  }
  return carry;
}

INLINE part_type rounded(__local long* digits) {
  const bool above = digits[DIGITS + 1], below = digits[DIGITS + 2];
  if (digits[DIGITS] || above || below)
    return digits[DIGITS] || (above && below) ? SUM_NAN : above ? INFINITY : -INFINITY;
  const int count = OWN_DIGITS + (SUM_BITS == 64 ? 3 : 5);
  const bool is_negative = carry_through(digits, count, 1) < 0;
  if (is_negative) carry_through(digits, count, -1);
  int top = count - 1;
  UNROLLED_BY(1) while (top > 0 && digits[top] == 0)-- top;
  const int length = top * DIGIT_BITS + 64 - (int)clz(digits[top]);
  const int dropped = max(length - (SUM_FRACTION_BITS + 1), 0);
  ulong kept = 0;  // With the first bit that is dropped.
  bool has_more = false;
  for (int n = 0; n <= top; ++n) {
    const int shift = n * DIGIT_BITS - (dropped - 1), lost = clamp(-shift, 0, DIGIT_BITS);
    kept |= (ulong)digits[n] >> lost << max(shift, 0);
    has_more |= (digits[n] & ((1L << lost) - 1)) != 0;
  }
  const ulong bits =
      ((ulong)dropped << SUM_FRACTION_BITS) + (kept >> 1) + (kept & (has_more | kept >> 1) & 1);
  const part_type size =
      AS_REAL((PART_BITS)min(bits, (ulong)INFINITE_EXPONENT << SUM_FRACTION_BITS));
  return is_negative ? -size : size;
}

__kernel GROUP_OF(GROUP) void finish(__global long* total, ulong groups, __global part_type* out,
                                     ulong out_offset, int is_partial) {
  __local long digits[PARTS * TOTAL_WORDS];
  for (uint n = get_local_id(0); n < PARTS * TOTAL_WORDS; n += GROUP) {
    digits[n] = total[n];
    total[n] = 0;
    if (is_partial) ((__global long*)out)[out_offset + n] = digits[n];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint part = get_local_id(0); part < PARTS && !is_partial; part += GROUP)
    out[out_offset * PARTS + part] = rounded(digits + part * TOTAL_WORDS);
}

#else
#define SHARED_WORDS 1

// The least key is the one wanted: that of a NaN, else of the least or the greatest value.
typedef long Gathered;

INLINE long ordered(long bits) { return bits < 0 ? bits ^ LONG_MAX : bits; }

INLINE Gathered begin_gathering(__local long* shared) { return LONG_MAX; }

INLINE Gathered gather(Gathered own, __local long* shared, part_type x) {
  const long key = ordered((ulong)AS_BITS(IS_GREATEST ? -x : x) << (64 - SUM_BITS));
  return min(own, x == x ? key : LONG_MIN);
}

// For the group's first work-item.
INLINE long least_in_group(long own, __local long* shared) {
  shared[get_local_id(0)] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint n = 1; n < GROUP && get_local_id(0) == 0; ++n) own = min(own, shared[n]);
  return own;
}

INLINE void end_gathering(Gathered own, __local long* shared, __global long* keys, ulong group) {
  own = least_in_group(own, shared);
  if (get_local_id(0) == 0) keys[group] = own;
}

__kernel GROUP_OF(GROUP) void finish(__global const long* keys, ulong groups,
                                     __global part_type* out, ulong out_offset, int is_partial) {
  __local long shared[GROUP];
  long key = LONG_MAX;
  for (ulong n = get_local_id(0); n < groups; n += GROUP) key = min(key, keys[n]);
  key = least_in_group(key, shared);
  const part_type x = AS_REAL((PART_BITS)((ulong)ordered(key) >> (64 - SUM_BITS)));
  if (get_local_id(0) == 0) out[out_offset] = key == LONG_MIN ? SUM_NAN : IS_GREATEST ? -x : x;
}
#endif
