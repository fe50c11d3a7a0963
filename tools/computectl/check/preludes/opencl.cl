// OpenCL C's built-in functions, for a kernel that is built for the CPU. Vectors go lane by lane,
// and floats by way of double. Each function is inlined, so that what it does is laid to the line
// that calls it.
//
// All the overloads would take long to compile. So CK(FORM, name, ...) expands to FORM(name, ...)
// only if the host has defined USES_name as "~,". The host adds the conversions, loads and stores.
// clang-format off
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define CK_SECOND(first, second, ...) second
#define CK_CHOOSE(...) CK_SECOND(__VA_ARGS__)
#define CK_NOTHING(...)
#define CK(FORM, name, ...) CK_CHOOSE(USES_##name CK_##FORM, CK_NOTHING, ~)(name, __VA_ARGS__)
#define CK_INLINE static __attribute__((overloadable, always_inline))

ulong computectl_place(int which, uint axis);
ulong computectl_load(ulong at, ulong bytes, uint kind);
void computectl_store(ulong at, ulong bytes, ulong bits);
int computectl_barrier(int fences, int vote);
void computectl_fence(void);
float computectl_from_half(ushort bits);
ushort computectl_to_half(double value);

#define CK_PLACE(name, value) CK_INLINE size_t name(uint axis) { return value; }
CK_PLACE(get_local_id, computectl_place(0, axis))
CK_PLACE(get_group_id, computectl_place(1, axis))
CK_PLACE(get_local_size, computectl_place(2, axis))
CK_PLACE(get_enqueued_local_size, computectl_place(2, axis))
CK_PLACE(get_num_groups, computectl_place(3, axis))
CK_PLACE(get_global_id, get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
CK_PLACE(get_global_size, get_num_groups(axis) * get_local_size(axis))
CK_PLACE(get_global_offset, 0)
#define CK_LINEAR(id, size) ((id(2) * size(1) + id(1)) * size(0) + id(0))
CK_INLINE size_t get_local_linear_id(void) { return CK_LINEAR(get_local_id, get_local_size); }
CK_INLINE size_t get_global_linear_id(void) { return CK_LINEAR(get_global_id, get_global_size); }
CK_INLINE uint get_work_dim(void) { return computectl_place(4, 0); }
CK_INLINE void barrier(uint fences) { computectl_barrier(fences, 0); }
CK_INLINE void mem_fence(uint fences) { computectl_fence(); }
#define work_group_barrier(fences, ...) barrier(fences)
#define read_mem_fence mem_fence
#define write_mem_fence mem_fence
#define wait_group_events(...) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define prefetch(...) ((void)0)

// X takes a type, and its signed and unsigned integers of the same size.
#define CK_REALS(X, ...) X(float, int, uint, __VA_ARGS__) X(double, long, ulong, __VA_ARGS__)
#define CK_WHOLES(X, ...)                                                     \
  X(char, char, uchar, __VA_ARGS__) X(uchar, char, uchar, __VA_ARGS__)        \
  X(short, short, ushort, __VA_ARGS__) X(ushort, short, ushort, __VA_ARGS__)  \
  X(int, int, uint, __VA_ARGS__) X(uint, int, uint, __VA_ARGS__)              \
  X(long, long, ulong, __VA_ARGS__) X(ulong, long, ulong, __VA_ARGS__)
#define CK_TYPES(X, ...) CK_REALS(X, __VA_ARGS__) CK_WHOLES(X, __VA_ARGS__)
#define CK_WIDTHS(X, ...) X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__) X(8, __VA_ARGS__) X(16, __VA_ARGS__)
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_generic_address_space)
#define CK_SPACES(X, ...) X(__generic, __VA_ARGS__)
#else
#define CK_SPACES(X, ...) X(__global, __VA_ARGS__) X(__local, __VA_ARGS__) X(__private, __VA_ARGS__)
#endif

