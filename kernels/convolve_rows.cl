// The first and last passes of a convolution: real rows to half spectra, and back.
//
// Rows 2p and 2p + 1 of a tile go through one complex transform Z. Their own spectra are
// 2 A[k] = Z[k] + conj Z[-k] and 2 B[k] = (Z[k] - conj Z[-k]) / i, for k up to LENGTH / 2. These
// are stored together as one real4, at [tile][k / BLOCK][p][k % BLOCK], so that rows and columns
// both touch whole memory sectors. Padding, wrapping and cropping happen in the loads and stores.
// Dimension 0 of a launch covers the row pairs of a tile, and dimension 1 the tiles.

// One axis of the tiling. Tile t starts at cell t * step + start.
typedef struct {
  long extent;
  long period;  // Cells repeat with this period, unless it is 0.
  long start;
  long step;
  long tiles;
} Axis;

typedef struct {
  ulong grid;
  long y, x;
} Tile;

INLINE Tile locate(ulong index, Axis down, Axis across) {
  Tile tile = {0, down.start, across.start};
  if (index > 0) {
    const ulong row = index / across.tiles;
    tile.grid = row / down.tiles;
    tile.y += (row - tile.grid * down.tiles) * down.step;
    tile.x += (index - row * across.tiles) * across.step;
    if (down.period) tile.y %= down.period;
    if (across.period) tile.x %= across.period;
  }
  return tile;
}

// A periodic tile starts within the first period and needs at most two more. A cell before the
// grid becomes a huge index, which fails the caller's bounds check as one beyond it does.
INLINE uint wrapped(uint index, uint period) {
  index = min(index, index - period);
  return min(index, index - period);
}

// Where value r of butterfly j goes, in a form that folds into a base plus a constant.
INLINE uint spectrum_index(uint j, uint r, uint block_pitch) {
  const uint k = SPAN(LAST) % BLOCK == 0 ? j : j + r * SPAN(LAST);
  const uint blocks = SPAN(LAST) % BLOCK == 0 ? r * (SPAN(LAST) / BLOCK) : 0;
  return k / BLOCK * block_pitch + k % BLOCK + blocks * block_pitch;
}

// Whether value r of butterfly j is in the stored half. Only the middle r depends on j.
INLINE bool is_stored(uint j, uint r) {
  return 2 * (r + 1) <= LAST || (2 * r <= LAST && 2 * (j + r * SPAN(LAST)) <= LENGTH);
}

INLINE bool is_own_mirror(uint j, uint r) {
  return (r == 0 && j == 0) || (r == LAST / 2 && 2 * (j + r * SPAN(LAST)) == LENGTH);
}

#define MIRROR(k) shared[(k)*TRANSFORMS + me.transform]

__kernel GROUP_OF(GROUP) void rows_to_spectra(ulong first_tile, __global const real* restrict grid,
                                              ulong grid_offset, ulong grid_pitch, ulong row_pitch,
                                              Axis down, Axis across, uint rows,
                                              __global real4* restrict spectra, uint block_pitch,
                                              __global const real2* restrict twiddles) {
  JOIN_GROUP();
  const uint pair = get_group_id(0) * TRANSFORMS + me.transform;
  const Tile tile = locate(first_tile + get_group_id(1), down, across);
  const uint y_a = wrapped(tile.y + 2 * pair, down.period);
  const uint y_b = wrapped(tile.y + 2 * pair + 1, down.period);
  const uint width_a = 2 * pair < rows && y_a < down.extent ? across.extent : 0;
  const uint width_b = 2 * pair + 1 < rows && y_b < down.extent ? across.extent : 0;
  grid += grid_offset + tile.grid * grid_pitch;
  __global const real* row_a = grid + y_a * row_pitch;
  __global const real* row_b = grid + y_b * row_pitch;

  real2 v[VALUES];
  FOR_BUTTERFLIES(FIRST)
    FOR_VALUES(FIRST) {
      const uint x = wrapped((uint)tile.x + j + r * SPAN(FIRST), across.period);
      v[SLOT(FIRST)] = (real2)(x < width_a ? row_a[x] : 0, x < width_b ? row_b[x] : 0);
    }
  forward(v, twiddles, me);

  FOR_BUTTERFLIES(LAST)
    FOR_VALUES(LAST) {
      if (!is_stored(j, r)) MIRROR(LENGTH - j - r * SPAN(LAST)) = v[SLOT(LAST)];
    }
  WAIT_FOR_GROUP();
  spectra += get_group_id(1) * (LENGTH / 2 / BLOCK + 1) * block_pitch + pair * BLOCK;
  if (2 * pair < rows)
    FOR_BUTTERFLIES(LAST)
      FOR_VALUES(LAST) {
        if (is_stored(j, r)) {
          const real2 z = v[SLOT(LAST)];
          const real2 m = is_own_mirror(j, r) ? z : MIRROR(j + r * SPAN(LAST));
          spectra[spectrum_index(j, r, block_pitch)] =
              (real4)(z.x + m.x, z.y - m.y, z.y + m.y, m.x - z.x);
        }
      }
}

