/* libcompute on an application's CUDA stream and memory, with no copy.
 *
 * The same OpenCL kernels do the work, with the same bits: NVIDIA's OpenCL compiles them, and its
 * CUDA driver runs them. The driver is loaded when it is first needed, and no CUDA toolkit is.
 */
#ifndef LIBCOMPUTE_CUDA_H
#define LIBCOMPUTE_CUDA_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this header is C99. */
#include "compute.h"

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;

/** Makes a device handle that puts all its work on `stream`, which is a cudaStream_t or CUstream of
 *  the primary context of CUDA's device `ordinal`. Null is the default stream. The stream must
 *  outlast the handle and everything made from it. */
COMPUTE_API compute_status compute_cuda_adopt_stream(int32_t ordinal, struct CUstream_st* stream,
                                                     compute_device** device);

/** The address of an adopted pointer is a multiple of this, as cudaMalloc's are. */
#define COMPUTE_CUDA_ALIGNMENT 128

/** Makes a buffer that is `bytes` of the device's memory from `pointer` on. The memory stays the
 *  application's, and must outlast the work on it. */
COMPUTE_API compute_status compute_cuda_adopt_memory(compute_device* device, void* pointer,
                                                     int64_t bytes, compute_buffer** buffer);

/** Gives the device address of any buffer of such a handle. */
COMPUTE_API compute_status compute_cuda_get_pointer(compute_buffer* buffer, void** pointer);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
