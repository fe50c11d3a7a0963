// A Stockham transform of LENGTH = FIRST * MIDDLE * LAST values that stay in registers, and pass
// through local memory between stages. MIDDLE may be 1.
//
// ITEMS work-items share a transform, and a group has TRANSFORMS of them, interleaved or, with
// IN_TURN, one after another. At a stage of
// radix R, butterfly j owns the values j + r * LENGTH / R, and an item owns every ITEMS-th
// butterfly. A transform starts and ends in that arrangement, so the inverse, which takes the
// radices backwards, starts from where the forward one ends. The inverse is the forward transform
// with real and imaginary parts swapped before and after.
//
// PADDED spaces local memory against bank conflicts. SPLIT halves its size by passing the real and
// imaginary parts in turn.

#define GROUP (ITEMS * TRANSFORMS)
#define SPAN(radix) (LENGTH / (radix))
#define TURNS(radix) ((SPAN(radix) + ITEMS - 1) / ITEMS)
#define SLOTS(radix) (TURNS(radix) * (radix))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define VALUES LARGER(SLOTS(FIRST), LARGER(SLOTS(LAST), MIDDLE > 1 ? SLOTS(MIDDLE) : 0))

#if ITEMS == 1
// One item per transform: real loops, and nothing to wait for.
#define EACH_TURN UNROLLED_BY(1)
#define WAIT_FOR_GROUP()
#else
#define EACH_TURN UNROLLED
#define WAIT_FOR_GROUP() barrier(CLK_LOCAL_MEM_FENCE)
#endif

// With two butterflies for each item, a stage of a transform in halves gives an item j and
// SPAN - j, whose frequencies are each other's negatives. Item 0 has the two that are their own.
#define HOLDS_MIRRORS(radix) (MIRRORED && ITEMS > 1 && (radix) == LAST && SPAN(radix) == 2 * ITEMS)

// Loops over this item's butterflies j, and over their values r, which are held in v[SLOT(radix)].
#define FOR_BUTTERFLIES(radix)                                    \
  EACH_TURN for (uint turn = 0, j = me.item; turn < TURNS(radix); \
                 ++turn, j = HOLDS_MIRRORS(radix) && me.item > 0  \
                                 ? SPAN(radix) - j                \
                                 : j + ITEMS) if (SPAN(radix) % ITEMS == 0 || j < SPAN(radix))
#define FOR_VALUES(radix) UNROLLED for (uint r = 0; r < (radix); ++r)
#define SLOT(radix) (turn * (radix) + r)

// Declares local memory of SHARED_VALUES values per transform, and `me`.
#define JOIN_GROUP()                                                     \
  __local real2 shared[SHARED_VALUES * TRANSFORMS / (SPLIT ? 2 : 1)];    \
  const uint local_id = get_local_id(0);                                 \
  const Member me = {IN_TURN ? local_id % ITEMS : local_id / TRANSFORMS, \
                     IN_TURN ? local_id / ITEMS : local_id % TRANSFORMS, shared}

typedef struct {
  uint item;
  uint transform;
  __local real2* shared;
} Member;

// Large work leaves a compute unit with too few groups to hide the wait for memory. A group then
// asks the cache for what the group AHEAD places later will read. Only NVIDIA's compiler has a way
// to.
INLINE void fetch_early(__global const void* first, uint count, uint bytes_apart, uint item,
                        uint items) {
#if AHEAD
  for (uint n = item; n < count; n += items)
    asm volatile(
        "prefetch.global.L2 [%0];" ::"l"((__global const char*)first + (ulong)n * bytes_apart));
#endif
}

INLINE void fetch_values_early(__global const void* first, uint values, uint item, uint items) {
  fetch_early(first, values * sizeof(real2) / 128, 128, item, items);
}

INLINE uint shared_index(Member me, uint index) {
  return IN_TURN ? me.transform * SHARED_VALUES + index : index * TRANSFORMS + me.transform;
}

INLINE void put(Member me, uint index, int part, real2 value) {
  index = shared_index(me, index);
  if (SPLIT) {
    ((__local real*)me.shared)[index] = part ? value.y : value.x;
  } else {
    me.shared[index] = value;
  }
}

INLINE real2 with_part(real2 value, Member me, uint index, int part) {
  index = shared_index(me, index);
  if (!SPLIT) return me.shared[index];
  const real x = ((__local real*)me.shared)[index];
  return part ? (real2)(value.x, x) : (real2)(x, value.y);
}

// `done` is the product of the earlier radices. The table has rows of `done` twiddles for the
// powers 1, 2, 4 and 8; the other powers are products of those.
INLINE void butterflies(real2* v, uint radix, uint done, __global const real2* table, Member me) {
  FOR_BUTTERFLIES(radix) {
    if (done > 1) {
      real2 w[MAX_RADIX];
      UNROLLED for (uint r = 1; r < radix; ++r) {
        if ((r & (r - 1)) == 0) {
          w[r] = (table + j % done)[(r == 8 ? 3 : r / 2) * done];
        } else {
          w[r] = twiddle_product(w, r);
        }
        v[SLOT(radix)] = times(v[SLOT(radix)], w[r]);
      }
    }
    dft(radix, v + turn * radix);
  }
}

// Padding follows each run of done * radix values with `done` unused ones. Both indices are then a
// base plus a constant, since the next stage's span is a whole number of runs.
//
// Whoever writes local memory first waits for its earlier readers, unless it `is_fresh`. Waiting
// then, and not after the reads, lets an item compute meanwhile.
INLINE void exchange(real2* v, uint radix, uint done, uint next, bool is_fresh, Member me) {
  const uint pad = PADDED && radix % 2 == 0;
  const uint run = done * radix;
  real2 sent[VALUES];
  if (SPLIT)
    FOR_BUTTERFLIES(radix)
      FOR_VALUES(radix) sent[SLOT(radix)] = v[SLOT(radix)];
  UNROLLED for (int part = 0; part <= SPLIT; ++part) {
    if (part || !is_fresh) WAIT_FOR_GROUP();
    FOR_BUTTERFLIES(radix) {
      const uint base = j / done * (run + pad * done) + j % done;
      FOR_VALUES(radix) put(me, base + r * done, part, (SPLIT ? sent : v)[SLOT(radix)]);
    }
    WAIT_FOR_GROUP();
    FOR_BUTTERFLIES(next) {
      const uint base = j + pad * (j / run) * done;
      FOR_VALUES(next) {
        const uint index = base + r * (SPAN(next) / radix) * (radix + pad);
        v[SLOT(next)] = with_part(SPLIT && part ? v[SLOT(next)] : (real2)0, me, index, part);
      }
    }
  }
}

INLINE void stages(real2* v, uint first, uint last, __global const real2* table, bool is_fresh,
                   Member me) {
  butterflies(v, first, 1, table, me);
  exchange(v, first, 1, MIDDLE > 1 ? MIDDLE : last, is_fresh, me);
  if (MIDDLE > 1) {
    butterflies(v, MIDDLE, first, table, me);
    exchange(v, MIDDLE, first, last, false, me);
  }
  butterflies(v, last, first * MIDDLE, table + 4 * first, me);
}

// `twiddles` holds the forward transform's two tables, then the inverse's.
INLINE void forward(real2* v, __global const real2* twiddles, Member me) {
  stages(v, FIRST, LAST, twiddles, true, me);
}

INLINE void swapped_inverse(real2* v, __global const real2* twiddles, Member me) {
  stages(v, LAST, FIRST, twiddles + 4 * FIRST * (1 + MIDDLE), false, me);
}