// A function of one, two or three scalars a, b and c, with its vector forms.
#define CK_EACH(n, R, lane) { R##n r = 0; for (int i = 0; i < n; ++i) r[i] = lane; return r; }
#define CK_VECTOR1(n, name, R, A) CK_INLINE R##n name(A##n a) CK_EACH(n, R, name(a[i]))
#define CK_VECTOR2(n, name, R, A, B) CK_INLINE R##n name(A##n a, B##n b) CK_EACH(n, R, name(a[i], b[i]))
#define CK_VECTOR3(n, name, T) CK_INLINE T##n name(T##n a, T##n b, T##n c) CK_EACH(n, T, name(a[i], b[i], c[i]))
#define CK_MAP1(name, R, A, value) CK_INLINE R name(A a) { return value; } CK_WIDTHS(CK_VECTOR1, name, R, A)
#define CK_MAP2(name, R, A, B, value) CK_INLINE R name(A a, B b) { return value; } CK_WIDTHS(CK_VECTOR2, name, R, A, B)
#define CK_ONE(T, S, U, name, value) CK_MAP1(name, T, T, value)
#define CK_TWO(T, S, U, name, value) CK_MAP2(name, T, T, T, value)
#define CK_THREE(T, S, U, name, value) CK_INLINE T name(T a, T b, T c) { return value; } CK_WIDTHS(CK_VECTOR3, name, T)
#define CK_REAL(name, X, ...) CK_REALS(CK_##X, name, __VA_ARGS__)
#define CK_WHOLE(name, X, ...) CK_WHOLES(CK_##X, name, __VA_ARGS__)
#define CK_ANY(name, X, ...) CK_TYPES(CK_##X, name, __VA_ARGS__)

#define CK_LIBM1(name) CK(REAL, name, ONE, __builtin_##name(a))
#define CK_LIBM2(name) CK(REAL, name, TWO, __builtin_##name(a, b))
#define CK_ROUGH(name, X, value) CK(REAL, name, X, value) CK(REAL, native_##name, X, value) CK(REAL, half_##name, X, value)
CK_LIBM1(acos) CK_LIBM1(acosh) CK_LIBM1(asin) CK_LIBM1(asinh) CK_LIBM1(atan) CK_LIBM1(atanh)
CK_LIBM1(cbrt) CK_LIBM1(ceil) CK_LIBM1(cosh) CK_LIBM1(erf) CK_LIBM1(erfc) CK_LIBM1(expm1)
CK_LIBM1(fabs) CK_LIBM1(floor) CK_LIBM1(lgamma) CK_LIBM1(log1p) CK_LIBM1(logb) CK_LIBM1(rint)
CK_LIBM1(round) CK_LIBM1(sinh) CK_LIBM1(tanh) CK_LIBM1(tgamma) CK_LIBM1(trunc)
CK_LIBM2(atan2) CK_LIBM2(copysign) CK_LIBM2(fdim) CK_LIBM2(fmax) CK_LIBM2(fmin) CK_LIBM2(fmod)
CK_LIBM2(hypot) CK_LIBM2(pow) CK_LIBM2(remainder)
CK_ROUGH(sin, ONE, __builtin_sin(a)) CK_ROUGH(cos, ONE, __builtin_cos(a)) CK_ROUGH(tan, ONE, __builtin_tan(a))
CK_ROUGH(exp, ONE, __builtin_exp(a)) CK_ROUGH(exp2, ONE, __builtin_exp2(a)) CK_ROUGH(exp10, ONE, __builtin_pow(10, a))
CK_ROUGH(log, ONE, __builtin_log(a)) CK_ROUGH(log2, ONE, __builtin_log2(a)) CK_ROUGH(log10, ONE, __builtin_log10(a))
CK_ROUGH(sqrt, ONE, __builtin_sqrt(a)) CK_ROUGH(rsqrt, ONE, 1 / __builtin_sqrt(a)) CK_ROUGH(recip, ONE, 1 / a)
CK_ROUGH(powr, TWO, __builtin_pow(a, b)) CK_ROUGH(divide, TWO, a / b)
CK(REAL, sinpi, ONE, __builtin_sin(M_PI * a)) CK(REAL, cospi, ONE, __builtin_cos(M_PI * a))
CK(REAL, tanpi, ONE, __builtin_tan(M_PI * a)) CK(REAL, asinpi, ONE, __builtin_asin(a) / M_PI)
CK(REAL, acospi, ONE, __builtin_acos(a) / M_PI) CK(REAL, atanpi, ONE, __builtin_atan(a) / M_PI)
CK(REAL, atan2pi, TWO, __builtin_atan2(a, b) / M_PI)
CK(REAL, degrees, ONE, a * 180 / M_PI) CK(REAL, radians, ONE, a * M_PI / 180)
CK(REAL, sign, ONE, (a > 0) - (a < 0)) CK(REAL, step, TWO, b >= a)
CK(REAL, maxmag, TWO, a * a > b * b ? a : b * b > a * a ? b : __builtin_fmax(a, b))
CK(REAL, minmag, TWO, a * a < b * b ? a : b * b < a * a ? b : __builtin_fmin(a, b))
CK(REAL, nextafter, TWO, sizeof a == 4 ? __builtin_nextafterf(a, b) : __builtin_nextafter(a, b))
CK(REAL, fma, THREE, sizeof a == 4 ? __builtin_fmaf(a, b, c) : __builtin_fma(a, b, c))
CK(REAL, mad, THREE, a * b + c) CK(REAL, mix, THREE, a + (b - a) * c)
CK(REAL, smoothstep, THREE, (c = __builtin_fmin(__builtin_fmax((c - a) / (b - a), 0), 1), c * c * (3 - 2 * c)))
CK(ANY, min, TWO, b < a ? b : a) CK(ANY, max, TWO, a < b ? b : a) CK(ANY, clamp, THREE, a > c ? c : a >= b ? a : b)

