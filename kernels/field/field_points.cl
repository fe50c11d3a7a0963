// Positions for the field, turned into differences in the unit of work.h: for a real k, half-turns
// of phase.
//
// A coordinate is scaled by a power of two and held exactly. With SPLIT_POSITIONS the input is
// float64 and the arithmetic single, and integer operations cut the 53 bits into three floats, so
// that neither fp64 nor a nearby origin is needed.

#if SPLIT_POSITIONS
typedef ulong position;
#define PARTS 3
#else
typedef real position;
#define PARTS 1
#endif

typedef struct {
  lanes part[3][PARTS];
} Point;

// A length of 1 is (hi + lo) * 2^exponent units.
typedef struct {
  real hi, lo;
  int exponent;
} Wavenumber;

// Two factors reach every exponent at which a product can be finite and non-zero.
INLINE real times_power_of_two(real x, int exponent) {
  const int total = clamp(exponent, 2 * (1 - BIAS), 2 * BIAS);
  const BITS first = (BITS)(total / 2 + BIAS) << MANTISSA_BITS;
  const BITS second = (BITS)(total - total / 2 + BIAS) << MANTISSA_BITS;
  return x * PASTE(as_, REAL)(first) * PASTE(as_, REAL)(second);
}

INLINE real coordinate_part(position x, int part, int exponent) {
#if SPLIT_POSITIONS
  const int field = (int)(x >> 52) & 0x7ff;
  if (field == 0x7ff) return CANONICAL_NAN;
  const ulong mantissa = (x & 0xfffffffffffffUL) | (field ? 1UL << 52 : 0);
  const int shift = part == 0 ? 29 : part == 1 ? 5 : 0;
  const real digits = (uint)(mantissa >> shift) & (part == 2 ? 0x1f : 0xffffff);
  return times_power_of_two(x >> 63 ? -digits : digits, max(field, 1) - 1075 + shift + exponent);
#else
  return times_power_of_two(x, exponent);
#endif
}

// Lane n gets point min(index + n, last).
INLINE Point load_points(__global const position* points, ulong index, ulong last, Wavenumber k) {
  Point point;
  UNROLLED for (int axis = 0; axis < 3; ++axis) {
    UNROLLED for (int part = 0; part < PARTS; ++part) {
      real values[LANES];
      UNROLLED for (int lane = 0; lane < LANES; ++lane) {
        const position x = points[3 * min(index + lane, last) + axis];
        values[lane] = coordinate_part(x, part, k.exponent);
      }
      point.part[axis][part] = LOAD_LANES(values);
    }
  }
  return point;
}

INLINE Point load_point(__global const position* points, ulong index, Wavenumber k) {
  return load_points(points, index, index, k);
}

// a - b, with the precision of a pair relative to the difference itself.
INLINE void separation(Pair* difference, const Point* a, const Point* b, Wavenumber k) {
  UNROLLED for (int axis = 0; axis < 3; ++axis) {
    Pair d = exact_sum(a->part[axis][0], -b->part[axis][0]);
#if SPLIT_POSITIONS
    const Pair middle = exact_sum(a->part[axis][1], -b->part[axis][1]);
    const Pair head = exact_sum(d.hi, middle.hi);
    const lanes tail = a->part[axis][2] - b->part[axis][2];
    d = exact_sum(head.hi, (head.lo + d.lo) + (middle.lo + tail));
#endif
    difference[axis] = pair_times(d, k.hi, k.lo);
  }
}

// A point relative to a block's centre, which lies `centre` from the block's first source.
INLINE void from_centre(Pair* relative, const Point* point, const Point* anchor, real4 centre,
                        Wavenumber k) {
  separation(relative, point, anchor, k);
  relative[0] = pair_minus(relative[0], centre.x, 0);
  relative[1] = pair_minus(relative[1], centre.y, 0);
  relative[2] = pair_minus(relative[2], centre.z, 0);
}
