/* libcompute: the C interface.
 *
 * - Every function that can fail returns a status; compute_last_error() then names the cause.
 * - A struct whose first member is `size` may grow. Zero it and set `size` to its sizeof, as
 *   COMPUTE_INIT does. Zero members are the defaults, and a null options pointer is all defaults.
 * - Indices and shapes are logical, as NumPy would show the array, whatever the memory order.
 * - Any function may be called from any thread. Handles may be released in any order.
 *
 * Each workload has three functions: compute_NAME_output describes the result, compute_NAME works
 * on host arrays and blocks, and compute_NAME_plan prepares repeated runs on device buffers.
 * request.h reaches the same workloads by name.
 */
#ifndef LIBCOMPUTE_COMPUTE_H
#define LIBCOMPUTE_COMPUTE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this header is C99. */
#include <stddef.h>
#include <stdint.h>

#define COMPUTE_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/** Initialiser for a sized struct in C: `compute_call call = COMPUTE_INIT(compute_call);` */
#define COMPUTE_INIT(type) \
  { .size = sizeof(type) }

/* ---- Status and versions ---- */

typedef int32_t compute_status;
enum {
  COMPUTE_OK = 0,
  COMPUTE_INVALID_ARGUMENT = 1, /**< A wrong shape, type, value or option. */
  COMPUTE_UNSUPPORTED = 2,      /**< A valid request that this version does not carry out. */
  COMPUTE_NO_DEVICE = 3,        /**< The device is missing, or lacks what the work needs. */
  COMPUTE_DEVICE_ERROR = 4,     /**< The driver reported a failure. */
  COMPUTE_OUT_OF_MEMORY = 5,
  COMPUTE_BUILD_FAILED = 6, /**< The message holds the compiler's log. */
  COMPUTE_CHECK_FAILED = 7, /**< Verification or the self-test found a wrong result. */
  COMPUTE_CANCELLED = 8,
  COMPUTE_INTERNAL_ERROR = 9
};

/** The message of this thread's last failed call, valid until its next one fails. */
COMPUTE_API const char* compute_last_error(void);

/** The library's version, as "major.minor.patch". */
COMPUTE_API const char* compute_version(void);

/** Results in reproducible mode keep their bits for as long as this number stays the same. */
COMPUTE_API int32_t compute_numerics_revision(void);

/* ---- Arrays ---- */

#define COMPUTE_MAX_RANK 8

typedef int32_t compute_dtype;
enum {
  COMPUTE_FLOAT32 = 1,
  COMPUTE_FLOAT64 = 2,
  COMPUTE_COMPLEX64 = 3,
  COMPUTE_COMPLEX128 = 4,
  COMPUTE_INT8 = 5,
  COMPUTE_UINT8 = 6,
  COMPUTE_INT16 = 7,
  COMPUTE_UINT16 = 8,
  COMPUTE_INT32 = 9,
  COMPUTE_UINT32 = 10,
  COMPUTE_INT64 = 11,
  COMPUTE_UINT64 = 12
};

/** Bytes per element, or 0 for an unknown type. */
COMPUTE_API int64_t compute_dtype_size(compute_dtype dtype);

/** The type's name in NumPy, or "unknown". */
COMPUTE_API const char* compute_dtype_name(compute_dtype dtype);

enum { COMPUTE_C_ORDER = 0, COMPUTE_FORTRAN_ORDER = 1, COMPUTE_STRIDED = 2 };

/** A view of an array. The library writes only through the view named `out`. */
typedef struct compute_array {
  void* data;        /**< Host memory. Plans ignore it, and take buffers when they run. */
  int64_t offset;    /**< Bytes from `data`, or from the buffer's start, to element 0. */
  const char* label; /**< Optional. Shown in messages about this array, such as a file name. */
  compute_dtype dtype;
  int32_t rank;
  int32_t order;
  int32_t reserved; /**< Zero. */
  int64_t shape[COMPUTE_MAX_RANK];
  int64_t strides[COMPUTE_MAX_RANK]; /**< In bytes, of any sign. Read only if COMPUTE_STRIDED. */
} compute_array;

/* ---- Devices ---- */

typedef struct compute_device compute_device;

enum {
  COMPUTE_KIND_GPU = 1,
  COMPUTE_KIND_CPU = 2,
  COMPUTE_KIND_ACCELERATOR = 3,
  COMPUTE_KIND_SIMULATOR = 4,
  COMPUTE_KIND_REFERENCE = 5
};

/** "gpu", "cpu", "accelerator", "simulator" or "reference". */
COMPUTE_API const char* compute_kind_name(int32_t kind);