#define CK_WITH_INT(T, S, U, name, value) CK_MAP2(name, T, T, int, value)
#define CK_TO_INT(T, S, U, name, value) CK_MAP1(name, int, T, value)
#define CK_FROM_CODE(T, S, U, name, value) CK_MAP1(name, T, U, value)
CK(REAL, pown, WITH_INT, __builtin_pow(a, b)) CK(REAL, ldexp, WITH_INT, __builtin_ldexp(a, b))
CK(REAL, rootn, WITH_INT, a < 0 && b % 2 ? -__builtin_pow(-a, 1.0 / b) : __builtin_pow(a, 1.0 / b))
CK(REAL, ilogb, TO_INT, __builtin_ilogb(a)) CK(REAL, nan, FROM_CODE, NAN)

// Those that give a second result, `p`, through a pointer.
#define CK_BOTH_N(n, name, space, T, P) CK_INLINE T##n name(T##n a, space P##n* second) { \
  T##n r = 0; P##n all = 0; P p; for (int i = 0; i < n; ++i) r[i] = name(a[i], &p), all[i] = p; *second = all; return r; }
#define CK_BOTH_1(space, name, T, P, other, value) CK_INLINE T name(T a, space P* second) { const P p = *second = other; return value; }
#define CK_BOTH_ALL(space, name, T, P) CK_WIDTHS(CK_BOTH_N, name, space, T, P)
#define CK_BOTH_AS(name, T, P, ...) CK_SPACES(CK_BOTH_1, name, T, P, __VA_ARGS__) CK_SPACES(CK_BOTH_ALL, name, T, P)
#define CK_BOTH(T, S, U, name, ...) CK_BOTH_AS(name, T, T, __VA_ARGS__)
#define CK_BOTH_INT(T, S, U, name, ...) CK_BOTH_AS(name, T, int, __VA_ARGS__)
CK(REAL, sincos, BOTH, __builtin_cos(a), __builtin_sin(a))
CK(REAL, fract, BOTH, __builtin_floor(a), __builtin_fmin(a - p, sizeof a == 4 ? 1 - 0x1p-24 : 1 - 0x1p-53))
CK(REAL, modf, BOTH, __builtin_trunc(a), a - p)
CK(REAL, frexp, BOTH_INT, a != 0 && __builtin_isfinite(a) ? __builtin_ilogb(a) + 1 : 0, __builtin_ldexp(a, -p))

