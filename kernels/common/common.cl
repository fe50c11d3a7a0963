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

// Devices give NaNs different signs and payloads.
INLINE real canonical(real x) { return x == x ? x : CANONICAL_NAN; }
INLINE lanes canonical_lanes(lanes x) { return x == x ? x : (lanes)CANONICAL_NAN; }