typedef struct compute_device_info {
  size_t size;
  char name[64];   /**< What compute_device_open takes, such as "nvidia:0". */
  char model[256]; /**< The driver's name for the hardware. */
  char platform[128];
  char driver[128];
  int32_t kind;
  int32_t has_float64;
  int32_t compute_units;
  int32_t clock_mhz;
  int64_t memory_bytes;
  int64_t max_buffer_bytes;
  int64_t local_memory_bytes;
  int64_t max_group_size;
  int32_t shares_host_memory;
  int32_t is_duplicate;    /**< An earlier device is the same card, under another driver. */
  char uuid[40];           /**< These two are empty if the driver does not tell. */
  char pci_address[20];    /**< As "0000:3b:00.0". */
  int32_t lanes_per_unit;  /**< The float32 lanes of a compute unit, or 0 if unknown. */
  int32_t lacks_denormals; /**< The driver declares that it may flush float32 denormals to zero. */
  int32_t reserved;
} compute_device_info;

/** Counts the devices of all plugins, and `reference`, which is listed last. */
COMPUTE_API compute_status compute_device_count(int64_t* count);

/** Describes the device at `index` in that list, without opening it. */
COMPUTE_API compute_status compute_device_describe(int64_t index, compute_device_info* info);

/** Opens "nvidia:0", "cpu" (its first device), "reference", or "auto" (also for a null name):
 *  the best GPU, else the CPU device. Each handle has its own in-order queue. Names with commas, or
 *  "all" for every GPU and CPU device, give a handle whose devices share each blocking call. It
 *  makes no buffers, plans or kernels. */
COMPUTE_API compute_status compute_device_open(const char* name, compute_device** device);

/** Releases the handle. Buffers, plans and kernels made from it stay usable. */
COMPUTE_API void compute_device_release(compute_device* device);

/** Describes an open device or, with all their names, the first of several. */
COMPUTE_API compute_status compute_device_get_info(compute_device* device,
                                                   compute_device_info* info);

/** Waits for all work queued on this handle. */
COMPUTE_API compute_status compute_device_finish(compute_device* device);

/** Frees the plans and idle buffers that calls keep for later ones, on all devices. Gives about how
 *  many bytes they held. The library does so itself when it runs out of memory. */
COMPUTE_API int64_t compute_release_kept_memory(void);

/** Ways in which a device's arithmetic can fall outside the promise of the same bits. */
enum {
  COMPUTE_FLAW_UNFUSED_FMA = 1,
  COMPUTE_FLAW_CONTRACTION = 2,
  COMPUTE_FLAW_INEXACT_DIVISION = 4,
  COMPUTE_FLAW_FLUSHED_DENORMALS = 8
};

/** Runs the arithmetic probes, once per handle, and gives the sum of the flaws found. */
COMPUTE_API compute_status compute_device_probe(compute_device* device, int32_t* flaws);

/** Words for one COMPUTE_FLAW_ value, or "unknown". */
COMPUTE_API const char* compute_flaw_name(int32_t flaw);

/** The environment variables by which drivers change results, by index; null past the last. */
COMPUTE_API const char* compute_driver_variable(int64_t index);

typedef struct compute_plugin_info {
  size_t size;
  const char* path;     /**< The strings last as long as the process. */
  const char* name;     /**< Empty if the file was rejected. */
  const char* note;     /**< Why it was rejected or has no device; otherwise empty. */
  int64_t device_count; /**< -1 if the file was rejected. */
} compute_plugin_info;

/** Counts the plugin files that were found, including rejected ones. */
COMPUTE_API compute_status compute_plugin_count(int64_t* count);

/** Describes the plugin file at `index`. */
COMPUTE_API compute_status compute_plugin_describe(int64_t index, compute_plugin_info* info);

/* ---- Buffers ---- */

typedef struct compute_buffer compute_buffer;

/** Allocates uninitialised device memory, for use with this device handle only. */
COMPUTE_API compute_status compute_buffer_create(compute_device* device, int64_t bytes,
                                                 compute_buffer** buffer);

/** The offset of a part is a multiple of this many bytes. */
#define COMPUTE_PART_ALIGNMENT 4096

/** Makes a buffer that is `bytes` of `whole`, from `offset` on, and shares its memory. The rest of
 *  `whole` can then serve as guard bands around a kernel's argument. A part has no parts. */
COMPUTE_API compute_status compute_buffer_create_part(compute_buffer* whole, int64_t offset,
                                                      int64_t bytes, compute_buffer** part);

