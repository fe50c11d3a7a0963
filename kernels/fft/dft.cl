// Forward discrete Fourier transforms of 2 to 16 values held in registers, in natural order.
// These operations, in this order, are part of the convolution's arithmetic.

#define MAX_RADIX 16

// Rules out, before any inlining, the radices that a program lacks. A quirk; see profile.hpp.
#if defined(PRUNE_RADICES) && defined(FIRST)
#define MAY_USE(r) (FIRST == (r) || MIDDLE == (r) || LAST == (r))
#elif defined(PRUNE_RADICES) && defined(RADIX_0)
#define MAY_USE(r) (RADIX_0 == (r) || RADIX_1 == (r) || RADIX_2 == (r) || RADIX_3 == (r))
#else
#define MAY_USE(r) 1
#endif

#define SQRT_HALF LITERAL(0x1.6a09e667f3bcdp-1)
#define COS_16TH LITERAL(0x1.d906bcf328d46p-1)  // of a turn, as are the following
#define SIN_16TH LITERAL(0x1.87de2a6aea963p-2)
#define SIN_THIRD LITERAL(0x1.bb67ae8584caap-1)
#define COS_FIFTH LITERAL(0x1.3c6ef372fe950p-2)
#define SIN_FIFTH LITERAL(0x1.e6f0e134454ffp-1)
#define COS_TWO_FIFTHS (-LITERAL(0x1.9e3779b97f4a8p-1))
#define SIN_TWO_FIFTHS LITERAL(0x1.2cf2304755a5ep-1)

// LANES values: their real parts in .lo, and their imaginary parts in .hi.
#if LANES == 1
typedef real2 Complex;
#else
typedef PASTE(REAL, 16) Complex;
#endif

INLINE Complex repeated(real re, real im) { return (Complex)((lanes)re, (lanes)im); }
INLINE Complex swapped(Complex a) { return (Complex)(a.hi, a.lo); }
INLINE Complex times(Complex a, Complex b) {
  return (Complex)(fma(a.lo, b.lo, -(a.hi * b.hi)), fma(a.lo, b.hi, a.hi * b.lo));
}
INLINE Complex times_minus_i(Complex a) { return (Complex)(a.hi, -a.lo); }
INLINE Complex scale_add(real factor, Complex a, Complex b) {
  return (Complex)(fma((lanes)factor, a.lo, b.lo), fma((lanes)factor, a.hi, b.hi));
}

// The twiddle of power r, which is no power of two, from those of lower powers.
INLINE Complex twiddle_product(const Complex* w, uint r) {
  const uint low = r == 3 ? 1 : r == 12 ? 4 : r % 4;
  return times(w[r - low], w[low]);
}

INLINE void dft2(Complex* v, int stride) {
  const Complex a = v[0], b = v[stride];
  v[0] = a + b;
  v[stride] = a - b;
}

INLINE void dft3(Complex* v, int stride) {
  const Complex sum = v[stride] + v[2 * stride];
  const Complex turned = times_minus_i(v[stride] - v[2 * stride]);
  const Complex middle = scale_add(-LITERAL(0.5), sum, v[0]);
  v[0] += sum;
  v[stride] = scale_add(SIN_THIRD, turned, middle);
  v[2 * stride] = scale_add(-SIN_THIRD, turned, middle);
}

INLINE void dft4(Complex* v, int stride) {
  const Complex even_sum = v[0] + v[2 * stride], even_difference = v[0] - v[2 * stride];
  const Complex odd_sum = v[stride] + v[3 * stride];
  const Complex turned = times_minus_i(v[stride] - v[3 * stride]);
  v[0] = even_sum + odd_sum;
  v[stride] = even_difference + turned;
  v[2 * stride] = even_sum - odd_sum;
  v[3 * stride] = even_difference - turned;
}

