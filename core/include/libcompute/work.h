/* Work as the core hands it to a plugin: a workload id, a descriptor and views of the operands.
 *
 * The descriptor fixes the arithmetic, and a plugin that follows it gives the same bits as every
 * other. How the work is spread over work-items and launches is the plugin's own choice.
 * Descriptors start with their size and only grow, and a new member that is zero changes nothing.
 * A plugin must refuse one that fails compute_is_known. The output is never empty.
 */
#ifndef LIBCOMPUTE_WORK_H
#define LIBCOMPUTE_WORK_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this header is C99. */
#include "compute.h"

enum {
  COMPUTE_WORK_REPACK = 1,
  COMPUTE_WORK_FIELD = 2,
  COMPUTE_WORK_STENCIL = 3,
  COMPUTE_WORK_SCALE = 4,
  COMPUTE_WORK_CONVOLVE = 5,
  COMPUTE_WORK_FILL = 6,
  COMPUTE_WORK_FIELD_RUN = 7,
  COMPUTE_WORK_EVALUATE = 8,
  COMPUTE_WORK_CONVERT = 9,
  COMPUTE_WORK_SURVEY = 10,
  COMPUTE_WORK_FLOW = 11,
  COMPUTE_WORK_FIELD_STEP = 12
};

typedef struct compute_work {
  size_t size;
  int32_t workload;
  int32_t mode;
  const void* descriptor;
  /** The inputs, the output and, for some workloads, a tally. Each has its byte strides filled in
   *  and an offset that is a multiple of its element size. Except in a repack, each is dense, in
   *  the order that its descriptor states. */
  const compute_array* operands;
  int64_t operand_count;
  int64_t scratch_limit; /**< Device bytes that the plan may allocate. */
  const char* profile;   /**< As in compute_call; never null. */
} compute_work;

/** Whether a compute_work or a descriptor has all of the `known` bytes that its reader was compiled
 *  with, and only zeros after them. */
static inline int compute_is_known(const void* sized, size_t known) {
  const size_t size = *(const size_t*)sized;
  size_t at = known;
  while (at < size && ((const unsigned char*)sized)[at] == 0) ++at;
  return at == size;
}

/* COMPUTE_WORK_REPACK has no descriptor. It copies operand 0 to operand 1, of the same type and
 * shape and any strides. COMPUTE_WORK_CONVERT is the same, into a floating type. */

/** Operands: reals [batch][shape], and uint32 words. The units are the boxes of `grain` that cover
 *  each grid, in C order. The key of a real is as in survey.cl. The first word is a bound on keys.
 *  Four follow for each unit, which start as zeros: the greatest key of a positive and of a
 * negative value, the complement of one less than the least key above 0, and the count under the
 * bound. Without this work, the core checks values on the host. */
typedef struct compute_survey_work {
  size_t size;
  int64_t batch;
  int64_t shape[3];
  int64_t grain[3];
} compute_survey_work;

enum { COMPUTE_MEDIUM_LOSSLESS = 0, COMPUTE_MEDIUM_DAMPED = 1, COMPUTE_MEDIUM_STATIC = 2 };

/* COMPUTE_WORK_FIELD_RUN is a field over some whole segments of a longer sum. After the weights it
 * has one more operand, the complex totals so far, [M][B][2]: each sum, then its compensation. With
 * COMPUTE_CARRY_ON its output is the new totals. */
enum { COMPUTE_CARRY_NONE = 0, COMPUTE_CARRY_ON = 1, COMPUTE_CARRY_TO_END = 2 };

/** Operands: targets [M][3] and sources [N][3] of one real type, weights [N][B], out [M][B], and a
 *  uint64 tally that receives the number of pairs skipped. N may be 0.
 *
 *  The sums are of w exp(i pi turning R) 2^(growth R) / (2 R), with R in units of pi over the
 * larger part of k, or of 1 if k is 0. A number of two doubles is their sum. */
typedef struct compute_field_work {
  size_t size;
  int64_t targets;
  int64_t sources;
  int64_t vectors; /**< B. */
  /** A length of 1 is units * 2^exponent of those units, with units[0] in [0.5, 1). */
  double units[2];
  int32_t exponent;
  int32_t negative_k; /**< Conjugate the weights and the sums. */
  double turning[2];  /**< 1 if lossless, and 0 if static. */
  double growth[2];   /**< 0 unless damped. */
  /** The output is the sum times this complex number, times 2^factor_exponent. A power above 1
   *  goes on the weights first, so that the sums underflow no sooner than the output. */
  double factor[2];
  int32_t factor_exponent;
  int32_t medium;
  /** The summation tree: terms add up in order to runs, runs to blocks and blocks to segments,
   *  each size in sources. Segments add up in order, with compensation. */
  int32_t run;
  int32_t block;
  int32_t segment;
  /** The path difference serves a block whose radius is at most this many units. */
  int32_t far_radius;
  /** From this many radii on, series give the path difference. 0 is never. */
  int32_t distant_radii;
  int32_t reserved;
  int64_t carry;
  /** Dipoles [N][B][3], real or complex, follow the weights among the operands. */
  int32_t has_dipoles;
  /** The output is [M][B][3], and the sums are derivatives by the unit of R. */
  int32_t is_gradient;
} compute_field_work;