/** Releases the buffer once queued work has finished with it. */
COMPUTE_API void compute_buffer_release(compute_buffer* buffer);

/** Copies from the host, after queued work. Returns when `data` may be reused. */
COMPUTE_API compute_status compute_buffer_write(compute_buffer* buffer, int64_t offset,
                                                const void* data, int64_t bytes);

/** Copies to the host, after queued work, and waits. */
COMPUTE_API compute_status compute_buffer_read(compute_buffer* buffer, int64_t offset, void* data,
                                               int64_t bytes);

/** Queues a copy between ranges, on one device, that do not overlap. */
COMPUTE_API compute_status compute_buffer_copy(compute_buffer* from, int64_t from_offset,
                                               compute_buffer* to, int64_t to_offset,
                                               int64_t bytes);

/* ---- What all workloads share ---- */

enum { COMPUTE_MODE_REPRODUCIBLE = 0, COMPUTE_MODE_FAST = 1, COMPUTE_MODE_LIBRARY = 2 };
enum { COMPUTE_PRECISION_OF_INPUT = 0, COMPUTE_PRECISION_SINGLE = 1, COMPUTE_PRECISION_DOUBLE = 2 };

/** Called between launches with the share done, from 0 to 1. Return non-zero to cancel. */
typedef int32_t (*compute_progress)(void* user, double done);

enum { COMPUTE_PIECE_OF_OUT = 0, COMPUTE_PIECE_OF_DEPTH = 1 };

/** A box of a result. */
typedef struct compute_piece {
  size_t size;
  int64_t array;                    /**< A COMPUTE_PIECE_OF_ value. */
  compute_array whole;              /**< That array's type, shape and order, without data. */
  compute_array values;             /**< Dense, in that order. They last until the sink returns. */
  int64_t corner[COMPUTE_MAX_RANK]; /**< The index of the first value in the whole. */
} compute_piece;

/** Takes the pieces of a result, in any order, on the calling thread. Return non-zero to cancel. */
typedef int32_t (*compute_sink)(void* user, const compute_piece* piece);

/** Where and how to run. A null pointer means the `auto` device and all defaults. */
typedef struct compute_call {
  size_t size;
  compute_device* const*
      devices; /**< A plan needs one. A call takes several, or none for `auto`. */
  int64_t device_count;
  int32_t mode;
  int32_t precision;
  int32_t verify;       /**< Check the result by another route, and fail if it is wrong. */
  int32_t check_values; /**< Plans: refuse and mend what calls on host arrays do. */
  int64_t
      memory_limit; /**< Bytes on each device, or 0. A call splits its work to fit; a plan fails. */
  const char* profile; /**< A backend's schedule and changes to it: "amd,stencil.rows=2". */
  compute_progress progress;
  void* user; /**< For `progress` and `sink`. */
  /* The rest is for blocking calls only. */
  compute_sink sink; /**< Receives the result in place of `out`, which then needs no data. */
  /** With `parts` above 1, computes only share `part` of the result, from 0, and reads only what
   * that needs. The shares cover the result once, with the bits of the whole. A fill has no shares.
   */
  int64_t part;
  int64_t parts;
} compute_call;

enum { COMPUTE_MERGE_COUNT = 0, COMPUTE_MERGE_SUM = 1, COMPUTE_MERGE_GREATEST = 2 };

/** A number that a workload reports beside its result. */
typedef struct compute_figure {
  char name[32];
  double value;
  double rest;   /**< What rounding has dropped from a sum of pieces. */
  int32_t merge; /**< How the figures of pieces give that of the whole. Counts add up. */
  int32_t reserved;
} compute_figure;

#define COMPUTE_MAX_FIGURES 8

typedef struct compute_report {
  size_t size;
  char device[64];        /**< The device that did the work, or several, with commas. */
  char verified_on[64];   /**< The device that repeated it; empty without `verify`. */
  char verification[256]; /**< What was compared, and how, in words. */
  int64_t verified_count; /**< Output elements compared. */
  int32_t flaws;          /**< As compute_device_probe. Non-zero: outside the promise. */
  int32_t numerics_revision;
  int64_t pairs_skipped;    /**< field: pairs at distance zero. */
  double spectrum_checksum; /**< convolve in library mode: sum of |re| + |im| after the product. */
  int64_t cells_unreached;  /**< fill: valid cells with no path to an outlet. */
  int64_t cells_raised;     /**< fill on host arrays, as are the next two. */
  double greatest_depth;
  double volume;                 /**< The sum of the depths. */
  int64_t scratch_bytes;         /**< Device memory that the work took beside its arrays. */
  int64_t pieces;                /**< Into which a blocking call split its work; 0 if it did not. */
  char shares[192];              /**< Of several devices in the work, in words. */
  int64_t verified_within_bound; /**< 1 if any elements were held to a bound, not to their bits. */
  /** The workload's figures, including those above. The first with an empty name ends them. */
  compute_figure figures[COMPUTE_MAX_FIGURES];
} compute_report;