// Integers. 128 bits hold every exact result.
#define CK_WIDE(a) ((__int128)(a))
#define CK_MOST(a) ((__typeof__(a))-1 > 0 ? (CK_WIDE(1) << 8 * sizeof(a)) - 1 : (CK_WIDE(1) << (8 * sizeof(a) - 1)) - 1)
#define CK_LEAST(a) ((__typeof__(a))-1 > 0 ? 0 : -CK_MOST(a) - 1)
#define CK_SATURATED(like, x) ((x) < CK_LEAST(like) ? CK_LEAST(like) : (x) > CK_MOST(like) ? CK_MOST(like) : (x))
#define CK_HIGH(a, b) ((unsigned __int128)CK_WIDE(a) * (unsigned __int128)CK_WIDE(b) >> 8 * sizeof(a))
#define CK_BITS(a) ((ulong)(a) & ~0UL >> (64 - 8 * sizeof(a)))
#define CK_UNSIGNED1(T, S, U, name, value) CK_MAP1(name, U, T, value)
#define CK_UNSIGNED2(T, S, U, name, value) CK_MAP2(name, U, T, T, value)
CK(WHOLE, abs, UNSIGNED1, a < 0 ? -CK_WIDE(a) : a) CK(WHOLE, abs_diff, UNSIGNED2, a < b ? CK_WIDE(b) - a : CK_WIDE(a) - b)
CK(WHOLE, add_sat, TWO, CK_SATURATED(a, CK_WIDE(a) + b)) CK(WHOLE, sub_sat, TWO, CK_SATURATED(a, CK_WIDE(a) - b))
CK(WHOLE, hadd, TWO, (CK_WIDE(a) + b) >> 1) CK(WHOLE, rhadd, TWO, (CK_WIDE(a) + b + 1) >> 1)
CK(WHOLE, mul_hi, TWO, CK_HIGH(a, b)) CK(WHOLE, mad_hi, THREE, CK_HIGH(a, b) + c)
CK(WHOLE, mad_sat, THREE, CK_SATURATED(a, CK_WIDE(a) * b + c))
CK(WHOLE, popcount, ONE, __builtin_popcountl(CK_BITS(a)))
CK(WHOLE, clz, ONE, 8 * sizeof a - (a != 0 ? 64 - __builtin_clzl(CK_BITS(a)) : 0))
CK(WHOLE, ctz, ONE, a != 0 ? __builtin_ctzl(a) : 8 * sizeof a)
CK(WHOLE, rotate, TWO, CK_BITS(a) << (b & (8 * sizeof a - 1)) | CK_BITS(a) >> (-(ulong)b & (8 * sizeof a - 1)))
#define CK_WORDS(name, X, value) CK_##X(int, int, uint, name, value) CK_##X(uint, int, uint, name, value)
CK(WORDS, mul24, TWO, (uint)a * b) CK(WORDS, mad24, THREE, (uint)a * b + c)
#define CK_UP(R, T, U) CK_MAP2(upsample, R, T, U, (ulong)a << 8 * sizeof b | b)
#define CK_UPS(...) CK_UP(short, char, uchar) CK_UP(ushort, uchar, uchar) CK_UP(int, short, ushort) \
  CK_UP(uint, ushort, ushort) CK_UP(long, int, uint) CK_UP(ulong, uint, uint)
CK(UPS, upsample, ~)

