// A new pair of clFFT's plans is tried on a known input before it is trusted. Drivers miscompile
// some of its kernels without any error: PoCL 7.1 by default, and ROCm in three dimensions
// (https://github.com/clMathLibraries/clFFT/issues/218).
#pragma once

#include "opencl/libraries/clfft.hpp"

namespace libcompute::opencl {

struct TransformPair {
  const Clfft& forward;
  const Clfft& backward;
  std::span<const int64_t> shape;
  bool is_double;
};

// Overwrites both buffers, and fails with COMPUTE_CHECK_FAILED if either plan is wrong.
void try_transforms(Queue& queue, const TransformPair& pair, const Memory& grid,
                    const Memory& spectrum);

}  // namespace libcompute::opencl
