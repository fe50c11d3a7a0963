// The CLBlast routines of library mode.
#pragma once

#include "opencl/runtime/queue.hpp"

namespace libcompute::opencl {

class Clblast {
 public:
  // CLBlast narrows sizes and offsets to int without a check.
  static constexpr int64_t max_index = INT32_MAX;

  explicit Clblast(OpenClQueue& queue);

  // products = a * b + 0 * products, element by element, in any floating type.
  void multiply(compute_dtype dtype, int64_t count, cl_mem a, cl_mem b, int64_t b_offset,
                cl_mem products) const;
  // Leaves the sum of |re| + |im| over complex `values` in the real part of sums[index].
  void absolute_sum(compute_dtype dtype, int64_t count, cl_mem values, cl_mem sums,
                    int64_t index) const;

 private:
  const OpenClQueue& queue_;
};

}  // namespace libcompute::opencl