/** One step of a field with a tolerance: a kernel of kernels/field, which states what it computes
 *  for each item. Its parameters are the operands, as bytes, and then the integers and the reals.
 */
typedef struct compute_field_step {
  size_t size;
  const char* kernel;
  int64_t items;
  int64_t terms; /**< About how many each item has. */
  int64_t real_bytes;
  int64_t medium;
  int64_t has_dipoles;
  int64_t is_gradient;
  int64_t window; /**< The kernel's WINDOW and PARTS, or 0 if it has none. */
  int64_t parts;
  int64_t integer_count;
  const int64_t* integers;
  int64_t real_count;
  const double* reals;
} compute_field_step;

/** A grid [rows][columns]. A cell's bits are in the low bytes of a uint64. */
typedef struct compute_grid {
  int64_t rows;
  int64_t columns;
  int64_t has_nodata;
  uint64_t nodata_bits;
} compute_grid;

/** Operands: grid and out, [batch][planes][rows][columns]. The window is [depth][window]. */
typedef struct compute_stencil_work {
  size_t size;
  compute_grid grid;
  int32_t maximum;
  int32_t edge;
  uint64_t edge_bits;
  int64_t window[2];
  const uint8_t*
      footprint; /**< On the host: 1 for each cell of the window that counts. Null is all. */
  int64_t batch; /**< For this and the next two, 0 stands for 1. */
  int64_t planes;
  int64_t depth;
  int64_t shift[3]; /**< Of the window's centre, from the cell at half of each side. */
} compute_stencil_work;

/** Operands: grid, out, and a uint64 tally that receives the number of cells unreached. */
typedef struct compute_fill_work {
  size_t size;
  compute_grid grid;
  int32_t neighbours;
  int32_t holes;
  const uint8_t* outlets; /**< On the host: [rows][columns], or null for the default outlets. */
  double epsilon;         /**< If positive, the grid is of floats, and this is rounded to one. */
} compute_fill_work;

enum {
  COMPUTE_FLOW_OF_HEIGHTS = 0,
  COMPUTE_FLOW_OF_DIRECTIONS = 1,
  /** The heights need no filling, and flat cells get the code 254. The result is directions. */
  COMPUTE_FLOW_OF_SLOPES = 2
};

/** Operands: grid, any weights, out and, for heights, a uint64 tally of the cells unreached.
 * Weights are float32, float64 or int64. kernels/flow states the arithmetic. */
typedef struct compute_flow_work {
  size_t size;
  compute_grid grid;
  int32_t source; /**< A COMPUTE_FLOW_OF_ value. */
  int32_t result; /**< As in compute_flow_options. */
  int32_t holes;
  int32_t has_weights;
  uint8_t codes[8];       /**< From east, clockwise. */
  const uint8_t* outlets; /**< As for a fill. This and the other arrays are on the host. */
  /** [rows][3]: the distances to the east, south-east and south, from 2^-40 to 1. They are floats
   *  unless the cells have 64 bits. */
  const double* runs;
  const int64_t* points; /**< The pour points' cells, which all differ. */
  int64_t point_count;
  int64_t first_row; /**< Of the grid in a larger one, for messages. */
} compute_flow_work;

/** Operands: blocks [outer][batch][inner], by, over if `has_over`, and out, which may be blocks.
 *  `by` and `over` have [batch] values, or one for all if their rank is 0. */
typedef struct compute_scale_work {
  size_t size;
  int64_t outer;
  int64_t batch;
  int64_t inner;
  int64_t has_over;
} compute_scale_work;

/** One convolved axis: out[o] = sum over j of kernel[j] * grid[o + shift - j], where cells beyond
 *  the grid are zero, or wrap around if `periodic`, or follow the descriptor's `edges`. */
typedef struct compute_convolve_axis {
  int64_t extent;
  int64_t taps; /**< If the cells repeat, at most their period. */
  int64_t outputs;
  int64_t shift;
  int64_t periodic;
  /** Tile t takes `length` cells from t * step + start on, and convolves them cyclically with the
   *  kernel rotated left by `rotation`. That gives outputs from t * step on. If the cells repeat, a
   * tile's first one is taken modulo their period, and those after three periods are zero. */
  int64_t tiles;
  int64_t step;
  int64_t start;
  int64_t rotation;
  int64_t length; /**< Even, in tiles and on the last axis of real cells. */
  /** Of the forward transform, in order. Tiles have three, of which the middle one may be 1. */
  int64_t radices[20];
  const double* roots; /**< exp(-2 pi i n / length) for each n below `length`, as re, im. */
} compute_convolve_axis;

