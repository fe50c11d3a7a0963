/* libcompute on an application's own OpenCL queue and buffers, with no copy.
 *
 * The handles here are cl_command_queue and cl_mem. They are spelled as pointers so that the
 * application alone chooses the OpenCL headers and their version.
 */
#ifndef LIBCOMPUTE_OPENCL_H
#define LIBCOMPUTE_OPENCL_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this header is C99. */
#include "compute.h"

#ifdef __cplusplus
extern "C" {
#endif

struct _cl_command_queue;
struct _cl_mem;

/** Makes a device handle that works in the context of `queue`, and puts all its work on that queue,
 *  which must be in-order. The queue is retained. When the handle and everything made from it have
 *  been released, the queue is finished and released. */
COMPUTE_API compute_status compute_opencl_adopt_queue(struct _cl_command_queue* queue,
                                                      compute_device** device);

/** Makes a buffer that is `memory` itself, of its real size, and retains it. `memory` is a buffer
 *  or sub-buffer of the device handle's context that kernels may read. One that they may not write
 *  is refused as an output. */
COMPUTE_API compute_status compute_opencl_adopt_buffer(compute_device* device,
                                                       struct _cl_mem* memory,
                                                       compute_buffer** buffer);

/** Gives the queue of any handle on an OpenCL device. It is not retained for the caller. */
COMPUTE_API compute_status compute_opencl_get_queue(compute_device* device,
                                                    struct _cl_command_queue** queue);

/** Gives the memory object of any buffer on an OpenCL device. It is not retained for the caller. */
COMPUTE_API compute_status compute_opencl_get_memory(compute_buffer* buffer,
                                                     struct _cl_mem** memory);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
