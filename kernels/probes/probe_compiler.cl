// Control flow that optimisers have got wrong. One work-item does one small problem. `bounds` holds
// the same numbers as the constants here, where the compiler cannot see them.

#define SIDE 8
#define FILLED 5
#define LENGTH 32

typedef struct {
  int key;
  int value;
} Entry;

// Part of a private 2-D array of structs, in nested loops with a branch.
INLINE void fill(__global int* out, int bound) {
  const int item = get_global_id(0);
  Entry table[SIDE][SIDE];
  for (int i = 0; i < SIDE; ++i) {
    for (int j = 0; j < SIDE; ++j) table[i][j].key = table[i][j].value = -2;
  }
  for (int i = 0; i < bound; ++i) {
    for (int j = 0; j < bound; ++j) {
      if ((i + j + item) % 3 == 0) {
        table[i][j].key = item + i;
        table[i][j].value = i * j;
      } else {
        table[i][j].key = item - j;
        table[i][j].value = i + j;
      }
    }
  }
  for (int n = 0; n < SIDE * SIDE; ++n) {
    out[2 * (item * SIDE * SIDE + n)] = table[n / SIDE][n % SIDE].key;
    out[2 * (item * SIDE * SIDE + n) + 1] = table[n / SIDE][n % SIDE].value;
  }
}

__kernel void fill_to_constant(__global const int* bounds, __global int* out) { fill(out, FILLED); }
__kernel void fill_to_argument(__global const int* bounds, __global int* out) {
  fill(out, bounds[0]);
}

// A Walsh-Hadamard transform: an FFT's three loops, with a stride carried from pass to pass.
INLINE void transform(__global const int* in, __global int* out, int length) {
  in += get_global_id(0) * length;
  out += get_global_id(0) * length;
  for (int i = 0; i < length; ++i) out[i] = in[i];
  for (int stride = 1; stride < length; stride *= 2) {
    for (int start = 0; start < length; start += 2 * stride) {
      for (int i = 0; i < stride; ++i) {
        const int a = out[start + i], b = out[start + i + stride];
        out[i + start] = a + b;
        out[stride + (start | i)] = a - b;
      }
    }
  }
}

__kernel void loops_to_constant(__global const int* bounds, __global const int* in,
                                __global int* out) {
  transform(in, out, LENGTH);
}

__kernel void loops_to_argument(__global const int* bounds, __global const int* in,
                                __global int* out) {
  transform(in, out, bounds[0]);
}

__kernel void branches(__global const int* choices, __global const int* a, __global const int* b,
                       __global const int* c, __global const int* d, __global int* out) {
  const size_t i = get_global_id(0);
  switch (choices[i]) {
    case 0: out[i] = a[i]; break;
    case 1: out[i] = b[i]; break;
    case 2: out[i] = c[i]; break;
    default: out[i] = d[i];
  }
}

// All clear a local scalar, through which one then hands a value to the rest at each turn.
__kernel void hand_over(__global const int* turns, __global int* out) {
  __local int baton;
  baton = 0;
  int taken = 0;
  for (int turn = 0; turn < *turns; ++turn) {
    const int own = taken + get_global_id(0);
    out[turn * get_global_size(0) + get_global_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) + 1 == get_local_size(0)) baton = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    taken = baton;
  }
}
