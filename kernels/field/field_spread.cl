// Spreads sources onto a grid with a Gaussian window, 2^(steepness r^2). A work-item owns a run of
// LANES = 4 cells, and adds its sources in their sorted order, so there are no atomics.
//
// An entry's xyz is a source's place in the run at which its window starts, less half a window,
// and w is that run's number on its row. Where sources crowd, an entry is a patch instead, which
// holds their sum over the whole window. Its x is then the patch's number, and its w is -1 - w.

#define SEGMENTS ((WINDOW + 6) / 4)
#define MIDDLE (WINDOW / 2 - 1)

// `across`, `down` and `deep` count runs from the window's start.
INLINE void add_source(Complex* sum, real4 entry, real across, int down, int deep,
                       __global const real2* restrict strengths, uint index, long count,
                       real steepness) {
  const lanes x = (4 * across - MIDDLE + (lanes)(0, 1, 2, 3)) - entry.x;
  const real y = (down - MIDDLE) - entry.y, z = (deep - MIDDLE) - entry.z;
  const lanes apart[3] = {x, (lanes)y, (lanes)z};
  Complex strength = complex_of(strengths[index].x, strengths[index].y);
  __global const real2* dipole = strengths + count + 3 * (ulong)index;
  if (DIPOLES)
    EACH_AXIS add_scaled(&strength, complex_of(dipole[axis].x, dipole[axis].y), apart[axis]);
  add_scaled(sum, strength, power_of_two(steepness * fma(x, x, (lanes)fma(y, y, z * z)), 0));
}

STEP void spread_patches(ulong first, ulong end, __global const real4* restrict entries,
                         __global const real2* restrict strengths,
                         __global const uint* restrict starts, __global lanes* restrict patches,
                         long count, real steepness) {
  TAKE_ITEM();
  ulong patch = item;
  const int across = take_digit(&patch, SEGMENTS), down = take_digit(&patch, WINDOW),
            deep = take_digit(&patch, WINDOW);
  const uint stop = starts[patch + 1];
  Complex sum = {0, 0};
  for (uint begin = starts[patch]; begin < stop; begin += 32) {
    Complex some = {0, 0};
    for (uint n = begin; n < min(begin + 32, stop); ++n)
      add_source(&some, entries[n], across, down, deep, strengths, n, count, steepness);
    add_scaled(&sum, some, 1);
  }
  patches[2 * item] = sum.re;
  patches[2 * item + 1] = sum.im;
}

STEP void spread_sources(ulong first, ulong end, __global const real4* restrict entries,
                         __global const real2* restrict strengths,
                         __global const uint* restrict starts,
                         __global const lanes* restrict patches, __global lanes* restrict grid,
                         long count, long width, long height, real steepness) {
  TAKE_ITEM();
  ulong z = item;
  const int x = take_digit(&z, width), y = take_digit(&z, height);
  const int left = max(x - SEGMENTS + 1, 0), top = min(y, WINDOW - 1);
  Complex sum = {0, 0};
  for (int deep = min((int)z, WINDOW - 1); deep >= 0; --deep) {
    __global const uint* row = starts + ((z - deep) * height + y - top) * width;
    if (row[left] == row[top * width + x + 1]) continue;
    Complex plane = {0, 0};
    for (int down = top; down >= 0; --down, row += width) {
      const uint stop = row[x + 1];
      for (uint n = row[left]; n < stop; ++n) {
        const real4 entry = entries[n];
        if (entry.w >= 0) {
          add_source(&plane, entry, x - entry.w, down, deep, strengths, n, count, steepness);
        } else {
          const ulong run = (((ulong)entry.x * WINDOW + deep) * WINDOW + down) * SEGMENTS +
                            (x + 1 + (int)entry.w);
          add_scaled(&plane, complex_of(patches[2 * run], patches[2 * run + 1]), 1);
        }
      }
    }
    add_scaled(&sum, plane, 1);
  }
  grid[2 * item] = (lanes)(sum.re.x, sum.im.x, sum.re.y, sum.im.y);
  grid[2 * item + 1] = (lanes)(sum.re.z, sum.im.z, sum.re.w, sum.im.w);
}