// A test gives 1 for a scalar, and -1 in the lanes of a vector.
#define CK_TEST1_N(n, name, T, S) CK_INLINE S##n name(T##n a) CK_EACH(n, S, -name(a[i]))
#define CK_TEST2_N(n, name, T, S) CK_INLINE S##n name(T##n a, T##n b) CK_EACH(n, S, -name(a[i], b[i]))
#define CK_TEST1(T, S, U, name) CK_INLINE int name(T a) { return __builtin_##name(a) != 0; } CK_WIDTHS(CK_TEST1_N, name, T, S)
#define CK_TEST2(T, S, U, name, value) CK_INLINE int name(T a, T b) { return value; } CK_WIDTHS(CK_TEST2_N, name, T, S)
#define CK_TEST(name, ...) CK_REALS(CK_TEST1, name)
CK(TEST, isnan, ~) CK(TEST, isinf, ~) CK(TEST, isfinite, ~) CK(TEST, isnormal, ~) CK(TEST, signbit, ~)
CK(REAL, isequal, TEST2, a == b) CK(REAL, isnotequal, TEST2, a != b) CK(REAL, isless, TEST2, a < b)
CK(REAL, islessequal, TEST2, a <= b) CK(REAL, isgreater, TEST2, a > b) CK(REAL, isgreaterequal, TEST2, a >= b)
CK(REAL, islessgreater, TEST2, a < b || a > b) CK(REAL, isordered, TEST2, a == a && b == b)
CK(REAL, isunordered, TEST2, a != a || b != b)
#define CK_VOTE_N(n, name, T, sign) CK_INLINE int name(T##n a) { int r = name(a[0]); for (int i = 1; i < n; ++i) r = r sign name(a[i]); return r; }
#define CK_VOTE(T, S, U, name, sign) CK_INLINE int name(T a) { return a < 0; } CK_WIDTHS(CK_VOTE_N, name, T, sign)
CK(WHOLE, any, VOTE, ||) CK(WHOLE, all, VOTE, &&)
#define CK_SELECT_N(n, T, S, C) CK_INLINE T##n select(T##n a, T##n b, C##n c) CK_EACH(n, T, (S)c[i] < 0 ? b[i] : a[i])
#define CK_SELECT_BY(T, S, C) CK_INLINE T select(T a, T b, C c) { return c ? b : a; } CK_WIDTHS(CK_SELECT_N, T, S, C)
#define CK_SELECT(T, S, U, ...) CK_SELECT_BY(T, S, S) CK_SELECT_BY(T, S, U)
#define CK_BITSELECT(T, S, U, name, ...) CK_THREE(T, S, U, name, as_##T((U)((as_##U(a) & ~as_##U(c)) | (as_##U(b) & as_##U(c)))))
CK(ANY, select, SELECT, ~) CK(ANY, bitselect, BITSELECT, ~)
#define CK_SHUFFLE_MN(m, n, T, U)                                                                              \
  CK_INLINE T##n shuffle(T##m a, U##n c) CK_EACH(n, T, a[c[i] % m])                                            \
  CK_INLINE T##n shuffle2(T##m a, T##m b, U##n c) CK_EACH(n, T, c[i] / m % 2 ? b[c[i] % m] : a[c[i] % m])
#define CK_SHUFFLE_M(m, ...) CK_SHUFFLE_MN(m, 2, __VA_ARGS__) CK_SHUFFLE_MN(m, 4, __VA_ARGS__) \
  CK_SHUFFLE_MN(m, 8, __VA_ARGS__) CK_SHUFFLE_MN(m, 16, __VA_ARGS__)
#define CK_SHUFFLE(T, S, U, ...) CK_WIDTHS(CK_SHUFFLE_M, T, U)
#if defined(USES_shuffle) || defined(USES_shuffle2)
CK_TYPES(CK_SHUFFLE, ~)
#endif

#define CK_GEOMETRY_OF(V, T, sum)                                              \
  CK_INLINE T dot(V a, V b) { a *= b; return sum; }                            \
  CK_INLINE T length(V a) { return __builtin_sqrt(dot(a, a)); }                \
  CK_INLINE T distance(V a, V b) { return length(a - b); }                     \
  CK_INLINE V normalize(V a) { return length(a) == 0 ? a : a / length(a); }