/** Adds the report of one part of a call to `whole`, which starts as COMPUTE_INIT leaves it. The
 *  result has `elements` in all. */
COMPUTE_API compute_status compute_report_merge(compute_report* whole, const compute_report* part,
                                                int64_t elements);

/* ---- Plans ---- */

typedef struct compute_plan compute_plan;

/** Queues one run. `buffers` holds the inputs in the order of the workload's arguments, less
 *  absent ones and convolve's kernel, and then the output. A run does not allocate, compile or
 *  wait, unless its workload says so, or it was made with `verify`, `check_values` or `progress`.
 */
COMPUTE_API compute_status compute_plan_run(compute_plan* plan, compute_buffer* const* buffers,
                                            int64_t count);

/** Waits for the plan's last run and reports on it. */
COMPUTE_API compute_status compute_plan_report(compute_plan* plan, compute_report* report);

/** Releases the plan once its queued runs have finished. */
COMPUTE_API void compute_plan_release(compute_plan* plan);

/* ---- field: out(t) = sum over j of w_j exp(ikR) / (ikR), R = |t - s_j| ---- */

enum { COMPUTE_FORM_SPHERICAL = 0, COMPUTE_FORM_GREEN = 1 };
enum { COMPUTE_FIELD_VALUES = 0, COMPUTE_FIELD_GRADIENT = 1 };
enum { COMPUTE_FIELD_AUTO = 0, COMPUTE_FIELD_FAST = 1 };

typedef struct compute_field_options {
  size_t size;
  double k;       /**< The wavenumber's real part. Only the green form allows k = 0. */
  double k_imag;  /**< Positive for a wave that decays. */
  int32_t form;   /**< COMPUTE_FORM_GREEN sums w exp(ikR) / (4 pi R) instead. */
  int32_t result; /**< With COMPUTE_FIELD_GRADIENT, `out` is the gradient, with a last axis of 3. */
  /** If not 0, the relative L2 error that a fast method may have. A plan's runs then wait for the
   *  device, and keep what follows from the positions for as long as those stay the same. */
  double tolerance;
  int32_t method; /**< COMPUTE_FIELD_FAST takes that method even where it is slower. */
  int32_t reserved;
  /** Optional, of the weights' shape and 3. Each adds -d . grad of the wave at the target. */
  const compute_array* dipoles;
  const compute_array* gradient; /**< Optional, for compute_field only: a further output. */
} compute_field_options;

/** Fills in `out`, except its data, for targets (..., 3), sources (N, 3) and weights (N), or
 *  (N, B) for B fields in one pass, which gives (..., B). */
COMPUTE_API compute_status compute_field_output(const compute_call* call,
                                                const compute_field_options* options,
                                                const compute_array* targets,
                                                const compute_array* sources,
                                                const compute_array* weights, compute_array* out);

/** Computes the field. `report` may be null. */
COMPUTE_API compute_status compute_field(const compute_call* call,
                                         const compute_field_options* options,
                                         const compute_array* targets, const compute_array* sources,
                                         const compute_array* weights, const compute_array* out,
                                         compute_report* report);

/** Plans the field for buffers {targets, sources, weights, out}, with any dipoles before `out`. */
COMPUTE_API compute_status compute_field_plan(const compute_call* call,
                                              const compute_field_options* options,
                                              const compute_array* targets,
                                              const compute_array* sources,
                                              const compute_array* weights,
                                              const compute_array* out, compute_plan** plan);

/* ---- stencil: the minimum of each cell's neighbours ---- */

/** What follows a row that ends in a b c. */
enum {
  COMPUTE_EDGE_IGNORE = 0,  /**< Nothing. */
  COMPUTE_EDGE_NEAREST = 1, /**< c c c */
  COMPUTE_EDGE_REFLECT = 2, /**< c b a */
  COMPUTE_EDGE_WRAP = 3,    /**< The start of the row. */
  COMPUTE_EDGE_CONSTANT = 4,
  COMPUTE_EDGE_MIRROR = 5 /**< b a */
};

/** At most one of `neighbours`, `window`, `side`, `footprint` and `disk` may be set. A window lies
 *  along the grid's last axes, and any others are a batch. */
