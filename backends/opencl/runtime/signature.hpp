// What the driver knows about a kernel that was built from a caller's source.
#pragma once

#include "opencl/runtime/queue.hpp"

namespace libcompute::opencl {

class Signature {
 public:
  Signature(const Kernel& kernel, const OpenClQueue& queue);

  // Its log lasts as long as this does.
  [[nodiscard]] compute_kernel_info info() const;

 private:
  compute_kernel_info info_{};
  std::string log_;
};

compute_parameter_info describe_parameter(const Kernel& kernel, int64_t index);

}  // namespace libcompute::opencl
