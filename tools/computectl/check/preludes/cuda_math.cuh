// CUDA's arithmetic beyond that of C++, for a kernel that is built for the CPU. The fast functions
// are the accurate ones. Macros take the names that some C libraries declare too.
// clang-format off
#define CK_EXTREME(name, order)                                            \
  template <class A, class B, class C = decltype(A() + B() + 0 * A()),     \
            class = std::enable_if_t<std::is_arithmetic<C>::value>>        \
  constexpr C name(A a, B b) { return C(b) order C(a) || a != a ? C(b) : C(a); }
CK_EXTREME(min, <) CK_EXTREME(max, >)
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __fmaf_rn fmaf
#define __fma_rn fma
#define __fsqrt_rn sqrtf
#define __dsqrt_rn sqrt
#define __frsqrt_rn rsqrtf
#define __fdividef __fdiv_rn
#define fdividef __fdiv_rn
#define rsqrt computectl_rsqrt
#define rsqrtf computectl_rsqrtf
#define sinpi computectl_sinpi
#define sinpif computectl_sinpif
#define cospi computectl_cospi
#define cospif computectl_cospif

// For double, for float with an f, and for float by overloading.
#define CK_REAL(name, result)                             \
  inline double name(double x) { return result; }         \
  inline float name##f(float x) { return name(double(x)); } \
  template <class T, class = std::enable_if_t<std::is_same<T, float>::value>> \
  float name(T x) { return name##f(x); }
CK_REAL(computectl_rsqrt, 1 / sqrt(x))
CK_REAL(computectl_sinpi, x == rint(x) ? 0 : sin(M_PI * remainder(x, 2)))
CK_REAL(computectl_cospi, sinpi(0.5 - fabs(remainder(x, 2))))
CK_REAL(rcbrt, 1 / cbrt(x))
CK_REAL(normcdf, erfc(-x / M_SQRT2) / 2)
// By bisection, which is slow and short.
inline double computectl_erfcinv(double x) {
  double low = -28, high = 28;
  for (int step = 0; step < 80; ++step) (erfc((low + high) / 2) > x ? low : high) = (low + high) / 2;
  return x == 0 ? INFINITY : x == 2 ? -INFINITY : x > 0 && x < 2 ? low : NAN;
}
CK_REAL(erfcinv, computectl_erfcinv(x))
CK_REAL(erfinv, fabs(x) < 1e-8 ? x / M_2_SQRTPI : erfcinv(1 - x))
CK_REAL(normcdfinv, -M_SQRT2 * erfcinv(2 * x))
CK_REAL(erfcx, expl((long double)x * x) * erfcl(x))
template <class T> CK_INLINE void sincospi(double x, T* sine, T* cosine) { *sine = sinpi(x), *cosine = cospi(x); }
#define sincospif sincospi
CK_INLINE void sincos(float x, float* sine, float* cosine) { *sine = sinf(x), *cosine = cosf(x); }
inline double norm3d(double x, double y, double z) { return sqrt(x * x + y * y + z * z); }
inline double rnorm3d(double x, double y, double z) { return 1 / norm3d(x, y, z); }
inline float norm3df(float x, float y, float z) { return norm3d(x, y, z); }
inline float rnorm3df(float x, float y, float z) { return rnorm3d(x, y, z); }
inline float rhypotf(float x, float y) { return 1 / hypot(double(x), double(y)); }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

#define CK_ROUNDED(letter, T)                                   \
  inline T __##letter##add_rn(T a, T b) { return a + b; }       \
  inline T __##letter##sub_rn(T a, T b) { return a - b; }       \
  inline T __##letter##mul_rn(T a, T b) { return a * b; }       \
  inline T __##letter##div_rn(T a, T b) { return a / b; }       \
  inline T __##letter##rcp_rn(T a) { return 1 / a; }
CK_ROUNDED(f, float) CK_ROUNDED(d, double)

template <class T>
T computectl_saturated(double x) {
  const T most = T(-1) > 0 ? T(-1) : T(~0ULL >> (65 - 8 * sizeof(T))), least = ~most;
  return x != x ? 0 : x <= double(least) ? least : x >= double(most) ? most : T(x);
}
#define CK_CONVERSIONS(Real, name, T)                                                \
  inline T __##Real##2##name##_rn(Real x) { return computectl_saturated<T>(rint(x)); }   \
  inline T __##Real##2##name##_rz(Real x) { return computectl_saturated<T>(trunc(x)); }  \
  inline T __##Real##2##name##_ru(Real x) { return computectl_saturated<T>(ceil(x)); }   \
  inline T __##Real##2##name##_rd(Real x) { return computectl_saturated<T>(floor(x)); }  \
  inline Real __##name##2##Real##_rn(T x) { return x; }
#define CK_INTEGERS(Real) CK_CONVERSIONS(Real, int, int) CK_CONVERSIONS(Real, uint, unsigned) \
  CK_CONVERSIONS(Real, ll, long long) CK_CONVERSIONS(Real, ull, unsigned long long)
CK_INTEGERS(float) CK_INTEGERS(double)
inline float __double2float_rn(double x) { return x; }

#define CK_BITS(real, name, T)                                                  \
  inline T __##real##_as_##name(real x) { return computectl::bits_as<T>(x); }   \
  inline real __##name##_as_##real(T x) { return computectl::bits_as<real>(x); }
CK_BITS(float, int, int) CK_BITS(float, uint, unsigned) CK_BITS(double, longlong, long long)
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline double __hiloint2double(int high, int low) { return __longlong_as_double(uint64_t(high) << 32 | unsigned(low)); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x != 0 ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x != 0 ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed = reversed << 1 | (x >> bit & 1);
  return reversed;
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline int __mul24(int a, int b) { return int64_t(int(unsigned(a) << 8) >> 8) * (int(unsigned(b) << 8) >> 8); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mulhi(int a, int b) { return int64_t(a) * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
inline unsigned __sad(int a, int b, unsigned c) { return llabs(int64_t(a) - b) + c; }
inline unsigned __usad(unsigned a, unsigned b, unsigned c) { return llabs(int64_t(a) - b) + c; }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return (uint64_t(high) << 32 | low) << (by & 31) >> 32; }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return (uint64_t(high) << 32 | low) >> (by & 31); }
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned choice) {
  unsigned bytes = 0;
  for (int n = 0; n < 4; ++n) bytes |= ((uint64_t(high) << 32 | low) >> 8 * (choice >> 4 * n & 7) & 255) << 8 * n;
  return bytes;
}
inline int __dp4a(int a, int b, int c) {
  for (int shift = 0; shift < 32; shift += 8) c += int8_t(a >> shift) * int8_t(b >> shift);
  return c;
}

extern "C" float computectl_from_half(unsigned short bits);
extern "C" unsigned short computectl_to_half(double value);
struct __half {
  unsigned short bits;
  __half() = default;
  template <class T, class = std::enable_if_t<std::is_arithmetic<T>::value>>
  CK_INLINE __half(T value) : bits(computectl_to_half(value)) {}
  CK_INLINE operator float() const { return computectl_from_half(bits); }
};
#define CK_HALF(name, sign)                                                            \
  inline __half name(__half a, __half b) { return float(a) sign float(b); }                  \
  template <class T, class = std::enable_if_t<std::is_same<T, __half>::value>>           \
  __half operator sign(T a, T b) { return name(a, b); }                                  \
  CK_INLINE __half& operator sign##=(__half& a, __half b) { return a = name(a, b); }
CK_HALF(__hadd, +) CK_HALF(__hsub, -) CK_HALF(__hmul, *) CK_HALF(__hdiv, /)
inline __half __hfma(__half a, __half b, __half c) { return double(a) * double(b) + double(c); }
inline __half __hneg(__half a) { return -float(a); }
inline __half __hmax(__half a, __half b) { return fmaxf(a, b); }
inline __half __hmin(__half a, __half b) { return fminf(a, b); }
inline bool __hgt(__half a, __half b) { return a > b; }
inline bool __hlt(__half a, __half b) { return a < b; }
inline __half __float2half(float x) { return x; }
inline __half __float2half_rn(float x) { return x; }
#define CK_HALF_OF(name) inline __half h##name(__half x) { return name##f(x); }
CK_HALF_OF(exp) CK_HALF_OF(exp2) CK_HALF_OF(log) CK_HALF_OF(log2) CK_HALF_OF(sqrt) CK_HALF_OF(sin)
CK_HALF_OF(cos) CK_HALF_OF(floor) CK_HALF_OF(ceil) CK_HALF_OF(rint) CK_HALF_OF(trunc)
inline __half hrsqrt(__half x) { return rsqrtf(x); }
inline __half hrcp(__half x) { return 1 / float(x); }
inline __half __habs(__half x) { return fabsf(x); }
inline float __half2float(__half x) { return x; }
// clang-format on
