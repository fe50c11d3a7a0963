// The extremes of an array of reals, unit by unit, for the core's checks of values.
//
// A real's key is its bits without the sign. A float64 keeps its upper word, with the lowest bit
// set if its lower word is not zero. So only zeros have the key 0, and no fp64 is needed.
//
// The array is [batch][z][y][x], and a unit is a box of `grain`. A group takes a patch of one plane
// of a unit, and adds what it finds to the unit's words, which work.h lists.

typedef struct {
  uint shape[3], grain[3], units[3];
  uint patch[2], patches[2];  // A patch's rows and columns, and how many of each cover a unit.
  uint across;                // The work-items that share a row.
} Survey;

INLINE uint take_index(uint* rest, uint extent) {
  const uint index = *rest % extent;
  *rest /= extent;
  return index;
}

__kernel GROUP_OF(GROUP) void survey(ulong first, ulong end, __global const WORD* restrict values,
                                     ulong offset, __global uint* words, ulong words_offset,
                                     Survey s) {
  __local uint found[4];
  for (uint n = get_local_id(0); n < 4; n += GROUP) found[n] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  uint rest = first / GROUP + get_group_id(0);
  const uint in_x = take_index(&rest, s.patches[1]) * s.patch[1];
  const uint in_y = take_index(&rest, s.patches[0]) * s.patch[0];
  const uint in_z = take_index(&rest, s.grain[0]);
  const ulong unit = rest;
  const uint unit_x = take_index(&rest, s.units[2]) * s.grain[2];
  const uint unit_y = take_index(&rest, s.units[1]) * s.grain[1];
  const uint z = take_index(&rest, s.units[0]) * s.grain[0] + in_z;
  const uint end_x = min(unit_x + min(in_x + s.patch[1], s.grain[2]), s.shape[2]);
  const uint end_y =
      z < s.shape[0] ? min(unit_y + min(in_y + s.patch[0], s.grain[1]), s.shape[1]) : 0;

  const uint bound = words[words_offset];
  int positive = 0;
  uint negative = 0, least = UINT_MAX, small = 0;
  for (uint y = unit_y + in_y + get_local_id(0) / s.across; y < end_y; y += GROUP / s.across) {
    __global const WORD* row =
        values + offset + (((ulong)rest * s.shape[0] + z) * s.shape[1] + y) * s.shape[2];
    const uint step = GROUP == 1 ? 1 : s.across;
    // All loads of a batch are under way at once. Those past the end repeat the last cell.
    for (uint x = unit_x + in_x + get_local_id(0) % s.across; x < end_x; x += BATCH * step) {
      WORD batch[BATCH];
      UNROLLED for (int n = 0; n < BATCH; ++n) batch[n] = row[min(x + n * step, end_x - 1)];
      UNROLLED for (int n = 0; n < BATCH; ++n) {
        const ulong word = batch[n];
        const uint bits = sizeof(WORD) == 8 ? (uint)(word >> 32) | ((uint)word != 0) : word;
        positive = max(positive, (int)bits);
        negative = max(negative, bits);
        least = min(least, (bits & INT_MAX) - 1);
        small += (bits & INT_MAX) < bound && x + n * step < end_x;
      }
    }
  }
  atomic_max(found, (uint)positive);
  atomic_max(found + 1, negative > INT_MAX ? negative & INT_MAX : 0);
  atomic_max(found + 2, ~least);
  if (small != 0) atomic_add(found + 3, small);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint n = get_local_id(0); n < 4; n += GROUP) {
    __global uint* to = words + words_offset + 1 + 4 * unit + n;
    if (n == 3) {
      if (found[n] != 0) atomic_add(to, found[n]);
    } else {
      atomic_max(to, found[n]);
    }
  }
}
