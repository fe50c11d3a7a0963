// The functions of an expression, from operations that are correctly rounded everywhere. A program
// has this file once for each WIDTH, 32 or 64, that it computes in. Names end in that width, and
// those for complex numbers start with c.
#undef T
#undef T2
#undef U
#undef F
#undef L
#undef BY_WIDTH
#if WIDTH == 64
#define T double
#define U ulong
#define L(x) x
#define BY_WIDTH(narrow, wide) (wide)
#else
#define T float
#define U uint
#define L(x) PASTE(x, f)
#define BY_WIDTH(narrow, wide) (narrow)
#endif
#define T2 PASTE(T, 2)
#define F(name) PASTE(name##_, WIDTH)

#ifndef AS_T
#define AS_T PASTE(as_, T)
#define AS_U PASTE(as_, U)
#define FRACTION_BITS BY_WIDTH(23, 52)
#define EXPONENT_BIAS BY_WIDTH(127, 1023)
#define HALF_PI L(0x1.921fb54442d18p+0)
#define HALF_PI_REST BY_WIDTH(-0x1.777a5cp-25f, 0x1.1a62633145c07p-54)
#define LN_2 L(0x1.62e42fefa39efp-1)
#define LN_2_REST BY_WIDTH(-0x1.05c61p-29f, 0x1.abc9e3b39803fp-56)

// The binary digits of 2 / pi, after a word of zeros.
__constant ulong two_over_pi[] = {0,
                                  0xa2f9836e4e441529UL,
                                  0xfc2757d1f534ddc0UL,
                                  0xdb6295993c439041UL,
                                  0xfe5163abdebbc561UL,
                                  0xb7246e3a424dd2e0UL,
                                  0x06492eea09d1921cUL,
                                  0xfe1deb1cb129a73eUL,
                                  0xe88235f52ebb4484UL,
                                  0xe99c7026b45f7e41UL,
                                  0x3991d639835339f4UL,
                                  0x9c845f8bbdf9283bUL,
                                  0x1ff897ffde05980fUL,
                                  0xef2f118b5a0a6d1fUL,
                                  0x6d367ecf27cb09b7UL,
                                  0x4f463f669e5fea2dUL,
                                  0x7527bac7ebe5f17bUL,
                                  0x3d0739f78a5292eaUL,
                                  0x6bfb5fb11f8d5d08UL,
                                  0x56033046fc7b6babUL,
                                  0xf0cfbc209af4361dUL};

// As mul_hi, which some drivers get wrong.
INLINE ulong high_product(ulong a, ulong b) {
  const ulong middle = (a >> 32) * (uint)b + ((ulong)(uint)a * (uint)b >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) +
         (((ulong)(uint)a * (b >> 32) + (uint)middle) >> 32);
}

INLINE ulong digits_from(uint bit) {
  return two_over_pi[bit / 64] << bit % 64 | two_over_pi[bit / 64 + 1] >> 1 >> (63 - bit % 64);
}
#endif

INLINE T F(canonical)(T x) { return x == x ? x : AS_T(BY_WIDTH(0x7fc00000U, 0x7ff8UL << 48)); }
INLINE T2 F(ccanonical)(T2 z) { return (T2)(F(canonical)(z.x), F(canonical)(z.y)); }

// A NaN wins, and -0 is less than +0.
INLINE T F(minimum)(T a, T b) { return a == b ? AS_T(AS_U(a) | AS_U(b)) : a < b || a != a ? a : b; }
INLINE T F(maximum)(T a, T b) { return -F(minimum)(-a, -b); }

INLINE T F(two_to)(int power) { return AS_T((U)(power + EXPONENT_BIAS) << FRACTION_BITS); }

