// An expression at every cell. The host writes `cell`, which computes one RESULT, and these lists:
//
//   ARRAYS(X)    X(n, type, reach) for each input
//   NUMBERS(X)   X(n, type) for each number, which is an argument so that it can change
//
// An input's reach is SAME if its cells lie as the output's do, 1 if a single value serves all,
// and 2 if it has strides. A tile is STEPS packs of CELLS neighbouring cells for each work-item of
// a group, and a group takes `rounds` tiles in a row. The output may be an input of reach SAME.
//
// evaluate_reduce.cl, if it comes first, defines REDUCING and what becomes of the results.

#define SAME 0
#ifndef REDUCING
#define OUTPUT RESULT
#endif
#define TILE (GROUP * STEPS * CELLS)

typedef struct {
  ulong of[RANK];
} Axes;

INLINE ulong place_of(INDEX rest, Axes shape, Axes strides) {
  ulong place = 0;
  UNROLLED for (int axis = RANK - 1; axis > 0; --axis) {
    const INDEX extent = shape.of[axis], outer = rest / extent;
    place += (rest - outer * extent) * strides.of[axis];
    rest = outer;
  }
  return place + rest * strides.of[0];
}

// The host sets ALIGNED if every pack that is loaded or stored whole lies at a multiple of this.
#define PACK(name, type)                                              \
  typedef struct {                                                    \
    type of[CELLS];                                                   \
  } __attribute__((aligned(!ALIGNED                    ? sizeof(type) \
                           : sizeof(type) * CELLS > 16 ? 16           \
                                                       : sizeof(type) * CELLS))) name;
#define DEFINE_PACK(n, type, reach) PACK(Pack##n, type)
ARRAYS(DEFINE_PACK)
PACK(ResultPack, RESULT)

#define STRIDES_0(n)
#define STRIDES_1(n)
#define STRIDES_2(n) , Axes strides##n
#define PLACE_0(n, i) (i)
#define PLACE_1(n, i) 0
#define PLACE_2(n, i) place_of(i, shape, strides##n)
#define ARRAY_PARAMETERS(n, type, reach) \
  , __global const type *array##n, ulong offset##n PASTE(STRIDES_, reach)(n)
#define NUMBER_PARAMETER(n, type) , type number##n
#define NUMBER(n, type) , number##n
#define AT(n, reach, i) array##n[offset##n + PASTE(PLACE_, reach)(n, i)]

// Bytes go one by one, since rusticl 22 crashes in compiling a pack of them.
#define DECLARE(n, type, reach) Pack##n packs##n[STEPS];
#define LOAD(n, type, reach)                                                    \
  if (reach == SAME && sizeof(type) > 1) {                                      \
    packs##n[step] = *(__global const Pack##n*)(array##n + offset##n + i);      \
  } else {                                                                      \
    UNROLLED for (int lane = 0; lane < CELLS; ++lane) packs##n[step].of[lane] = \
        AT(n, reach, i + lane);                                                 \
  }
#define FROM_PACK(n, type, reach) , packs##n[step].of[lane]
#define FROM_MEMORY(n, type, reach) , AT(n, reach, i)

__kernel GROUP_OF(GROUP) void evaluate(ulong first, ulong end, __global OUTPUT* out,
                                       ulong out_offset, ulong count, uint rounds,
                                       Axes shape ARRAYS(ARRAY_PARAMETERS)
                                           NUMBERS(NUMBER_PARAMETER)) {
  const ulong group = first / GROUP + get_group_id(0);
  const ulong stop = min((group + 1) * rounds * TILE, count);
  ulong tile = group * rounds * TILE;
#ifdef REDUCING
  __local long shared[GROUP * SHARED_WORDS];
  Gathered own = begin_gathering(shared);
#endif
  UNROLLED_BY(1) for (; tile + TILE <= stop; tile += TILE) {
    ARRAYS(DECLARE)
    UNROLLED for (int step = 0; step < STEPS; ++step) {
      const ulong i = tile + (step * GROUP + get_local_id(0)) * CELLS;
      ARRAYS(LOAD)
    }
    UNROLLED for (int step = 0; step < STEPS; ++step) {
      ResultPack results;
      UNROLLED for (int lane = 0; lane < CELLS; ++lane) {
        results.of[lane] = cell(0 ARRAYS(FROM_PACK) NUMBERS(NUMBER));
#ifdef REDUCING
        own = gather(own, shared, results.of[lane]);
#endif
      }
#ifndef REDUCING
      __global RESULT* const to =
          out + out_offset + tile + (step * GROUP + get_local_id(0)) * CELLS;
      if (sizeof(RESULT) > 1) {
        *(__global ResultPack*)to = results;
      } else {
        UNROLLED for (int lane = 0; lane < CELLS; ++lane) to[lane] = results.of[lane];
      }
#endif
    }
  }
  UNROLLED_BY(1) for (ulong i = tile + get_local_id(0); i < stop; i += GROUP) {
    const RESULT result = cell(0 ARRAYS(FROM_MEMORY) NUMBERS(NUMBER));
#ifdef REDUCING
    own = gather(own, shared, result);
#else
    out[out_offset + i] = result;
#endif
  }
#ifdef REDUCING
  end_gathering(own, shared, out, group);
#endif
}
