/* Workloads by name: what each one takes and gives, and requests made of names and values.
 *
 * This serves programs that learn of a workload at run time, such as command lines, bindings and
 * tests. A request gives the same bits as the typed function of compute.h.
 */
#ifndef LIBCOMPUTE_REQUEST_H
#define LIBCOMPUTE_REQUEST_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this header is C99. */
#include "compute.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Descriptions. They belong to the library, and last as long as the process. ---- */

typedef struct compute_workload {
  const char* name;
  const char* summary;
  const char* example;      /**< Its arguments on a command line. */
  const char* typical_case; /**< A small seeded case in float32, for tests that repeat one. */
  int64_t has_parts;        /**< Whether compute_call's `parts` may be above 1. */
} compute_workload;

enum {
  COMPUTE_ROLE_INPUT = 0,  /**< An array that a plan takes as a buffer when it runs. */
  COMPUTE_ROLE_OPTION = 1, /**< Fixed in a plan. If it is an array, it is on the host. */
  COMPUTE_ROLE_OUTPUT = 2, /**< The first is `out`. The others are for blocking calls. */
  COMPUTE_ROLE_FIGURE = 3  /**< A compute_figure of the report. */
};

enum {
  COMPUTE_TYPE_ARRAY = 0,
  COMPUTE_TYPE_GRID = 1,    /**< An array whose cells may be missing: NaN, or `nodata`. */
  COMPUTE_TYPE_POINTS = 2,  /**< An array of shape (..., 3). */
  COMPUTE_TYPE_VECTOR = 3,  /**< An array with a value, or a row of them, for each point. */
  COMPUTE_TYPE_FACTORS = 4, /**< An array of one dimension, or one number. */
  COMPUTE_TYPE_MASK = 5,    /**< An array that is non-zero where it means yes. */
  COMPUTE_TYPE_WORD = 6,    /**< One of `words`, of which the first is the default. */
  COMPUTE_TYPE_INTEGER = 7, /**< A whole number. Any `words` list those allowed. */
  COMPUTE_TYPE_FLAG = 8,
  COMPUTE_TYPE_REAL = 9,
  COMPUTE_TYPE_CELL = 10, /**< A value of a grid's cell, which must not be rounded on its way. */
  COMPUTE_TYPE_COMPLEX = 11,
  COMPUTE_TYPE_INDICES = 12, /**< An index on each axis, from 0. */
  COMPUTE_TYPE_SIDES = 13,   /**< The sides of a window, or one number for all. */
  COMPUTE_TYPE_TEXT = 14,    /**< Any word. */
  /** Stands for inputs under any names that the workload does not have itself. A word gives a
   *  number, as "1+2j", that takes the type of what it meets. A plan's buffers are in the order of
   *  the arrays' names, as strcmp sorts them. */
  COMPUTE_TYPE_NAMED = 15
};

/** Something that a workload takes or gives. */
typedef struct compute_item {
  const char* name;
  const char* help;
  const char* words; /**< With spaces between them; otherwise empty. */
  int32_t role;
  int32_t type;
  int32_t required; /**< A required figure that a report leaves out is 0. */
  int32_t reserved;
} compute_item;

/** The workload at `index`, or null past the last. */
COMPUTE_API const compute_workload* compute_workload_at(int64_t index);

/** The item at `index`, or null past the last or for an unknown workload. Inputs come in the order
 *  of a plan's buffers, and outputs in that of compute_piece's `array`. */
COMPUTE_API const compute_item* compute_workload_item(const char* workload, int64_t index);

/* ---- Requests ---- */

/** A word, or else an array. A number is a host array of rank 0, and a list one of rank 1. */
typedef struct compute_value {
  const char* name;
  const char* word;
  compute_array array;
  /** If set, the array lies in this buffer, and not at `array.data`. If an input does, `out` must
   *  too. Such a call has the checks and bits of one on host arrays. Without a report, it may
   *  return while its work is still queued. An option's array is read back to the host. */
  compute_buffer* buffer;
} compute_value;

typedef struct compute_request {
  size_t size;
  const char* workload;
  const compute_value* values; /**< Inputs, options and outputs, in any order. */
  int64_t count;
} compute_request;

/** Fills in `out`, except its data, for the output called `name`. */
COMPUTE_API compute_status compute_request_output(const compute_call* call,
                                                  const compute_request* request, const char* name,
                                                  compute_array* out);

/** Computes the outputs that the request names, which include `out`. `report` may be null. */
COMPUTE_API compute_status compute_request_run(const compute_call* call,
                                               const compute_request* request,
                                               compute_report* report);

/** Plans the request, for buffers that hold the inputs and then `out`. */
COMPUTE_API compute_status compute_request_plan(const compute_call* call,
                                                const compute_request* request,
                                                compute_plan** plan);

/** Gives a plan of `convolve` another "kernel", of the same type and shape, for its later runs. One
 *  in a buffer is transformed on the device, and the call does not wait. Its values are then
 *  checked only if the plan checks values. */
COMPUTE_API compute_status compute_plan_replace(compute_plan* plan, const compute_value* value);

/* ---- evaluate: an expression of arrays and numbers, which `values` give by name ---- */

/** Fills in `out`, except its data. */
COMPUTE_API compute_status compute_evaluate_output(const compute_call* call, const char* expression,
                                                   const compute_value* values, int64_t count,
                                                   compute_array* out);

/** Computes the expression on host arrays. `report` may be null. */
COMPUTE_API compute_status compute_evaluate(const compute_call* call, const char* expression,
                                            const compute_value* values, int64_t count,
                                            const compute_array* out, compute_report* report);

/** Plans it for buffers that hold the arrays, in the order of their names, and then `out`. */
COMPUTE_API compute_status compute_evaluate_plan(const compute_call* call, const char* expression,
                                                 const compute_value* values, int64_t count,
                                                 const compute_array* out, compute_plan** plan);

/* ---- Seeded cases ---- */

/** Gives the inputs and options of a seeded case, and the precision that its call asks for. The
 *  values last as long as the process, and must not be changed. */
COMPUTE_API compute_status compute_case_request(const char* name, compute_request* request,
                                                int32_t* precision);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