enum {
  COMPUTE_ROUTE_TILES = 0,
  /** The sum itself, in the order that convolve_direct.cl states. The axes then end at `periodic`,
   *  as they do in library mode. */
  COMPUTE_ROUTE_DIRECT = 1,
  /** One tile of any size, as in convolve_whole.cl. With real cells, the last axis's radices
   *  are of length / 2. */
  COMPUTE_ROUTE_WHOLE = 2
};

/** Operands: grid [batch][extents], out [batch][outputs] and, in library mode, a complex tally
 *  [batch] whose real parts receive the spectrum checksums. */
typedef struct compute_convolve_work {
  size_t size;
  int64_t batch;
  int64_t rank;
  compute_convolve_axis axes[3];
  /** On the host: [kernels][taps], of the grid's type, divided by `gain`. If it is null,
   *  plan_replace gives it before the first run. */
  const void* kernel;
  double gain; /**< In library mode, a power of two that multiplies the result. Otherwise 1. */
  int64_t route;
  /** If not 0, the grid is one line, which axes[1] describes, cut into rows: row y starts y * fold
   *  cells further along it. Rows from axes[0].extent on are zero; those before 0 are not. */
  int64_t fold;
  int64_t is_complex;
  /** Whether a real line is one tile, whose radices are of length / 2, as in halves.cl. */
  int64_t in_halves;
  /** The batch of outputs is [kernels / bank][bank][run], and that of grids lacks the middle axis.
   *  For either number, 0 stands for 1. */
  int64_t kernels;
  int64_t bank;
  int64_t edges[3]; /**< For each axis, a COMPUTE_EDGE_ value other than WRAP. */
  double edge_value[2];
  /** Whether the direct sum leaves out missing cells, as convolve_direct.cl states. */
  int64_t skips_missing;
  double nodata; /**< If so, the marker of missing cells, or NaN. */
} compute_convolve_work;

enum {
  COMPUTE_STEP_INPUT = 0,
  COMPUTE_STEP_NUMBER = 1,
  COMPUTE_STEP_CONVERT = 2,
  COMPUTE_STEP_ADD = 3,
  COMPUTE_STEP_SUBTRACT = 4,
  COMPUTE_STEP_MULTIPLY = 5,
  COMPUTE_STEP_DIVIDE = 6,
  COMPUTE_STEP_NEGATE = 7,
  COMPUTE_STEP_LESS = 8,
  COMPUTE_STEP_LESS_EQUAL = 9,
  COMPUTE_STEP_EQUAL = 10,
  COMPUTE_STEP_NOT_EQUAL = 11,
  COMPUTE_STEP_WHERE = 12,
  COMPUTE_STEP_MINIMUM = 13,
  COMPUTE_STEP_MAXIMUM = 14,
  COMPUTE_STEP_ABS = 15,
  COMPUTE_STEP_SQRT = 16,
  COMPUTE_STEP_REAL = 17,
  COMPUTE_STEP_IMAG = 18,
  COMPUTE_STEP_CONJ = 19,
  COMPUTE_STEP_EXP = 20,
  COMPUTE_STEP_LOG = 21,
  COMPUTE_STEP_SIN = 22,
  COMPUTE_STEP_COS = 23
};

/** One operation of an expression, as evaluate_functions.cl computes it. Its operands are earlier
 *  steps of one type, except that a factor or divisor of a complex number may be real, and that
 *  `where` has its condition third. A step of type uint8 is a truth value, unless it is an input.
 */
typedef struct compute_step {
  int32_t operation;
  compute_dtype dtype;
  int32_t operands[3];
  int32_t reserved;
  double number[2];
} compute_step;

enum {
  COMPUTE_REDUCE_NONE = 0,
  COMPUTE_REDUCE_SUM = 1,
  COMPUTE_REDUCE_MIN = 2,
  COMPUTE_REDUCE_MAX = 3
};

#define COMPUTE_SUM_WORDS 72

/** Operands: the inputs, and out, which is [shape] or the one value of a reduction. It may be an
 *  input that lies as it does. A sum is exact, and is rounded once. */
typedef struct compute_evaluate_work {
  size_t size;
  const compute_step* steps; /**< The inputs come first, and the result last. */
  int64_t step_count;
  int64_t inputs;
  int64_t rank;
  int64_t shape[COMPUTE_MAX_RANK];
  const int64_t* strides; /**< [inputs][rank], in elements. */
  int32_t reduction;
  /** A sum is left as int64 [parts][COMPUTE_SUM_WORDS]: digits that are half as wide as a real,
   *  from the least denormal up, then whether a NaN, +infinity and -infinity were met. */
  int32_t is_partial;
} compute_evaluate_work;
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