INLINE void dft5(Complex* v, int stride) {
  const Complex outer_sum = v[stride] + v[4 * stride], inner_sum = v[2 * stride] + v[3 * stride];
  const Complex outer = times_minus_i(v[stride] - v[4 * stride]);
  const Complex inner = times_minus_i(v[2 * stride] - v[3 * stride]);
  const Complex even1 = scale_add(COS_FIFTH, outer_sum, scale_add(COS_TWO_FIFTHS, inner_sum, v[0]));
  const Complex even2 = scale_add(COS_TWO_FIFTHS, outer_sum, scale_add(COS_FIFTH, inner_sum, v[0]));
  const Complex odd1 = scale_add(SIN_FIFTH, outer, SIN_TWO_FIFTHS * inner);
  const Complex odd2 = scale_add(SIN_TWO_FIFTHS, outer, -SIN_FIFTH * inner);
  v[0] += outer_sum + inner_sum;
  v[stride] = even1 + odd1;
  v[2 * stride] = even2 + odd2;
  v[3 * stride] = even2 - odd2;
  v[4 * stride] = even1 - odd1;
}

INLINE void small_dft(int size, Complex* v, int stride) {
  if (size == 2) dft2(v, stride);
  if ((MAY_USE(3) || MAY_USE(6) || MAY_USE(12) || MAY_USE(15)) && size == 3) dft3(v, stride);
  if (size == 4) dft4(v, stride);
  if ((MAY_USE(5) || MAY_USE(10) || MAY_USE(15)) && size == 5) dft5(v, stride);
}

// a * exp(-2 pi i n / 16), for the n that the transforms of 8 and 16 need.
INLINE Complex times_sixteenths(Complex a, int n) {
  if (n == 1) return times(a, repeated(COS_16TH, -SIN_16TH));
  if (n == 2) return (a + times_minus_i(a)) * SQRT_HALF;
  if (n == 3) return times(a, repeated(SIN_16TH, -COS_16TH));
  if (n == 4) return times_minus_i(a);
  if (n == 6) return (times_minus_i(a) - a) * SQRT_HALF;
  if (n == 9) return times(a, repeated(-COS_16TH, SIN_16TH));
  return a;
}

// Cooley-Tukey, for 4 * rows values.
INLINE void power_of_two_dft(int rows, Complex* v) {
  Complex t[MAX_RADIX];
  UNROLLED for (int column = 0; column < 4; ++column) small_dft(rows, v + column, 4);
  UNROLLED for (int n = 0; n < 4 * rows; ++n) {
    t[n] = times_sixteenths(v[n], (n / 4) * (n % 4) * (4 / rows));
  }
  UNROLLED for (int row = 0; row < rows; ++row) dft4(t + 4 * row, 1);
  UNROLLED for (int k = 0; k < 4 * rows; ++k) v[k] = t[4 * (k % rows) + k / rows];
}

// Good-Thomas, for coprime factors: permutations take the place of twiddles.
INLINE void coprime_dft(int rows, int columns, Complex* v) {
  const int size = rows * columns;
  Complex t[MAX_RADIX];
  UNROLLED for (int n = 0; n < size; ++n) {
    t[n] = v[(n / columns * columns + n % columns * rows) % size];
  }
  UNROLLED for (int row = 0; row < rows; ++row) small_dft(columns, t + row * columns, 1);
  UNROLLED for (int column = 0; column < columns; ++column) small_dft(rows, t + column, columns);
  UNROLLED for (int k = 0; k < size; ++k) v[k] = t[k % rows * columns + k % columns];
}

INLINE void dft(int radix, Complex* v) {
  if (radix <= 5) small_dft(radix, v, 1);
  if (MAY_USE(6) && radix == 6) coprime_dft(2, 3, v);
  if (MAY_USE(8) && radix == 8) power_of_two_dft(2, v);
  if (MAY_USE(10) && radix == 10) coprime_dft(2, 5, v);
  if (MAY_USE(12) && radix == 12) coprime_dft(4, 3, v);
  if (MAY_USE(15) && radix == 15) coprime_dft(3, 5, v);
  if (MAY_USE(16) && radix == 16) power_of_two_dft(4, v);
}
