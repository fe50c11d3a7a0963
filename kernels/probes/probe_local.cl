// Work-items that share local memory, in groups of a power of two up to MAX_GROUP.

#define MAX_GROUP 256
#define ROUNDS 8

// Each round hands every value to another item, mostly in another warp or wavefront.
__kernel void exchange(__global const uint* in, __global uint* out) {
  __local uint shared[MAX_GROUP];
  const uint item = get_local_id(0);
  uint value = in[get_global_id(0)];
  for (uint turn = 0; turn < ROUNDS; ++turn) {
    shared[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = 3 * shared[(37 * item + 11 * turn + 5) & (get_local_size(0) - 1)] + item;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[get_global_id(0)] = value;
}

// Each group's sum, twice: by a tree, and by atomic additions.
__kernel void sums(__global const uint* in, __global uint* out) {
  __local uint tree[MAX_GROUP];
  __local uint total;
  const uint item = get_local_id(0);
  tree[item] = in[get_global_id(0)];
  if (item == 0) total = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&total, in[get_global_id(0)]);
  for (uint width = get_local_size(0) / 2; width > 0; width /= 2) {
    if (item < width) tree[item] += tree[item + width];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (item == 0) vstore2((uint2)(tree[0], total), get_group_id(0), out);
}
