// The transform of fft.cl for a CPU: the same operations on 8 transforms at once, one in each
// vector lane, in place in a workspace, for any length.
//
// With radices F, M and L, cell (a M + b) L + c and frequency (c M + b) F + a share the slot
// a (M L + 1) + b L + c. The unused slot after each block of M L keeps a butterfly's values out of
// one cache set. Only the stage of radix F crosses blocks, so the others run in the first cache.

typedef struct {
  uint first, middle, last, length;
} Radices;

typedef struct {
  Radices n;
  // For each butterfly its radix - 1 twiddles: the forward middle and last stages', then the
  // inverse's.
  __global const real2* twiddles;
  __global const uint* cell_slots;
  __global const uint* frequency_slots;
} Transform;

typedef __global Complex* Workspace;

INLINE void butterflies(uint radix, bool twiddled, Workspace data, uint count, size_t step,
                        size_t stride, __global const real2* twiddles, size_t twiddle_step) {
  UNROLLED_BY(1) for (uint j = 0; j < count; ++j, data += step, twiddles += twiddle_step) {
    Complex v[MAX_RADIX];
    UNROLLED for (uint r = 0; r < radix; ++r) {
      v[r] = data[r * stride];
      if (twiddled && r > 0) {
        __global const real* w = (__global const real*)(twiddles + r - 1);
        v[r] = times(v[r], repeated(w[0], w[1]));
      }
    }
    dft(radix, v);
    UNROLLED for (uint r = 0; r < radix; ++r) data[r * stride] = v[r];
  }
}

#define EACH_RADIX(DO) DO(4) DO(5) DO(6) DO(8) DO(10) DO(12) DO(15) DO(16)

// `count` butterflies, `step` apart, whose values are `stride` apart.
OUTLINE void first_stage(uint radix, Workspace data, uint count, uint step, uint stride) {
#define PLAIN(R) \
  if (radix == R) butterflies(R, false, data, count, step, stride, 0, 0);
  EACH_RADIX(PLAIN)
}

OUTLINE void later_stage(uint radix, Workspace data, uint count, uint step, uint stride,
                         __global const real2* twiddles, uint twiddle_step) {
#define TWIDDLED(R) \
  if (radix == R) butterflies(R, true, data, count, step, stride, twiddles, twiddle_step);
  EACH_RADIX(TWIDDLED)
}

INLINE uint block_size(Radices n) { return n.middle * n.last; }
INLINE uint slot_count(Radices n) { return n.length + n.first; }

// Stages 0 to 2 go forward, and 3 to 5 come back, on values whose parts are swapped.
#define FIRST_FORWARD 0
#define LAST_FORWARD 2
#define FIRST_INVERSE 3
#define LAST_INVERSE 5

// Stages 1 to 4 take only block `a`. From PoCL 5 on, a function with vectors wider than the CPU's
// is inlined even if it is OUTLINE, and each copy of the two below adds seconds to the compile.
INLINE void run_stage(Transform t, uint stage, Workspace data, uint a) {
  const Radices n = t.n;
  const bool crosses = stage == FIRST_FORWARD || stage == LAST_INVERSE;
  const bool lowest = stage == LAST_FORWARD || stage == FIRST_INVERSE;
  const uint radix = crosses ? n.first : lowest ? n.last : n.middle;
  const uint count = crosses ? block_size(n) : lowest ? n.middle : n.last;
  const uint step = lowest ? n.last : 1;
  const uint stride = crosses ? block_size(n) + 1 : lowest ? 1 : n.last;
  if (!crosses) data += a * (block_size(n) + 1);
  if (stage == FIRST_FORWARD || stage == FIRST_INVERSE) {
    first_stage(radix, data, count, step, stride);
    return;
  }
  // The forward tables hold F (M - 1) + F M (L - 1) = length - F twiddles.
  const uint table = stage == 1 ? a * (n.middle - 1)
                     : stage == LAST_FORWARD
                         ? n.first * (n.middle - 1) + a * n.middle * (n.last - 1)
                         : n.length - n.first + (crosses ? n.last * (n.middle - 1) : 0);
  later_stage(radix, data, count, step, stride, t.twiddles + table, stage == 1 ? 0 : radix - 1);
}

// Goes forward, back, or both with a product by `filter` between. Then a non-zero `prepare` writes
// the spectrum times that factor to `filter` instead.
INLINE void transform(Transform t, Workspace data, bool forward, bool inverse, Workspace filter,
                      real prepare) {
  const uint first = forward ? FIRST_FORWARD : FIRST_INVERSE;
  const uint last = inverse && prepare == 0 ? LAST_INVERSE : LAST_FORWARD;
  const uint size = block_size(t.n);
  UNROLLED_BY(1) for (uint a = 0; a < t.n.first; ++a) {
    // The stages that cross blocks run before the first one and after the last.
    const uint end = a + 1 < t.n.first ? min(last, LAST_INVERSE - 1U) : last;
    UNROLLED_BY(1) for (uint stage = a > 0 ? max(first, 1U) : first; stage <= end; ++stage) {
      run_stage(t, stage, data, a);
      if (stage != LAST_FORWARD || !inverse) continue;
      Workspace block = data + a * (size + 1);
      Workspace factors = filter + a * size;
      if (prepare != 0) {
        for (uint i = 0; i < size; ++i) factors[i] = block[i] * prepare;
      } else {
        for (uint i = 0; i < size; ++i) block[i] = swapped(times(block[i], factors[i]));
      }
    }
  }
}
