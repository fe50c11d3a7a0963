#include "opencl/libraries/clblast.hpp"

#include <clblast.h>

#include <complex>

#include "base/error.hpp"
#include "opencl/libraries/shared_state.hpp"

namespace libcompute::opencl {
namespace {

struct ClblastLibrary {
  static void start() {}
  // Its cached programs crash the process if they are left for exit.
  static void stop() { clblast::ClearCache(); }
  static void abandon() { stop(); }
};

using ClblastState = SharedState<ClblastLibrary>;

// Calls `routine` with a zero of the type, under the lock: first calls race in CLBlast's cache.
template <class Routine>
void call(const OpenClQueue& queue, const char* name, compute_dtype dtype, const Routine& routine) {
  const auto lock = ClblastState::lock();
  const clblast::StatusCode status = dtype == COMPUTE_FLOAT32     ? routine(float{})
                                     : dtype == COMPUTE_FLOAT64   ? routine(double{})
                                     : dtype == COMPUTE_COMPLEX64 ? routine(std::complex<float>{})
                                                                  : routine(std::complex<double>{});
  queue.check(static_cast<cl_int>(status), name);
}

}  // namespace

Clblast::Clblast(OpenClQueue& queue) : queue_(queue) { queue.retain(ClblastState::share()); }

void Clblast::multiply(compute_dtype dtype, int64_t count, cl_mem a, cl_mem b, int64_t b_offset,
                       cl_mem products) const {
  cl_command_queue queue = queue_.get();
  call(queue_, "CLBlast's HAD", dtype, [&]<class T>(T zero) {
    return clblast::Had<T>(count, T{1}, a, 0, 1, b, b_offset, 1, zero, products, 0, 1, &queue);
  });
}

void Clblast::absolute_sum(compute_dtype dtype, int64_t count, cl_mem values, cl_mem sums,
                           int64_t index) const {
  cl_command_queue queue = queue_.get();
  call(queue_, "CLBlast's ASUM", dtype,
       [&]<class T>(T) { return clblast::Asum<T>(count, sums, index, values, 0, 1, &queue); });
}

}  // namespace libcompute::opencl