typedef struct compute_stencil_options {
  size_t size;
  int32_t maximum;    /**< Take the maximum instead. */
  int32_t has_nodata; /**< Cells equal to `nodata` are missing, as NaN cells always are. */
  double nodata;
  int32_t neighbours; /**< 8 or 4 in a plane, or 26 or 6 in a volume. 0 is all around the cell. */
  int32_t edge;
  double edge_value;              /**< For COMPUTE_EDGE_CONSTANT. */
  int64_t window[2];              /**< Height and width of a full rectangle. */
  const compute_array* footprint; /**< On the host: 1-D to 3-D, non-zero where a cell counts. */
  int64_t depth;                  /**< If not 0, `window` is a box with this many planes. */
  int64_t side;        /**< Of a full window along each of the grid's axes, or its last three. */
  int64_t origin_rank; /**< Indices in `origin`: the window's rank, or 0 for half of each side. */
  int64_t origin[3];   /**< The window's centre cell. */
  double disk;         /**< The radius of a disk, or in a volume of a ball, if `has_disk`. */
  int32_t has_disk;
  int32_t reserved;
} compute_stencil_options;

/** Fills in `out`, except its data, for a grid of any rank. */
COMPUTE_API compute_status compute_stencil_output(const compute_call* call,
                                                  const compute_stencil_options* options,
                                                  const compute_array* grid, compute_array* out);

/** Computes the stencil. `report` may be null. */
COMPUTE_API compute_status compute_stencil(const compute_call* call,
                                           const compute_stencil_options* options,
                                           const compute_array* grid, const compute_array* out,
                                           compute_report* report);

/** Plans the stencil for buffers {grid, out}. */
COMPUTE_API compute_status compute_stencil_plan(const compute_call* call,
                                                const compute_stencil_options* options,
                                                const compute_array* grid, const compute_array* out,
                                                compute_plan** plan);

/* ---- fill: raise each depression of an elevation grid to the level at which it spills ---- */

enum { COMPUTE_HOLES_OUTLET = 0, COMPUTE_HOLES_WALL = 1 };

typedef struct compute_fill_options {
  size_t size;
  int32_t neighbours; /**< 8 (also for 0) or 4. */
  int32_t holes; /**< With COMPUTE_HOLES_WALL, only missing cells joined to the border drain. */
  int32_t has_nodata;
  int32_t reserved;
  double nodata;
  double epsilon; /**< If positive, the least rise from a cell to the next one upstream. */
  const compute_array* outlets; /**< On the host. Non-zero cells replace the default outlets. */
  const compute_array*
      depth; /**< compute_fill only: receives out - grid, as float64, NaN where missing. */
} compute_fill_options;

/** Fills in `out`, except its data, for a 2-D grid. */
COMPUTE_API compute_status compute_fill_output(const compute_call* call,
                                               const compute_fill_options* options,
                                               const compute_array* grid, compute_array* out);

/** Fills the depressions. `report` may be null. */
COMPUTE_API compute_status compute_fill(const compute_call* call,
                                        const compute_fill_options* options,
                                        const compute_array* grid, const compute_array* out,
                                        compute_report* report);

/** Plans the fill for buffers {grid, out}. Its runs wait for the device. */
COMPUTE_API compute_status compute_fill_plan(const compute_call* call,
                                             const compute_fill_options* options,
                                             const compute_array* grid, const compute_array* out,
                                             compute_plan** plan);

/* ---- flow: where the water of each cell of an elevation grid goes ---- */

enum { COMPUTE_FLOW_DIRECTIONS = 0, COMPUTE_FLOW_ACCUMULATION = 1, COMPUTE_FLOW_BASINS = 2 };
enum { COMPUTE_CODES_ESRI = 0, COMPUTE_CODES_TAUDEM = 1, COMPUTE_CODES_WHITEBOX = 2 };

typedef struct compute_flow_options {
  size_t size;
  int32_t result; /**< What `out` receives: a COMPUTE_FLOW_ value. */
  int32_t codes;
  int32_t from_directions; /**< The grid holds directions in those codes, and not heights. */
  int32_t holes;           /**< This, nodata and outlets are as for a fill. */
  int32_t has_nodata;
  int32_t reserved;
  double nodata;
  const compute_array* outlets;
  /** On the host: a cell's width and height, of shape (2,) or (rows, 2). Null is square cells. */
  const compute_array* cell_size;
  /** On the host: rows and columns, of shape (N, 2). Their basins are then numbered 1 to N. */
  const compute_array* pour_points;
  /** compute_flow only, when `out` receives directions: further results from them. */
  const compute_array* accumulation;
  const compute_array* basins;
} compute_flow_options;

