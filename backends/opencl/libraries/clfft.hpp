// A real transform by clFFT, out of place and unscaled.
#pragma once

#include "opencl/work.hpp"

namespace libcompute::opencl {

class Clfft {
 public:
  enum class Direction { to_spectrum, to_grid };

  // The least length from `least` on that clFFT takes.
  static int64_t length_from(int64_t least);

  // Between a grid [...][columns] of 1 to 3 dimensions and its half spectrum [...][columns / 2 +
  // 1].
  Clfft(Planner& planner, Direction direction, std::span<const int64_t> shape, bool is_double);

  void run(const Memory& from, const Memory& to) const;

 private:
  const OpenClQueue& queue_;
  Direction direction_;
  std::shared_ptr<size_t> plan_;
  Memory temporary_;
};

// A new pair of clFFT's plans is tried on a known input before it is trusted. Drivers miscompile
// some of its kernels without any error: PoCL 7.1 by default, and ROCm in three dimensions
// (https://github.com/clMathLibraries/clFFT/issues/218).
struct TransformPair {
  const Clfft& forward;
  const Clfft& backward;
  std::span<const int64_t> shape;
  bool is_double;
};

// Overwrites both buffers, and fails with COMPUTE_CHECK_FAILED if either plan is wrong.
void try_transforms(OpenClQueue& queue, const TransformPair& pair, const Memory& grid,
                    const Memory& spectrum);

}  // namespace libcompute::opencl