#define CK_GEOMETRY(T, ...)                                                                           \
  CK_GEOMETRY_OF(T, T, a) CK_GEOMETRY_OF(T##2, T, a.x + a.y) CK_GEOMETRY_OF(T##3, T, a.x + a.y + a.z) \
  CK_GEOMETRY_OF(T##4, T, a.x + a.y + a.z + a.w)                                                      \
  CK_INLINE T##3 cross(T##3 a, T##3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }                      \
  CK_INLINE T##4 cross(T##4 a, T##4 b) { return (T##4)(cross(a.xyz, b.xyz), 0); }
CK_REALS(CK_GEOMETRY, ~)
#define fast_length length
#define fast_distance distance
#define fast_normalize normalize

// `kind` is as in contract.h: 5 is an atomic, and 13 one that looks again at the value.
#define CK_ATOMIC_IN(space, T, U, name, kind, next, parameters)                                   \
  CK_INLINE T name(volatile space T* at CK_PARAMETERS##parameters(T)) {                           \
    const T old = as_##T((U)computectl_load((ulong)at, sizeof(T), kind));                         \
    computectl_store((ulong)at, sizeof(T), as_##U((T)(next)));                                    \
    return old;                                                                                   \
  }
#define CK_PARAMETERS0(T)
#define CK_PARAMETERS1(T) , T b
#define CK_PARAMETERS2(T) , T a, T b
#define CK_ATOMIC_OF(...) CK_ATOMIC_IN(__global, __VA_ARGS__) CK_ATOMIC_IN(__local, __VA_ARGS__)
#define CK_ATOMIC32(...) CK_ATOMIC_OF(int, uint, __VA_ARGS__) CK_ATOMIC_OF(uint, uint, __VA_ARGS__)
#define CK_ATOMIC64(...) CK_ATOMIC32(__VA_ARGS__) CK_ATOMIC_OF(long, ulong, __VA_ARGS__) CK_ATOMIC_OF(ulong, ulong, __VA_ARGS__)
#define CK_ATOMIC(name, ...) CK(ATOMIC32, atomic_##name, __VA_ARGS__) CK(ATOMIC64, atom_##name, __VA_ARGS__)
CK_ATOMIC(add, 5, (ulong)old + b, 1) CK_ATOMIC(sub, 5, (ulong)old - b, 1) CK_ATOMIC(xchg, 5, b, 1)
CK_ATOMIC(inc, 5, (ulong)old + 1, 0) CK_ATOMIC(dec, 5, (ulong)old - 1, 0)
CK_ATOMIC(and, 5, old & b, 1) CK_ATOMIC(or, 5, old | b, 1) CK_ATOMIC(xor, 5, old ^ b, 1)
CK_ATOMIC(min, 13, b < old ? b : old, 1) CK_ATOMIC(max, 13, b > old ? b : old, 1)
CK_ATOMIC(cmpxchg, 13, old == a ? b : old, 2)
CK_ATOMIC_OF(float, uint, atomic_xchg, 5, b, 1)

// Each work-item copies its share at once, and wait_group_events is a barrier.
#define CK_SHARES(count) for (size_t i = get_local_linear_id(); i < count; i += get_local_size(0) * get_local_size(1) * get_local_size(2))
#define CK_COPY(T, to, from, to_step, from_step)                                                                  \
  CK_INLINE event_t async_work_group_strided_copy(to T* a, const from T* b, size_t count, size_t step, event_t event) { \
    CK_SHARES(count) a[i * to_step] = b[i * from_step];                                                           \
    return event;                                                                                                 \
  }
#define CK_COPY_N(n, T) CK_COPY(T##n, __local, __global, 1, step) CK_COPY(T##n, __global, __local, step, 1)
#define CK_COPIES(T, ...) CK_COPY_N(, T) CK_WIDTHS(CK_COPY_N, T)
#if defined(USES_async_work_group_copy) || defined(USES_async_work_group_strided_copy)
CK_TYPES(CK_COPIES, ~)
#define async_work_group_copy(to, from, count, event) async_work_group_strided_copy(to, from, count, 1, event)
#endif

// For the host's lines. `n` is empty for a scalar, `count` is then 1, and `step` is a vector's room.
#define CK_LANE(v, T, i) ((T*)&(v))[i]
#define CK_CONVERT_AS(A, name, T, n, count, lane) CK_INLINE T##n name(A##n all) { T##n r = 0; \
  for (int i = 0; i < count; ++i) { const A a = CK_LANE(all, A, i); CK_LANE(r, T, i) = lane; } return r; }
#define CK_CONVERT_REAL(A, S, U, name, T, n, count, saturates, rounding) CK_CONVERT_AS(A, name, T, n, count, \
  (T)0.5 != 0 ? (T)a : !saturates ? (T)rounding(a) : a != a ? 0 : (T)CK_SATURATED((T)0, CK_WIDE(__builtin_fmax(__builtin_fmin(rounding(a), 1e30), -1e30))))
#define CK_CONVERT_WHOLE(A, S, U, name, T, n, count, saturates, rounding) CK_CONVERT_AS(A, name, T, n, count, \
  saturates ? (T)CK_SATURATED((T)0, CK_WIDE(a)) : (T)a)