/** Fills in `out`, except its data, for a 2-D grid whose first row is the northernmost. The
 *  accumulation sums `weights`, or counts cells if that is null. */
COMPUTE_API compute_status compute_flow_output(const compute_call* call,
                                               const compute_flow_options* options,
                                               const compute_array* grid,
                                               const compute_array* weights, compute_array* out);

/** Fills the grid, and routes its water. `report` may be null. */
COMPUTE_API compute_status compute_flow(const compute_call* call,
                                        const compute_flow_options* options,
                                        const compute_array* grid, const compute_array* weights,
                                        const compute_array* out, compute_report* report);

/** Plans that for buffers {grid, out} or {grid, weights, out}. Its runs wait for the device. */
COMPUTE_API compute_status compute_flow_plan(const compute_call* call,
                                             const compute_flow_options* options,
                                             const compute_array* grid,
                                             const compute_array* weights, const compute_array* out,
                                             compute_plan** plan);

/* ---- scale: out[..., i] = (by[i] / over[i]) * blocks[..., i] ---- */

enum { COMPUTE_BATCH_LAST = 0, COMPUTE_BATCH_FIRST = 1 };

typedef struct compute_scale_options {
  size_t size;
  int32_t batch_axis;
  int32_t one_block; /**< `blocks` is one block for all factors, and `out` gains the batch axis. */
} compute_scale_options;

/** Fills in `out`, except its data. `by` and `over` hold one value per block or, with rank 0, one
 *  for all. `over` may be null. */
COMPUTE_API compute_status compute_scale_output(const compute_call* call,
                                                const compute_scale_options* options,
                                                const compute_array* blocks,
                                                const compute_array* by, const compute_array* over,
                                                compute_array* out);

/** Scales the blocks. `out` may be `blocks`, and `report` may be null. */
COMPUTE_API compute_status compute_scale(const compute_call* call,
                                         const compute_scale_options* options,
                                         const compute_array* blocks, const compute_array* by,
                                         const compute_array* over, const compute_array* out,
                                         compute_report* report);

/** Plans the scaling for buffers {blocks, by, over, out}, or {blocks, by, out}. */
COMPUTE_API compute_status compute_scale_plan(const compute_call* call,
                                              const compute_scale_options* options,
                                              const compute_array* blocks, const compute_array* by,
                                              const compute_array* over, const compute_array* out,
                                              compute_plan** plan);

/* ---- convolve: as scipy.signal.fftconvolve, or circular ---- */

enum {
  COMPUTE_SHAPE_SAME = 0,
  COMPUTE_SHAPE_FULL = 1,
  COMPUTE_SHAPE_VALID = 2,
  COMPUTE_SHAPE_CIRCULAR = 3
};
enum { COMPUTE_METHOD_AUTO = 0, COMPUTE_METHOD_FFT = 1, COMPUTE_METHOD_DIRECT = 2 };

enum { COMPUTE_MISSING_REFUSE = 0, COMPUTE_MISSING_SKIP = 1 };

typedef struct compute_convolve_options {
  size_t size;
  int32_t shape;
  int32_t method;       /**< COMPUTE_METHOD_AUTO keeps the small values that a transform loses. */
  int64_t origin_rank;  /**< Indices in `origin`: one for each convolved axis, or 0. */
  int64_t origin[3];    /**< The kernel's centre cell, for `same` and `circular`. */
  int64_t axis_count;   /**< Entries in `axes`, or 0 for as many last axes as the kernel has. */
  int64_t axes[3];      /**< Those to convolve. Along the others, grid and kernel broadcast. */
  int32_t correlate;    /**< Reverse and conjugate the kernel. */
  int32_t edge;         /**< For `same`: a COMPUTE_EDGE_ value. */
  double edge_value[2]; /**< For COMPUTE_EDGE_CONSTANT: the real and the imaginary part. */
  /** COMPUTE_MISSING_SKIP leaves out NaN and `nodata` cells, and scales up the other weights. */
  int32_t missing;
  int32_t has_nodata;
  double nodata;
} compute_convolve_options;

/** Fills in `out`, except its data, for real or complex arrays. One to three axes are convolved,
 *  and the others are a batch. */
COMPUTE_API compute_status compute_convolve_output(const compute_call* call,
                                                   const compute_convolve_options* options,
                                                   const compute_array* grid,
                                                   const compute_array* kernel, compute_array* out);

/** Convolves. `report` may be null. */
COMPUTE_API compute_status compute_convolve(const compute_call* call,
                                            const compute_convolve_options* options,
                                            const compute_array* grid, const compute_array* kernel,
                                            const compute_array* out, compute_report* report);