INLINE void emit(__global real* cell, real value, real gain, int accumulate) {
  value *= gain;
  *cell = canonical(accumulate ? *cell + value : value);
}

// `down` and `across` describe the output here. `accumulate` adds to it, for a kernel in pieces.
__kernel GROUP_OF(GROUP) void spectra_to_rows(ulong first_tile, __global real* restrict out,
                                              ulong out_offset, Axis down, Axis across, real gain,
                                              int accumulate,
                                              __global const real4* restrict spectra,
                                              uint block_pitch,
                                              __global const real2* restrict twiddles) {
  JOIN_GROUP();
  const uint pair = get_group_id(0) * TRANSFORMS + me.transform;
  const Tile tile = locate(first_tile + get_group_id(1), down, across);
  const uint rows = min(down.step, down.extent - tile.y);
  const uint columns = min(across.step, across.extent - tile.x);

  // Idle transforms repeat the last pair, so that their loads need no branch.
  spectra += get_group_id(1) * (LENGTH / 2 / BLOCK + 1) * block_pitch;
  spectra += min(pair, (rows - 1) / 2) * BLOCK;
  real2 v[VALUES];
  FOR_BUTTERFLIES(LAST)
    FOR_VALUES(LAST) {
      if (is_stored(j, r)) {
        const real4 ab = spectra[spectrum_index(j, r, block_pitch)];
        const bool own = is_own_mirror(j, r);
        v[SLOT(LAST)] = own ? ab.zx : (real2)(ab.y + ab.z, ab.x - ab.w);
        if (!own) MIRROR(j + r * SPAN(LAST)) = (real2)(ab.z - ab.y, ab.x + ab.w);
      }
    }
  WAIT_FOR_GROUP();
  FOR_BUTTERFLIES(LAST)
    FOR_VALUES(LAST) {
      if (!is_stored(j, r)) v[SLOT(LAST)] = MIRROR(LENGTH - j - r * SPAN(LAST));
    }
  WAIT_FOR_GROUP();
  swapped_inverse(v, twiddles, me);

  const uint width_a = 2 * pair < rows ? columns : 0;
  const uint width_b = 2 * pair + 1 < rows ? columns : 0;
  __global real* row_a =
      out + out_offset + (tile.grid * down.extent + tile.y + 2 * pair) * across.extent + tile.x;
  __global real* row_b = row_a + across.extent;
  FOR_BUTTERFLIES(FIRST)
    FOR_VALUES(FIRST) {
      const uint x = j + r * SPAN(FIRST);
      if (x < width_a) emit(row_a + j + r * SPAN(FIRST), v[SLOT(FIRST)].y, gain, accumulate);
      if (x < width_b) emit(row_b + j + r * SPAN(FIRST), v[SLOT(FIRST)].x, gain, accumulate);
    }
}
