// Grid cells as integer keys that sort as their values do, with -0 below +0 and MISSING above all.
// Work on keys is exact, is the same for every type, and needs no fp64. MAXIMUM reverses the keys.
// CELL is the signed integer type of the cell's width; FLOATING and UNSIGNED say what it holds.

typedef CELL cell;
typedef VECTOR(CELL) cells;

#define CELL_BITS (8 * sizeof(cell))
#define MISSING ((cell)((1UL << (CELL_BITS - 1)) - 1))
#define INFINITY_BITS ((cell)(CELL_BITS == 64 ? 0x7ff0000000000000L : 0x7f800000L))
#define NAN_BITS ((cell)(CELL_BITS == 64 ? 0x7ff8000000000000L : 0x7fc00000L))

// Both maps are their own inverses.
INLINE cell sortable(cell x) {
  if (FLOATING) return x ^ ((x >> (CELL_BITS - 1)) & MISSING);
  return UNSIGNED ? x ^ ~MISSING : x;
}
INLINE cell directed(cell x) { return MAXIMUM ? ~x : x; }

INLINE bool is_nan(cell x) { return FLOATING && (x & MISSING) > INFINITY_BITS; }

INLINE bool is_missing(cell x, cell nodata) {
  // A floating nodata value of zero matches both zeros.
  const cell significant = !FLOATING || (nodata & MISSING) ? -1 : MISSING;
  return is_nan(x) | (HAS_NODATA & (((x ^ nodata) & significant) == 0));
}

INLINE cell key_of(cell x, cell nodata) {
  const cell key = directed(sortable(x));
  if (FLOATING) return is_missing(x, nodata) ? MISSING : key;
  // Integers use every key, so those above nodata's move down to make room for MISSING.
  if (!HAS_NODATA) return key;
  return x == nodata ? MISSING : key - (key > directed(sortable(nodata)));
}

// Each choice is between values that are already at hand, or NVIDIA's compiler makes it a branch.
INLINE cell result_of(cell least, cell centre, cell centre_key, cell nodata) {
  if (!FLOATING && !HAS_NODATA) return sortable(directed(least));
  const cell kept = is_nan(centre) ? NAN_BITS : centre;
  const cell none = HAS_NODATA ? nodata : NAN_BITS;
  const cell found =
      sortable(directed(FLOATING ? least : (ulong)least + (least >= directed(sortable(nodata)))));
  const cell valid = least == MISSING ? none : found;
  return centre_key == MISSING ? kept : valid;
}