/** Plans the convolution for buffers {grid, out}. `kernel` is a host array, read during this
 *  call; the plan keeps its spectrum. compute_plan_replace, in request.h, gives it another. */
COMPUTE_API compute_status compute_convolve_plan(const compute_call* call,
                                                 const compute_convolve_options* options,
                                                 const compute_array* grid,
                                                 const compute_array* kernel,
                                                 const compute_array* out, compute_plan** plan);

/* ---- Kernels from source ---- */

typedef struct compute_kernel compute_kernel;

/** One argument of a launch: a buffer, else `bytes` of `value`, else `bytes` of local memory.
 *  With none of them it is a null pointer, if the kernel's parameters are described. */
typedef struct compute_argument {
  compute_buffer* buffer;
  const void* value;
  int64_t bytes;
} compute_argument;

/** At the start of the options, this has the program compiled, saved as a binary and reloaded. */
#define COMPUTE_RELOAD_BINARY "-libcompute-reload-binary"

/** At the start of the options, this has the program compiled as a plain OpenCL host would: from
 *  source, and without correctly rounded division. It also keeps the parameters' descriptions. */
#define COMPUTE_PLAIN_BUILD "-libcompute-plain-build"

/** Builds the kernel `name` of an OpenCL C program. `options`, for the compiler, may be null. */
COMPUTE_API compute_status compute_kernel_build(compute_device* device, const char* source,
                                                const char* name, const char* options,
                                                compute_kernel** kernel);

typedef struct compute_kernel_info {
  size_t size;
  int64_t parameter_count;
  int64_t max_group_size;     /**< The work-items in a group of this kernel, at most. */
  int64_t max_group_shape[3]; /**< The device's limit on each axis. */
  int64_t required_group[3];  /**< From reqd_work_group_size; else zeros. */
  int64_t local_memory_bytes; /**< What the kernel declares, without its arguments. */
  int64_t max_constant_bytes; /**< The device's limit on a __constant argument. */
  const char* build_log;      /**< The compiler's warnings. It lasts as long as the kernel. */
} compute_kernel_info;

/** Describes a kernel, and the launches that its device allows. */
COMPUTE_API compute_status compute_kernel_get_info(compute_kernel* kernel,
                                                   compute_kernel_info* info);

enum {
  COMPUTE_PARAMETER_VALUE = 0,
  COMPUTE_PARAMETER_GLOBAL = 1, /**< This and the next two are pointers, by address space. */
  COMPUTE_PARAMETER_CONSTANT = 2,
  COMPUTE_PARAMETER_LOCAL = 3,
  COMPUTE_PARAMETER_OPAQUE = 4 /**< An image, a sampler or a pipe. Pass its handle as a value. */
};

typedef struct compute_parameter_info {
  size_t size;
  char name[128];
  char type[128]; /**< As the source names it, without qualifiers or a pointer's star: "float4". */
  int32_t kind;
  int32_t is_const; /**< Whether a pointer is to const. */
} compute_parameter_info;

/** Describes the parameter at `index`. Gives COMPUTE_UNSUPPORTED if the driver kept no description,
 *  which it need not do without COMPUTE_PLAIN_BUILD. */
COMPUTE_API compute_status compute_kernel_describe_parameter(compute_kernel* kernel, int64_t index,
                                                             compute_parameter_info* info);

/** Queues a launch in 1 to 3 dimensions. A null `local` leaves the group size to the driver.
 *  Refuses a wrong count of arguments and, if the parameters are described, a wrong kind. */
COMPUTE_API compute_status compute_kernel_launch(compute_kernel* kernel, int32_t dimensions,
                                                 const int64_t* global, const int64_t* local,
                                                 const compute_argument* arguments, int64_t count);

/** Releases the kernel once its queued launches have finished. */
COMPUTE_API void compute_kernel_release(compute_kernel* kernel);

/* ---- Self-test ---- */

enum {
  COMPUTE_CHECK_PASS = 0,
  COMPUTE_CHECK_FAIL = 1,
  COMPUTE_CHECK_WARN = 2, /**< A fault that libcompute's own kernels do not depend on. */
  COMPUTE_CHECK_SKIP = 3
};

enum { COMPUTE_LEVEL_DEFAULT = 0, COMPUTE_LEVEL_FULL = 1 };

