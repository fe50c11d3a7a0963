// The cyclic convolution of 2 M real cells by transforms of M values, whose real and imaginary
// parts are the even and the odd cells.
//
// Let Z be the cells' transform, K the kernel's, and w = exp(-2 pi i k / M). The result's transform
// is P Z[k] + Q conj Z[-k], where T = K[k] - conj K[-k], 4 P = 2 (K[k] + conj K[-k]) + T (1 - w)
// and 4 Q = T (1 + w).

INLINE Complex conjugate(Complex a) { return (Complex)(a.lo, -a.hi); }

INLINE Complex own_factor(Complex own, Complex mirror, Complex w, real scale) {
  const Complex sum = own + conjugate(mirror), difference = own - conjugate(mirror);
  return ((sum + sum) + (difference - times(difference, w))) * scale;
}

INLINE Complex mirror_factor(Complex own, Complex mirror, Complex w, real scale) {
  const Complex difference = own - conjugate(mirror);
  return (difference + times(difference, w)) * scale;
}

// With its parts swapped, for the inverse transform.
INLINE Complex filtered_halves(Complex own, Complex mirror, Complex p, Complex q) {
  const Complex first = times(own, p);
  return (Complex)(fma(mirror.lo, q.hi, fma(-mirror.hi, q.lo, first.hi)),
                   fma(mirror.lo, q.lo, fma(mirror.hi, q.hi, first.lo)));
}
