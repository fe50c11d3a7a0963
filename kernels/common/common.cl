// Starts every program: turns contraction off, and defines `real` from REAL_BITS (32 or 64).
// `lanes` is a vector of LANES reals, for kernels that treat several problems alike.
#pragma OPENCL FP_CONTRACT OFF

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)

// Helpers take compile-time constants as plain arguments; inlining lets their loops unroll.
#define INLINE static inline __attribute__((always_inline))
#define OUTLINE static __attribute__((noinline))
#define GROUP_OF(size) __attribute__((reqd_work_group_size(size, 1, 1)))
#define PRAGMA(text) _Pragma(#text)
#ifdef UNROLL_ONLY_WHOLE  // A quirk; see profile.hpp.
#define UNROLLED PRAGMA(clang loop unroll(full))
#else
#define UNROLLED PRAGMA(unroll)
#endif
#define UNROLLED_BY(count) PRAGMA(unroll count)

#if REAL_BITS == 64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define REAL double
#define BITS ulong
#define LITERAL(x) x
#define CANONICAL_NAN as_double(0x7ff8000000000000UL)
#else
#define REAL float
#define BITS uint
#define LITERAL(x) PASTE(x, f)
#define CANONICAL_NAN as_float(0x7fc00000U)
#endif

typedef REAL real;
typedef PASTE(REAL, 2) real2;
typedef PASTE(REAL, 4) real4;

#ifndef LANES
#define LANES 1
#endif
#if LANES == 1
#define VECTOR(type) type
#define ANY(condition) (condition)
#define LOAD_LANES(pointer) (*(pointer))
#define STORE_LANES(value, pointer) (*(pointer) = (value))
#else
#define VECTOR(type) PASTE(type, LANES)
#define ANY(condition) any(condition)
#define LOAD_LANES(pointer) PASTE(vload, LANES)(0, pointer)
#define STORE_LANES(value, pointer) PASTE(vstore, LANES)(value, 0, pointer)
#endif

typedef VECTOR(REAL) lanes;
typedef VECTOR(BITS) lane_bits;
#define AS_LANES PASTE(as_, VECTOR(REAL))
#define AS_LANE_BITS PASTE(as_, VECTOR(BITS))

// Takes a digit off an index. A 64-bit division costs several times as much on a GPU.
INLINE uint take_digit(ulong* index, uint base) {
  const ulong rest = *index >> 32 ? *index / base : (uint)*index / base;
  const uint digit = *index - rest * base;
  *index = rest;
  return digit;
}

// Devices give NaNs different signs and payloads.
INLINE real canonical(real x) { return x == x ? x : CANONICAL_NAN; }
INLINE lanes canonical_lanes(lanes x) { return x == x ? x : (lanes)CANONICAL_NAN; }

#ifdef LIBCOMPUTE_OWN_DIVISION
// A correctly rounded a / b, for a driver that does not offer one. Its own division of the 24-bit
// significands is only a guess, up to 8 ULP off, which the exact remainder then corrects.
INLINE float divide_32(float a, float b) {
  const uint infinity = 0x7f800000U, sign = (as_uint(a) ^ as_uint(b)) & 0x80000000U;
  const uint2 size = as_uint2((float2)(a, b)) & 0x7fffffffU;
  if (max(size.x, size.y) > infinity || (size.x == size.y && size.x % infinity == 0)) return NAN;
  if (size.x == infinity || size.y == 0) return as_float(sign | infinity);
  if (size.x == 0 || size.y == infinity) return as_float(sign);

  const uint2 power = max(size >> 23, (uint2)1), digits = size - ((power - 1) << 23);
  const uint2 lead = clz(digits) - 8, normal = digits << lead;
  const uint doubled = normal.x < normal.y, top = normal.x << doubled;
  const int exponent = (int)(power.x - lead.x - doubled - power.y + lead.y) + 127;
  const uint guess = (uint)((float)top * 0x1p25f / (float)normal.y) - 40;
  const uint rest = (top << 25) - guess * normal.y;
  // 26 bits, of which the last also stands for all that follow.
  const uint quotient = (guess + rest / normal.y) | (rest % normal.y != 0);
  const uint dropped = 2 + clamp(1 - exponent, 0, 26);
  const uint rounded =
      (quotient + (1U << (dropped - 1)) - 1 + (quotient >> dropped & 1)) >> dropped;
  return as_float(sign | (exponent > 254 ? infinity : ((max(exponent, 1) - 1) << 23) + rounded));
}
#else
#define divide_32(a, b) ((a) / (b))
#endif
#define divide_64(a, b) ((a) / (b))

#if defined(LIBCOMPUTE_OWN_DIVISION) && REAL_BITS == 32
INLINE real divide(real a, real b) { return divide_32(a, b); }
INLINE lanes divide_lanes(lanes a, lanes b) {
  real tops[LANES], bottoms[LANES];
  STORE_LANES(a, tops);
  STORE_LANES(b, bottoms);
  UNROLLED for (int n = 0; n < LANES; ++n) tops[n] = divide_32(tops[n], bottoms[n]);
  return LOAD_LANES(tops);
}
#else
INLINE real divide(real a, real b) { return a / b; }
#define divide_lanes(a, b) ((a) / (b))
#endif