// Correctly rounded, which not every driver's sqrt is. A guess at 1 / sqrt(x) from the bits is 4%
// off, and each step squares the error. The right root r is then the one with
// r * below(r) < x <= r * above(r), and a fused product gives the signs of those tests exactly.
INLINE T F(sqrt)(T x) {
  const int power = x < F(two_to)(BY_WIDTH(-60, -600)) ? BY_WIDTH(50, 300) : 0;
  const T m = x * F(two_to)(2 * power);
  const T guess = AS_T(BY_WIDTH(0x5f375a86U, 0x5fe6eb50c7b537a9UL) - (AS_U(m) >> 1));
  T root = m * guess, slope = guess * L(0.5);
  UNROLLED for (int step = 0; step < BY_WIDTH(2, 3); ++step) {
    const T error = fma(-root, slope, L(0.5));
    root = fma(root, error, root);
    slope = fma(slope, error, slope);
  }
  root = fma(fma(-root, root, m), slope, root);
  const T below = AS_T(AS_U(root) - 1), above = AS_T(AS_U(root) + 1);
  root = fma(-root, below, m) <= 0 ? below : fma(-root, above, m) > 0 ? above : root;
  return x > 0 && x < INFINITY ? root * F(two_to)(-power) : x < 0 ? NAN : x;
}

// 1/first! + z/(first + step)! + ..., up to the term of 1/last!.
INLINE T F(taylor)(T z, int first, int step, int last) {
  const T inverse_factorials[] = {1,
                                  1,
                                  L(0.5),
                                  L(0x1.5555555555555p-3),
                                  L(0x1.5555555555555p-5),
                                  L(0x1.1111111111111p-7),
                                  L(0x1.6c16c16c16c17p-10),
                                  L(0x1.a01a01a01a01ap-13),
                                  L(0x1.a01a01a01a01ap-16),
                                  L(0x1.71de3a556c734p-19),
                                  L(0x1.27e4fb7789f5cp-22),
                                  L(0x1.ae64567f544e4p-26),
                                  L(0x1.1eed8eff8d898p-29),
                                  L(0x1.6124613a86d09p-33),
                                  L(0x1.93974a8c07c9dp-37),
                                  L(0x1.ae7f3e733b81fp-41),
                                  L(0x1.ae7f3e733b81fp-45),
                                  L(0x1.952c77030ad4ap-49),
                                  L(0x1.6827863b97d97p-53),
                                  L(0x1.2f49b46814157p-57)};
  T sum = inverse_factorials[last];
  UNROLLED for (int n = last - step; n >= first; n -= step) sum =
      fma(sum, z, inverse_factorials[n]);
  return sum;
}

// 1/3 + z/5 + z^2/7 + ..., up to the term of 1/last.
INLINE T F(odd_series)(T z, int last) {
  T sum = F(divide)((T)1, last);
  UNROLLED for (int n = last - 2; n >= 3; n -= 2) sum = fma(sum, z, F(divide)((T)1, n));
  return sum;
}

// 2^k exp(r), with |r| <= ln(2) / 2. The power goes on in two halves, so that denormals round once.
INLINE T F(exp)(T x) {
  const T limit = BY_WIDTH(110, 760);
  const T within = x < limit ? (x > -limit ? x : -limit) : limit;
  const T k = rint(within * L(0x1.71547652b82fep+0));
  const T r = fma(-k, LN_2_REST, fma(-k, LN_2, within));
  const T y = 1 + fma(r * r, F(taylor)(r, 2, 1, BY_WIDTH(8, 13)), r);
  return x == x ? y * F(two_to)((int)k / 2) * F(two_to)((int)k - (int)k / 2) : x;
}

// With x = 2^e (1 + f) and s = f / (2 + f), log(1 + f) = 2 atanh(s) = f - s (f - 2 s^2 / 3 - ...).
INLINE T F(log)(T x) {
  const bool is_tiny = x < F(two_to)(1 - EXPONENT_BIAS);
  const U root_half = AS_U(L(0x1.6a09e667f3bcdp-1));
  const U shifted = AS_U(is_tiny ? x * F(two_to)(60) : x) + (AS_U((T)1) - root_half);
  const T e = (int)(shifted >> FRACTION_BITS) - EXPONENT_BIAS - (is_tiny ? 60 : 0);
  const T f = AS_T((shifted & (((U)1 << FRACTION_BITS) - 1)) + root_half) - 1;
  const T s = F(divide)(f, 2 + f), z = s * s;
  const T lack = s * fma(-2 * z, F(odd_series)(z, BY_WIDTH(11, 23)), f);
  const T y = fma(e, LN_2, f - fma(-e, LN_2_REST, lack));
  return x > 0 && x < INFINITY ? y : x == 0 ? -INFINITY : x < 0 ? NAN : x;
}

