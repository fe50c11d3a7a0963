// Words that depend on their own address, so that a wrapped or aliased one shows. One work-item
// writes or checks one word.

static inline uint pattern(ulong index, uint seed) {
  const uint mixed = ((uint)index ^ seed) * 0x9e3779b1U;
  return (mixed ^ (mixed >> 15)) + (uint)(index >> 29) * 0x85ebca6bU;
}

__kernel void first_words(__global uint* out) {
  out[get_global_id(0)] = pattern(get_global_id(0), 0);
}

__kernel void write_words(__global uint* words, ulong first, uint seed, __global uint* wrong) {
  const ulong index = first + get_global_id(0);
  words[index] = pattern(index, seed);
}

__kernel void find_wrong_word(__global const uint* words, ulong first, uint seed,
                              __global uint* wrong) {
  const ulong index = first + get_global_id(0);
  if (words[index] != pattern(index, seed)) atomic_min(wrong, (uint)get_global_id(0));
}
