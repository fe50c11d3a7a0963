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
INLINE Workspace block_of(Workspace data, Radices n, uint a) {
  return data + a * (block_size(n) + 1);
}

INLINE void begin_forward(Transform t, Workspace data) {
  first_stage(t.n.first, data, block_size(t.n), 1, block_size(t.n) + 1);
}

INLINE void forward_block(Transform t, Workspace block, uint a) {
  const Radices n = t.n;
  later_stage(n.middle, block, n.last, 1, n.last, t.twiddles + a * (n.middle - 1), 0);
  __global const real2* table = t.twiddles + n.first * (n.middle - 1);
  later_stage(n.last, block, n.middle, n.last, 1, table + a * n.middle * (n.last - 1), n.last - 1);
}

// The forward tables hold F (M - 1) + F M (L - 1) = length - F twiddles.
INLINE __global const real2* inverse_twiddles(Transform t) {
  return t.twiddles + t.n.length - t.n.first;
}

INLINE void inverse_block(Transform t, Workspace block) {
  const Radices n = t.n;
  first_stage(n.last, block, n.middle, n.last, 1);
  later_stage(n.middle, block, n.last, 1, n.last, inverse_twiddles(t), n.middle - 1);
}

INLINE void end_inverse(Transform t, Workspace data) {
  const Radices n = t.n;
  later_stage(n.first, data, block_size(n), 1, block_size(n) + 1,
              inverse_twiddles(t) + n.last * (n.middle - 1), n.first - 1);
}

INLINE void forward(Transform t, Workspace data) {
  begin_forward(t, data);
  for (uint a = 0; a < t.n.first; ++a) forward_block(t, block_of(data, t.n, a), a);
}

INLINE void swapped_inverse(Transform t, Workspace data) {
  for (uint a = 0; a < t.n.first; ++a) inverse_block(t, block_of(data, t.n, a));
  end_inverse(t, data);
}

// Forward, times `filter`, and back, which leaves the parts swapped. A non-zero `prepare` writes
// the spectrum times that factor to `filter` instead. If `shared`, lane 0's filter serves all.
INLINE void filter_through(Transform t, Workspace data, Workspace filter, real prepare,
                           bool shared) {
  begin_forward(t, data);
  for (uint a = 0; a < t.n.first; ++a, filter += block_size(t.n)) {
    Workspace block = block_of(data, t.n, a);
    forward_block(t, block, a);
    if (prepare != 0) {
      for (uint i = 0; i < block_size(t.n); ++i) {
        filter[i] = (shared ? repeated(block[i].s0, block[i].s8) : block[i]) * prepare;
      }
    } else {
      for (uint i = 0; i < block_size(t.n); ++i) block[i] = swapped(times(block[i], filter[i]));
      inverse_block(t, block);
    }
  }
  if (prepare == 0) end_inverse(t, data);
}