// A large |x| less its nearest multiple of pi / 2, by 192 bits of 2 / pi (Payne and Hanek). The
// bits before those give only whole turns.
INLINE T F(reduce_large)(T x, uint* quadrant) {
  const ulong one = 1UL << FRACTION_BITS, m = (AS_U(x) & (one - 1)) | one;
  const uint bit = (AS_U(x) >> FRACTION_BITS) + 62 - (EXPONENT_BIAS + FRACTION_BITS);
  const ulong middle = digits_from(bit + 64);
  const ulong low = m * middle + high_product(m, digits_from(bit + 128));
  const ulong high = m * digits_from(bit) + high_product(m, middle) + (low < m * middle);
  *quadrant = (high + (1UL << 61)) >> 62;
  const long whole = high - ((ulong)*quadrant << 62);
  const T head = whole, rest = fma((T)(long)(low >> 1), L(0x1p-63), (T)(whole - (long)head));
  return fma(head, HALF_PI, fma(rest, HALF_PI, head * HALF_PI_REST)) * L(0x1p-62);
}

// The cosine, then the sine.
INLINE T2 F(turned)(T x) {
  T r = fabs(x);
  uint quadrant = 0;
  if (r < BY_WIDTH(0x1p16f, 0x1p30)) {
    const T k = rint(r * L(0x1.45f306dc9c883p-1));
    r = fma(-k, HALF_PI_REST, fma(-k, HALF_PI, r));
    r = fma(k, BY_WIDTH(0x1.ee59dap-50f, 0x1.f1976b7ed8fbcp-110), r);
    quadrant = (int)k;
  } else {
    r = r < INFINITY ? F(reduce_large)(r, &quadrant) : NAN;
  }
  const T z = -r * r;
  const T sine = fma(r * z, F(taylor)(z, 3, 2, BY_WIDTH(9, 17)), r);
  const T cosine = fma(z, F(taylor)(z, 2, 2, BY_WIDTH(10, 18)), (T)1);
  const T2 near = quadrant & 1 ? (T2)(-sine, cosine) : (T2)(cosine, sine);
  const T2 far = quadrant & 2 ? -near : near;
  return (T2)(far.x, AS_U(x) >> (WIDTH - 1) ? -far.y : far.y);
}
INLINE T F(cos)(T x) { return F(turned)(x).x; }
INLINE T F(sin)(T x) { return F(turned)(x).y; }

// An even power of two that keeps the squares of these within the range.
INLINE int F(safe_power)(T2 z) {
  const T larger = fabs(z.x) > fabs(z.y) ? fabs(z.x) : fabs(z.y);
  const int power = BY_WIDTH(100, 600), edge = BY_WIDTH(36, 400);
  return larger > F(two_to)(edge) ? -power : larger < F(two_to)(-edge) ? power : 0;
}

INLINE T F(cabs)(T2 z) {
  const int power = F(safe_power)(z);
  const T2 w = z * F(two_to)(power);
  const T length = F(sqrt)(fma(w.x, w.x, w.y * w.y)) * F(two_to)(-power);
  return fabs(z.x) == INFINITY || fabs(z.y) == INFINITY ? INFINITY : length;
}

// The angle of z. Ratios above tan(pi / 8) are measured from the diagonal.
INLINE T F(carg)(T2 z) {
  const T x = fabs(z.x), y = fabs(z.y);
  const T ratio = x == y ? (x == 0 ? 0 : 1) : y < x ? F(divide)(y, x) : F(divide)(x, y);
  const bool is_steep = ratio > L(0x1.a8p-2);
  const T t = is_steep ? F(divide)(ratio - 1, ratio + 1) : ratio;
  const T small = fma(-t * t * t, F(odd_series)(-t * t, BY_WIDTH(19, 43)), t);
  const T octant = is_steep ? HALF_PI * L(0.5) + (small + HALF_PI_REST * L(0.5)) : small;
  const T quarter = y > x ? HALF_PI - (octant - HALF_PI_REST) : octant;
  return copysign(AS_U(z.x) >> (WIDTH - 1) ? 2 * HALF_PI - (quarter - 2 * HALF_PI_REST) : quarter,
                  z.y);
}