#define CK_CONVERT(...) CK_REALS(CK_CONVERT_REAL, __VA_ARGS__) CK_WHOLES(CK_CONVERT_WHOLE, __VA_ARGS__)
#define CK_LOAD_IN(space, name, T, Stored, n, count, step, lane) CK_INLINE T##n name(size_t at, const space Stored* from) { \
  T##n r = 0; for (int i = 0; i < count; ++i) CK_LANE(r, T, i) = lane(space, from, at * step + i); return r; }
#define CK_STORE_IN(space, name, T, Stored, n, count, step, lane) CK_INLINE void name(T##n all, size_t at, space Stored* to) { \
  for (int i = 0; i < count; ++i) lane(space, to, at * step + i, CK_LANE(all, T, i)); }
#define CK_GET(space, from, i) from[i]
#define CK_PUT(space, to, i, value) to[i] = value
#define CK_GET_HALF(space, from, i) computectl_from_half(((const space ushort*)from)[i])
#define CK_PUT_HALF(space, to, i, value) ((space ushort*)to)[i] = computectl_to_half(value)
#define CK_LOADS(...) CK_SPACES(CK_LOAD_IN, __VA_ARGS__) CK_LOAD_IN(__constant, __VA_ARGS__)
#define CK_VLOAD_OF(T, S, U, name, ...) CK_LOADS(name, T, T, __VA_ARGS__, CK_GET)
#define CK_VSTORE_OF(T, S, U, name, ...) CK_SPACES(CK_STORE_IN, name, T, T, __VA_ARGS__, CK_PUT)
#define CK_VSTORE_HALF_OF(T, S, U, name, ...) CK_SPACES(CK_STORE_IN, name, T, half, __VA_ARGS__, CK_PUT_HALF)
#define CK_vload(...) CK_TYPES(CK_VLOAD_OF, __VA_ARGS__)
#define CK_vstore(...) CK_TYPES(CK_VSTORE_OF, __VA_ARGS__)
#define CK_vload_half(name, ...) CK_LOADS(name, float, half, __VA_ARGS__, CK_GET_HALF)
#define CK_vstore_half(...) CK_REALS(CK_VSTORE_HALF_OF, __VA_ARGS__)
// clang-format on

// C leaves an inline function without a body of its own, which only an optimiser makes up for.
#define inline
#define __inline
#define __inline__

// The compiler's own calls must not reach a kernel's functions of these names.
#define memcpy computectl_own_memcpy
#define memmove computectl_own_memmove
#define memset computectl_own_memset
