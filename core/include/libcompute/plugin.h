/* The binary interface between the core and a backend.
 *
 * A plugin is a shared library named compute-backend-NAME.so, in the folder `libcompute` beside
 * the library or in one listed in LIBCOMPUTE_PLUGIN_PATH. It exports compute_plugin_entry, and is
 * never unloaded. The core validates everything before it calls a slot. Slots may be called from
 * several threads, but never for one plan or kernel at once. No exception may leave a slot.
 */
#ifndef LIBCOMPUTE_PLUGIN_H
#define LIBCOMPUTE_PLUGIN_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this header is C99. */
#include "compute.h"
#include "work.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Rises only when a slot changes its meaning. New slots go at the end, and `size` shows them. */
#define COMPUTE_PLUGIN_VERSION 1

/** In bytes: that of the widest OpenCL vector. */
#define COMPUTE_WRAP_ALIGNMENT 128

/* The plugin defines these. The core releases the others before their queue. */
typedef struct compute_plugin_queue compute_plugin_queue;
typedef struct compute_plugin_memory compute_plugin_memory;
typedef struct compute_plugin_plan compute_plugin_plan;
typedef struct compute_plugin_kernel compute_plugin_kernel;

/** As compute_argument. */
typedef struct compute_plugin_argument {
  compute_plugin_memory* memory;
  const void* value;
  int64_t bytes;
} compute_plugin_argument;

enum { COMPUTE_NATIVE_NONE = 0, COMPUTE_NATIVE_OPENCL = 1, COMPUTE_NATIVE_CUDA = 2 };

/** What a plugin finds out about an application's memory. */
typedef struct compute_native_memory {
  size_t size;
  int64_t bytes;
  void* whole;   /**< The native memory that this is a range of, or itself. */
  int64_t start; /**< In that. */
  int64_t read_only;
} compute_native_memory;

typedef struct compute_plugin {
  uint32_t version;
  uint32_t size;
  const char* name; /**< Its devices are NAME:0, NAME:1 and so on. */

  /** The message for this thread's last failed slot. */
  const char* (*last_error)(void);

  /** Counts the devices; drivers should not be touched before this call. With none, it may
   *  return COMPUTE_NO_DEVICE and leave set-up advice as its message. */
  compute_status (*enumerate)(int64_t* count);
  /** Fills in `info`, except its `size` and `name`. */
  compute_status (*describe)(int64_t index, compute_device_info* info);

  /** Opens an in-order queue on a device. */
  compute_status (*open)(int64_t index, compute_plugin_queue** queue);
  void (*close)(compute_plugin_queue* queue);
  compute_status (*finish)(compute_plugin_queue* queue);

  /* Sizes are positive. `write` and `read` block; `copy` need not. */
  compute_status (*allocate)(compute_plugin_queue* queue, int64_t bytes,
                             compute_plugin_memory** memory);
  void (*release)(compute_plugin_memory* memory);
  compute_status (*write)(compute_plugin_queue* queue, compute_plugin_memory* memory,
                          int64_t offset, const void* data, int64_t bytes);
  compute_status (*read)(compute_plugin_queue* queue, compute_plugin_memory* memory, int64_t offset,
                         void* data, int64_t bytes);
  compute_status (*copy)(compute_plugin_queue* queue, compute_plugin_memory* from,
                         int64_t from_offset, compute_plugin_memory* to, int64_t to_offset,
                         int64_t bytes);

  /** Does all compiling and allocating for `work`, which lasts only for this call. Returns
   *  COMPUTE_UNSUPPORTED for a workload or mode that the plugin lacks. */
  compute_status (*plan_create)(compute_plugin_queue* queue, const compute_work* work,
                                compute_plugin_plan** plan);
  /** Queues the work on one memory per operand. With a `progress` callback it waits between
   *  launches and reports. */
  compute_status (*plan_run)(compute_plugin_plan* plan, compute_plugin_memory* const* operands,
                             compute_progress progress, void* user);
  void (*plan_release)(compute_plugin_plan* plan);

  /* The slots from here on are optional: null, or beyond `size`. */

  compute_status (*kernel_build)(compute_plugin_queue* queue, const char* source, const char* name,
                                 const char* options, compute_plugin_kernel** kernel);
  compute_status (*kernel_launch)(compute_plugin_kernel* kernel, int32_t dimensions,
                                  const int64_t* global, const int64_t* local,
                                  const compute_plugin_argument* arguments, int64_t count);
  void (*kernel_release)(compute_plugin_kernel* kernel);

  /** The device memory that a plan allocated. */
  int64_t (*plan_scratch_bytes)(compute_plugin_plan* plan);
  /** Makes a memory that is the host's `data` itself, or returns COMPUTE_UNSUPPORTED if the device
   *  would need a copy. `data` is a multiple of COMPUTE_WRAP_ALIGNMENT, so the bytes before the
   *  operand's offset are not the core's and must not be written. No two such memories of a run
   *  overlap. The core fetches a result by a `read` onto itself, and calls `finish` before it
   *  releases the memory. */
  compute_status (*wrap)(compute_plugin_queue* queue, void* data, int64_t bytes, int32_t writable,
                         compute_plugin_memory** memory);

  /** Makes a memory that is a range of `whole`, which is no part itself and is released later. */
  compute_status (*part)(compute_plugin_memory* whole, int64_t offset, int64_t bytes,
                         compute_plugin_memory** memory);
  /** These two fill in as much of `info` as its `size` holds, and leave that member alone. */
  compute_status (*kernel_describe)(compute_plugin_kernel* kernel, compute_kernel_info* info);
  compute_status (*kernel_parameter)(compute_plugin_kernel* kernel, int64_t index,
                                     compute_parameter_info* info);

  /** Whose handles the next four slots take and give. Unless it is none, all four are needed. */
  int64_t native_api;
  /** Makes a queue that is the application's, and names its device. Returns COMPUTE_NO_DEVICE if
   *  that device is not this plugin's. */
  compute_status (*adopt_queue)(void* native, int64_t* index, compute_plugin_queue** queue);
  compute_status (*adopt_memory)(compute_plugin_queue* queue, void* native,
                                 compute_native_memory* info, compute_plugin_memory** memory);
  void* (*native_queue)(compute_plugin_queue* queue);
  void* (*native_memory)(compute_plugin_memory* memory);

  /** What `kernel_build` compiles, if not OpenCL C. The core gives it source in no other language.
   */
  const char* source_language;

  /** As `adopt_queue`, for a stream of CUDA's device `ordinal`. That queue's native memories are
   *  device addresses, and `adopt_memory` finds their `bytes` already set. */
  compute_status (*adopt_cuda_stream)(int32_t ordinal, void* stream, int64_t* index,
                                      compute_plugin_queue** queue);

  /** Queues the work that gives a convolution another kernel, or that kernel's conjugate. `kernel`
   *  holds what the descriptor's did, and may be overwritten. */
  compute_status (*plan_replace)(compute_plugin_plan* plan, compute_plugin_memory* kernel,
                                 int32_t conjugate);
} compute_plugin;

/** The one symbol that a plugin exports. The table lasts as long as the process. */
COMPUTE_API const compute_plugin* compute_plugin_entry(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