INLINE T2 F(cmultiply)(T2 a, T2 b) {
  return (T2)(fma(a.x, b.x, -(a.y * b.y)), fma(a.x, b.y, a.y * b.x));
}

INLINE T2 F(cdivide_by_real)(T2 a, T b) { return (T2)(F(divide)(a.x, b), F(divide)(a.y, b)); }

// By the ratio of the divisor's parts (Smith), which needs no squares.
INLINE T2 F(cdivide)(T2 a, T2 b) {
  if (fabs(b.x) < fabs(b.y)) a = (T2)(a.y, -a.x), b = (T2)(b.y, -b.x);
  const T ratio = b.y == 0 ? 0 : F(divide)(b.y, b.x), divisor = fma(b.y, ratio, b.x);
  return F(cdivide_by_real)((T2)(fma(a.y, ratio, a.x), fma(-a.x, ratio, a.y)), divisor);
}

INLINE T2 F(csqrt)(T2 z) {
  const int power = F(safe_power)(z);
  const T2 w = z * F(two_to)(power);
  const T larger = F(sqrt)((fabs(w.x) + F(cabs)(w)) * L(0.5)) * F(two_to)(-power / 2);
  const T other =
      larger == 0 || fabs(z.y) == INFINITY ? fabs(z.y) : F(divide)(fabs(z.y), 2 * larger);
  return z.x < 0 ? (T2)(other, copysign(larger, z.y)) : (T2)(larger, copysign(other, z.y));
}

// x times exp(power), also where only the product is within the range. A zero stays one.
INLINE T F(grown)(T x, T power) {
  const T root = F(exp)(power * L(0.5));
  return x == 0 ? x : power > BY_WIDTH(88, 709) ? x * root * root : x * F(exp)(power);
}

INLINE T2 F(cexp)(T2 z) {
  const T2 unit = F(turned)(z.y);
  return (T2)(F(grown)(unit.x, z.x), F(grown)(unit.y, z.x));
}

// Near the unit circle, the logarithm is that of 1 + t, with what rounding drops from that sum.
INLINE T2 F(clog)(T2 z) {
  const T larger = F(maximum)(fabs(z.x), fabs(z.y)), smaller = F(minimum)(fabs(z.x), fabs(z.y));
  const bool is_near = larger > L(0.5) && larger < 2;
  const int power = F(safe_power)(z);
  const T t = fma(larger - 1, larger + 1, smaller * smaller);
  const T y = F(log)(is_near ? 1 + t : F(cabs)(z * F(two_to)(power)));
  return (T2)(is_near ? (y + F(divide)(t - ((1 + t) - 1), 1 + t)) * L(0.5)
                      : fma((T)-power, LN_2, y),
              F(carg)(z));
}

// a cosh(y), then b sinh(y).
INLINE T2 F(hyperbolic)(T a, T b, T y) {
  if (fabs(y) > 40)
    return (T2)(F(grown)(a * L(0.5), fabs(y)), F(grown)((y < 0 ? -b : b) * L(0.5), fabs(y)));
  const T up = F(exp)(y) * L(0.5), down = F(divide)(L(0.25), up);
  const T series = fma(y * y * y, F(taylor)(y * y, 3, 2, BY_WIDTH(11, 19)), y);
  return (T2)(a * (up + down), b * (fabs(y) < 1 ? series : up - down));
}

INLINE T2 F(csin)(T2 z) {
  const T2 unit = F(turned)(z.x);
  return F(hyperbolic)(unit.y, unit.x, z.y);
}

INLINE T2 F(ccos)(T2 z) {
  const T2 unit = F(turned)(z.x);
  return F(hyperbolic)(unit.x, -unit.y, z.y);
}
