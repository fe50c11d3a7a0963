#include "opencl/libraries/clfft.hpp"

#include <clFFT.h>

#include <locale>

#include "opencl/libraries/shared_state.hpp"

namespace libcompute::opencl {
namespace {

void check(clfftStatus status, const char* step) {
  if (status == CLFFT_NOTIMPLEMENTED) {
    fail(COMPUTE_UNSUPPORTED, "clFFT does not take this size; use the reproducible mode");
  }
  if (status != CLFFT_SUCCESS) fail_with_code(status, fmt::format("clFFT's {}", step));
}

struct ClfftLibrary {
  static void start() {
    clfftSetupData setup;
    check(clfftInitSetupData(&setup), "set-up");
    check(clfftSetup(&setup), "set-up");
  }
  static void stop() { clfftTeardown(); }
  // A teardown at exit crashes on some runtimes. Without one, clFFT only prints a warning.
  static void abandon() {}
};

using ClfftState = SharedState<ClfftLibrary>;

// clFFT prints its kernels' constants in the global C++ locale, and then computes nonsense.
void require_plain_numbers() {
  const std::locale locale;
  const auto& numbers = std::use_facet<std::numpunct<char>>(locale);
  if (numbers.decimal_point() != '.' || !numbers.grouping().empty()) {
    fail(COMPUTE_UNSUPPORTED,
         "clFFT gives wrong results under the global C++ locale '{}', which does not write numbers "
         "as C does; use the reproducible mode",
         locale.name());
  }
}

}  // namespace

int64_t Clfft::length_from(int64_t least) {
  for (int64_t length = round_up(std::max<int64_t>(least, 4), 2);; length += 2) {
    int64_t rest = length;
    for (const int64_t prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return length;
  }
}

Clfft::Clfft(Planner& planner, Direction direction, std::span<const int64_t> shape, bool is_double)
    : queue_(planner.queue().opencl()), direction_(direction) {
  require_plain_numbers();
  planner.queue().opencl().retain(ClfftState::share());
  const auto rank = static_cast<clfftDim>(shape.size());
  const std::vector<size_t> lengths(shape.rbegin(), shape.rend());
  // The strides, and then the whole size.
  std::vector<size_t> from{1, lengths[0]};
  std::vector<size_t> to{1, lengths[0] / 2 + 1};
  for (size_t axis = 1; axis < lengths.size(); ++axis) {
    from.push_back(from.back() * lengths[axis]);
    to.push_back(to.back() * lengths[axis]);
  }
  std::array layouts{CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED};
  if (direction == Direction::to_grid) {
    std::swap(from, to);
    std::swap(layouts[0], layouts[1]);
  }

  plan_.reset(new clfftPlanHandle{}, [](clfftPlanHandle* handle) {
    const auto lock = ClfftState::lock();
    if (*handle != 0 && !ClfftState::abandoned()) clfftDestroyPlan(handle);
    delete handle;
  });
  const auto lock = ClfftState::lock();
  // A plan, or an inner one, that fails early releases the context without having retained it.
  // Which one failed is not told, and a reference too many is the lesser harm.
  const auto check_making = [&](clfftStatus status, const char* step) {
    if (status == CLFFT_SUCCESS || status == CLFFT_NOTIMPLEMENTED) return check(status, step);
    clRetainContext(queue_.context());
    queue_.check(status, fmt::format("clFFT's {}", step));
  };
  check_making(clfftCreateDefaultPlan(plan_.get(), queue_.context(), rank, lengths.data()),
               "planning");
  const clfftPlanHandle plan = *plan_;
  check(clfftSetPlanPrecision(plan, is_double ? CLFFT_DOUBLE : CLFFT_SINGLE), "planning");
  check(clfftSetLayout(plan, layouts[0], layouts[1]), "planning");
  check(clfftSetResultLocation(plan, CLFFT_OUTOFPLACE), "planning");
  check(clfftSetPlanInStride(plan, rank, from.data()), "planning");
  check(clfftSetPlanOutStride(plan, rank, to.data()), "planning");
  check(clfftSetPlanDistance(plan, from.back(), to.back()), "planning");
  // The scale is a float even in a double plan, so the caller applies it.
  check(clfftSetPlanScale(plan, CLFFT_BACKWARD, 1), "planning");
  cl_command_queue queue = queue_.get();
  check_making(clfftBakePlan(plan, 1, &queue, nullptr, nullptr), "compiling");
  size_t bytes = 0;
  check(clfftGetTmpBufSize(plan, &bytes), "planning");
  if (bytes > 0) temporary_ = planner.scratch(static_cast<int64_t>(bytes));
}

void Clfft::run(const Memory& from, const Memory& to) const {
  cl_command_queue queue = queue_.get();
  cl_mem input = from.get();
  cl_mem output = to.get();
  const auto lock = ClfftState::lock();
  const cl_int code = clfftEnqueueTransform(
      *plan_, direction_ == Direction::to_spectrum ? CLFFT_FORWARD : CLFFT_BACKWARD, 1, &queue, 0,
      nullptr, nullptr, &input, &output, temporary_.get());
  // clFFT reports a plan as baked even if its kernels did not compile.
  if (code == CL_INVALID_PROGRAM) {
    fail(COMPUTE_BUILD_FAILED,
         "this driver does not compile clFFT's kernels for this size; use the reproducible mode");
  }
  queue_.check(code, "clFFT's transform");
}

}  // namespace libcompute::opencl
