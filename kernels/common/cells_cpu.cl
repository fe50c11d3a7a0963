// The maps of cells.cl for vectors of LANES cells, whose comparisons give -1.

INLINE cells sortable_lanes(cells x) {
  if (FLOATING) return x ^ ((x >> (cell)(CELL_BITS - 1)) & MISSING);
  return UNSIGNED ? x ^ (cell)~MISSING : x;
}
INLINE cells directed_lanes(cells x) { return MAXIMUM ? ~x : x; }
INLINE cells are_nan(cells x) { return FLOATING ? (x & MISSING) > INFINITY_BITS : (cells)0; }

INLINE cells keys_of(cells x, cell nodata) {
  const cells keys = directed_lanes(sortable_lanes(x));
  const cell significant = !FLOATING || (nodata & MISSING) ? -1 : MISSING;
  const cells missing =
      are_nan(x) | (HAS_NODATA ? ((x ^ nodata) & significant) == (cell)0 : (cells)0);
  const cells room = !FLOATING && HAS_NODATA ? keys > directed(sortable(nodata)) : (cells)0;
  return missing ? (cells)MISSING : keys + room;
}

INLINE cells results_of(cells least, cells centre, cells centre_keys, cell nodata) {
  if (!FLOATING && !HAS_NODATA) return sortable_lanes(directed_lanes(least));
  const cells room = FLOATING ? (cells)0 : least >= directed(sortable(nodata));
  const cells found = sortable_lanes(directed_lanes(least - room));
  const cells valid = least == MISSING ? (cells)(HAS_NODATA ? nodata : NAN_BITS) : found;
  // With one kind of missing cell, the centre need not be read again.
  const cells kept = !HAS_NODATA       ? (cells)NAN_BITS
                     : !FLOATING       ? (cells)nodata
                     : are_nan(centre) ? (cells)NAN_BITS
                                       : centre;
  return centre_keys == MISSING ? kept : valid;
}
