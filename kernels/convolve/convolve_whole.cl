// A convolution whose kernel is too long for tiles: the padded grid is transformed whole, in place
// in global memory.
//
// Cells 2n and 2n + 1 of a real row are one complex value. The forward stages decimate in
// frequency, axis after axis, and leave each axis in digit-reversed order. The inverse is their
// transpose, on swapped parts. So every stage works on one digit of a value's index, from the
// highest down.
//
// A pass takes STAGES consecutive digits, of radices RADIX_0 and on, through local memory. They
// span a line of LENGTH values, and a group holds LINES lines. Those of an outer pass lie side by
// side. The OUTERMOST pass also pads and crops. The INNERMOST one has the lowest digits: it goes
// forward, multiplies and comes back, on lines paired with those of their negative frequencies.
// With COMPLEX cells, each line and each value is its own partner.

INLINE void stages(bool inverse, Pass pass, Patch patch) {
#if LANES > 1
  if (!INNERMOST || !inverse) move_patch(false, OUTERMOST && !inverse, pass, patch);
#endif
  stage(inverse ? STAGES - 1 : 0, inverse, pass, patch);
#if STAGES > 1
  WAIT_FOR_GROUP();
  stage(inverse ? STAGES - 2 : 1, inverse, pass, patch);
#endif
#if STAGES > 2
  WAIT_FOR_GROUP();
  stage(inverse ? STAGES - 3 : 2, inverse, pass, patch);
#endif
#if STAGES > 3
  WAIT_FOR_GROUP();
  stage(inverse ? 0 : 3, inverse, pass, patch);
#endif
#if LANES > 1
  if (!INNERMOST || inverse) move_patch(true, OUTERMOST && inverse, pass, patch);
#endif
}

#if !INNERMOST
#define OUTER_PASS(name, inverse)                                                              \
  __kernel GROUP_OF(GROUP) void name(ulong first, ulong end, __global real2* restrict data,    \
                                     __global const real2* restrict roots, Pass pass,          \
                                     __global real* restrict grid, Tiling tiling,              \
                                     __global const real* restrict gains, ulong own_kernel) {  \
    __local Complex shared[STAGES > 1 || LANES > 1 ? HELD : 1];                                \
    const uint group = first / GROUP + get_group_id(0), across = (pass.pitch - 1) / LINES + 1; \
    const uint block = group / across, column = (group - block * across) * LINES;              \
    /* The compiler can drop what these rule out. */                                           \
    tiling.fold = 0;                                                                           \
    tiling.deep.tiles = tiling.down.tiles = tiling.across.tiles = tiling.bank = 1;             \
    const Patch patch = {data,                                                                 \
                         roots,                                                                \
                         shared,                                                               \
                         block * LENGTH * pass.pitch + column,                                 \
                         pass.pitch - column,                                                  \
                         column,                                                               \
                         0,                                                                    \
                         grid,                                                                 \
                         tiling,                                                               \
                         gains[own_kernel]};                                                   \
    stages(inverse, pass, patch);                                                              \
  }
OUTER_PASS(outer_forward, false)
OUTER_PASS(outer_inverse, true)
#else
// With a `normaliser` of 0, the spectrum is the kernel's, and goes to `filter`.
__kernel GROUP_OF(GROUP) void multiply(ulong first, ulong end, __global real2* restrict data,
                                       __global const real2* restrict roots, Pass pass,
                                       __global const uint* restrict lines, uint line_count,
                                       __global real2* restrict filter, ulong filter_offset,
                                       __global const uint* restrict mirrors,
                                       __global const real2* restrict delays, real normaliser) {
  __local Complex shared[HELD];
  const uint first_line = (first / GROUP + get_group_id(0)) * LINES;
  const Patch patch = {data, roots, shared, first_line, line_count - first_line, 0, lines};
  stages(false, pass, patch);
  WAIT_FOR_GROUP();
  multiply_lines(pass, patch, filter + filter_offset, mirrors, delays, normaliser);
  WAIT_FOR_GROUP();
  stages(true, pass, patch);
}
#endif