/** One check and its result. The strings are never null, and last until the callback returns. */
typedef struct compute_check {
  size_t size;
  const char* name;
  const char* layer;     /**< The part of the stack that the check exercises. */
  const char* detail;    /**< What was compared, or what went wrong, with the worst element. */
  const char* diagnosis; /**< The kind of a fault, such as "unwritten-tail". */
  const char* digest;    /**< Of a reproducible output that agreed with the reference. */
  int32_t outcome;
  int32_t advisory;     /**< Whether a fault here is only a warning. */
  int32_t intermittent; /**< Whether the fault came and went when the check was rerun. */
  int32_t reserved;
  int64_t index; /**< This is check `index` of `count`, from 0. */
  int64_t count;
  double seconds;
} compute_check;

/** Return non-zero to cancel. */
typedef int32_t (*compute_check_callback)(void* user, const compute_check* check);

typedef struct compute_selftest_options {
  size_t size;
  const char* only;    /**< Comma-separated checks, groups such as "field", or layers. */
  const char* profile; /**< As in compute_call. */
  compute_check_callback on_check; /**< After each check. */
  compute_check_callback on_start; /**< Before each check, without a result. */
  void* user;
  int32_t level;
  int32_t reserved;
  int64_t first; /**< Skips the checks before this index, to go on after a crash. */
} compute_selftest_options;

/** Runs the checks in this process, so a driver's crash or hang is the caller's. Gives
 *  COMPUTE_CHECK_FAILED if one failed or none could run. */
COMPUTE_API compute_status compute_selftest(compute_device* device,
                                            const compute_selftest_options* options);

/* ---- Seeded cases, and comparison of outputs ---- */

/** A workload with inputs that are the same on every host. */
typedef struct compute_case_info {
  size_t size;
  char name[64];
  char input_digest[24];
  int32_t has_library_mode;
  int32_t reserved;
  compute_array out; /**< The output's type, shape and order. */
} compute_case_info;

/** Counts the seeded cases. */
COMPUTE_API compute_status compute_case_count(int64_t* count);

/** Describes the case at `index`. */
COMPUTE_API compute_status compute_case_describe(int64_t index, compute_case_info* info);

/** Runs a case, and gives the output as the device left it: a wrong one is no error, and elements
 *  that were never written have all their bits set. Only the call's device, mode and profile count.
 */
COMPUTE_API compute_status compute_case_run(const compute_call* call, const char* name,
                                            const compute_array* out);

enum {
  COMPUTE_ACCEPT_SAME_BITS = 0,
  COMPUTE_ACCEPT_TOLERANCE = 1, /**< |a - b| <= atol + rtol |b|, or at most `ulps` apart. */
  COMPUTE_ACCEPT_BOUND = 2      /**< What the error bound of `case_name` allows between two. */
};

typedef struct compute_compare_options {
  size_t size;
  int32_t accept;
  int32_t reserved;
  double rtol;
  double atol;
  int64_t ulps;
  const char* case_name;            /**< Optional. The seeded case that both are outputs of. */
  const compute_array* differences; /**< Optional. Receives |a - b|, as float64. */
} compute_compare_options;

enum { COMPUTE_IDENTICAL = 0, COMPUTE_WITHIN_BOUND = 1, COMPUTE_DIFFERENT = 2 };

#define COMPUTE_ULP_BINS 8

typedef struct compute_comparison {
  size_t size;
  int32_t verdict;
  int32_t reserved;
  int64_t count;
  int64_t differing; /**< Elements with other bits. */
  int64_t outside;   /**< Elements beyond what is accepted. */
  /** Differing elements that are 0 (zeros' signs, NaNs' payloads), 1, 2, up to 4, 16, 256 and
   *  65536, and more units in the last place apart. A NaN against a number is in the last bin. */
  int64_t ulp_histogram[COMPUTE_ULP_BINS];
  int64_t nan_only_in_a;
  int64_t nan_only_in_b;
  int64_t nan_in_both;
  double difference_norm;     /**< L2. */
  double relative_difference; /**< That over the norm of b. */
  double error_of_a;          /**< Relative L2, against the case's reference; else NaN. */
  double error_of_b;
  /* The rest is empty if no element differs. */
  char worst_index[192];
  char worst_a[128];
  char worst_b[128];
  char pattern[32]; /**< one-element, everywhere, tail, block, edges, stride or scattered. */
  char pattern_text[320];
} compute_comparison;

/** Compares two host arrays of one shape, in any memory orders. A difference is no error. Arrays
 *  of two types are never identical, and ULPs are those of the narrower floating type. */
COMPUTE_API compute_status compute_compare(const compute_compare_options* options,
                                           const compute_array* a, const compute_array* b,
                                           compute_comparison* comparison);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
