// Makes a convolution's kernels ready on the device. `taps` has `count` reals for each kernel.
//
// For a transform, each kernel is divided by its gain: the power of two that brings its largest
// real to at least 1/2 and under 1. Its spectrum then neither overflows nor loses digits to
// underflow.

#define FRACTION_BITS (REAL_BITS == 64 ? 52 : 23)
#define BIAS (REAL_BITS == 64 ? 1023 : 127)
#define RUN 8  // As in convolve_direct.cl.

INLINE real two_to(int power) { return PASTE(as_, REAL)((BITS)(power + BIAS) << FRACTION_BITS); }

// The work-items of a kernel take its reals in turn.
#define EACH_OWN_REAL                          \
  ulong index = first + get_global_id(0);      \
  if (index >= end) return;                    \
  const uint item = take_digit(&index, items); \
  taps += index * count;                       \
  for (ulong n = item; n < count; n += items)

__kernel GROUP_OF(GROUP) void clear_exponents(ulong first, ulong end, __global uint* exponents) {
  if (first + get_global_id(0) < end) exponents[first + get_global_id(0)] = 0;
}

__kernel GROUP_OF(GROUP) void find_exponents(ulong first, ulong end, __global const real* taps,
                                             ulong count, uint items, __global uint* exponents) {
  uint greatest = 0;
  EACH_OWN_REAL greatest = max(greatest, (uint)(PASTE(as_, BITS)(fabs(taps[n])) >> FRACTION_BITS));
  atomic_max(exponents + index, greatest);
}

INLINE int gain_power(uint exponent) { return min((int)exponent - (BIAS - 1), BIAS - 1); }

__kernel GROUP_OF(GROUP) void normalise_taps(ulong first, ulong end, __global real* taps,
                                             ulong count, uint items,
                                             __global const uint* exponents, int conjugate,
                                             __global real* gains) {
  EACH_OWN_REAL {
    const real tap = taps[n] * two_to(-gain_power(exponents[index]));
    // Every zero becomes +0, however the kernel came here.
    taps[n] = conjugate && n % 2 == 1 ? 0 - tap : 0 + tap;
  }
  if (item == 0) gains[index] = two_to(gain_power(exponents[index]));
}

// For the direct sum. One work-item writes one strip: RUN real parts, then any imaginary ones.
__kernel GROUP_OF(GROUP) void make_strips(ulong first, ulong end, __global const real* taps,
                                          uint height, uint width, uint parts, int conjugate,
                                          __global real* strips) {
  ulong plane = first + get_global_id(0);
  if (plane >= end) return;
  strips += plane * parts * RUN;
  const uint x = take_digit(&plane, width), top = take_digit(&plane, (height - 1) / RUN + 1) * RUN;
  for (uint n = 0; n < parts * RUN; ++n) {
    const uint y = top + n % RUN;
    const real tap = y < height ? taps[((plane * height + y) * width + x) * parts + n / RUN] : 0;
    strips[n] = conjugate && n >= RUN ? -tap : tap;
  }
}

// A kernel's total, as the direct sum of a grid of ones gives it.
__kernel GROUP_OF(GROUP) void sum_strips(ulong first, ulong end, __global const real* strips,
                                         ulong count, __global real* totals) {
  const ulong index = first + get_global_id(0);
  if (index >= end) return;
  strips += index * count * RUN;
  real total = 0;
  for (ulong n = 0; n < count; ++n, strips += RUN) {
    real sum = strips[0];
    UNROLLED for (int t = 1; t < RUN; ++t) sum += strips[t];
    total += sum;
  }
  totals[index] = total;
}
