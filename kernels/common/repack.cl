// Copies an array of any strides to another of the same shape. One work-item moves one element,
// from type FROM to type TO. The last axis varies fastest, and strides count elements.
// GAINS_PART says that a real number becomes a complex one.

#define MAX_RANK 8

typedef struct {
  long shape[MAX_RANK];
  long from_strides[MAX_RANK];
  long to_strides[MAX_RANK];
} Axes;

__kernel GROUP_OF(GROUP) void repack(ulong first, ulong end, __global const FROM* from,
                                     long from_offset, __global TO* to, long to_offset,
                                     __global const Axes* axes, int rank) {
  ulong rest = first + get_global_id(0);
  if (rest >= end) return;
  for (int axis = rank - 1; axis >= 0; --axis) {
    const ulong extent = axes->shape[axis];
    const long index = rest % extent;
    rest /= extent;
    from_offset += index * axes->from_strides[axis];
    to_offset += index * axes->to_strides[axis];
  }
#if GAINS_PART
  to[to_offset] = (TO)(PASTE(convert_, REAL)(from[from_offset]), 0);
#else
  to[to_offset] = PASTE(convert_, TO)(from[from_offset]);
#endif
}
