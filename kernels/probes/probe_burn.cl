// Load for a burn-in, with every result checked. tools/computectl/burn/reference.cpp is its twin.
//
// A work-item draws SIDE row and SIDE column operands, and computes all their products, STEPS
// times. No result feeds another. They are folded by exclusive or, so a bit that flips in one
// result is the bit that is wrong in the fold. Every group computes the same folds, and compares
// them with the host's. Each also checks a share of one chunk of memory, and writes the next
// pattern there.
//
// The host defines GROUP, SIDE, WIDE_SIDE, STEPS, UNITS, MOST_FAULTS, and maybe HAS_DOUBLE and a
// way to name the unit.
#pragma OPENCL FP_CONTRACT OFF
#ifdef HAS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

enum { FLOAT32, FLOAT64, INTEGER, LOCAL_MEMORY, MEMORY };

// The last one stands for a device that cannot tell.
uint compute_unit(void) {
  uint unit = UNITS - 1;
#if defined(UNIT_BY_PTX)
  asm volatile("mov.u32 %0, %%smid;" : "=r"(unit));
#elif defined(UNIT_BY_CORE) && defined(__x86_64__)
  __builtin_ia32_rdtscp(&unit);
#endif
  return unit % UNITS;
}

uint drawn(uint state) { return state * 2891336453U + 1013904223U; }

// From 1 to 2 in size, with either sign.
float as_operand(uint bits) { return as_float((bits & 0x807fffffU) | 0x3f800000U); }

uint4 pattern_at(uint index, uint seed) {
  const uint word = (index ^ seed) * 2654435761U;
  return (uint4)(word, ~word + index, rotate(word, 11U) ^ seed, seed - word);
}

// faults[0] counts them all. The first few follow, in four words each.
void report(__global ulong* faults, uint operation, ulong wrong_bits, ulong place) {
  const uint number = atomic_inc((__global uint*)faults);
  if (number < MOST_FAULTS)
    vstore4((ulong4)(operation, compute_unit(), wrong_bits, place), number + 1, faults);
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void burn(
    uint seed, __global const ulong* expected, __global uint* units, __global ulong* faults,
    __global uint4* chunk, uint count, ulong chunk_start, uint old_pattern, uint new_pattern) {
  const uint item = get_local_id(0);
  for (uint at = get_global_id(0); at < count; at += get_global_size(0)) {
    const uint4 wrong = old_pattern == 0 ? 0 : chunk[at] ^ pattern_at(at, old_pattern);
    chunk[at] = pattern_at(at, new_pattern);
    const ulong2 halves = as_ulong2(wrong);
    if (halves.x != 0) report(faults, MEMORY, halves.x, chunk_start + 16UL * at);
    if (halves.y != 0) report(faults, MEMORY, halves.y, chunk_start + 16UL * at + 8);
  }

  __local uint4 board[2][GROUP];
  uint state = drawn(seed ^ item * 2654435761U);
  uint single_fold = 0, integer_fold = 0, local_fold = 0;
  ulong double_fold = 0;
  for (uint step = 0; step < STEPS; ++step) {
    uint rows[SIDE], columns[SIDE];
#pragma unroll
    for (int n = 0; n < SIDE; ++n) {
      rows[n] = state = drawn(state);
      columns[n] = state = drawn(state);
      integer_fold ^= mul_hi(rows[n], columns[n]);
    }
    board[step % 2][item] = (uint4)(rows[0], columns[1], rows[2], columns[3]);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int n = 0; n < SIDE; ++n) {
      const uint4 other = board[step % 2][(item + 13 * n + step) % GROUP];
      local_fold ^= other.x ^ other.y ^ other.z ^ other.w;
#pragma unroll
      for (int m = 0; m < SIDE; ++m) {
        const float product = fma(as_operand(rows[n]), as_operand(columns[m]), as_operand(rows[m]));
        single_fold ^= as_uint(product);
      }
    }
#ifdef HAS_DOUBLE
    double wide[SIDE];
#pragma unroll
    for (int n = 0; n < SIDE; ++n)
      wide[n] = as_double(upsample((rows[n] & 0x800fffffU) | 0x3ff00000U, columns[n]));
#pragma unroll
    for (int n = 0; n < SIDE; ++n) {
#pragma unroll
      for (int m = 1; m <= WIDE_SIDE; ++m)
        double_fold ^= as_ulong(fma(wide[n], wide[(n + m) % SIDE], wide[m]));
    }
#endif
  }
  const ulong folds[] = {single_fold, double_fold, integer_fold, local_fold};
#pragma unroll
  for (uint operation = FLOAT32; operation <= LOCAL_MEMORY; ++operation) {
    const ulong wrong = folds[operation] ^ expected[operation * GROUP + item];
    if (wrong != 0) report(faults, operation, wrong, 0);
  }
  if (item == 0) units[compute_unit()] = 1;
}
