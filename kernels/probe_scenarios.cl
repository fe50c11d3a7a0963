// The users' own kernels from the self-test's scenarios. One work-item does one element or array.

__kernel void accumulate(__global float2* total, __global const float2* term) {
  total[get_global_id(0)] += term[get_global_id(0)];
}

#define SIDE 8

typedef struct {
  int key;
  int value;
} Entry;

static inline void fill(__global int* out, int bound) {
  const int item = get_global_id(0);
  Entry table[SIDE][SIDE];
  for (int i = 0; i < SIDE; ++i) {
    for (int j = 0; j < SIDE; ++j) table[i][j].key = table[i][j].value = -1;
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

__kernel void fill_to_constant(__global int* out, int offset, int bound) { fill(out + offset, 5); }

__kernel void fill_to_argument(__global int* out, int offset, int bound) {
  fill(out + offset, bound);
}
