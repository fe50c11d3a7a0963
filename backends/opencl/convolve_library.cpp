// The convolution by clFFT and CLBlast. As a second opinion it ignores the descriptor's tiles and
// radices, and transforms each grid whole.
#include "opencl/clblast.hpp"
#include "opencl/clfft.hpp"

namespace libcompute::opencl {
namespace {

// The padded grid starts taps - 1 cells before the first output's, so wrapping spoils no output.
int64_t padded_length(const compute_convolve_axis& axis) {
  if (axis.periodic != 0 && Clfft::length_from(axis.extent) == axis.extent) return axis.extent;
  return Clfft::length_from(axis.outputs + axis.taps - 1);
}

class LibraryConvolve final : public Work {
 public:
  LibraryConvolve(Planner& planner, const compute_convolve_work& work)
      : down_(work.axes[0]),
        across_(work.axes[1]),
        batch_(work.batch),
        is_double_(is_double(planner.operand(0).dtype)),
        gain_{work.gain, is_double_},
        grid_offset_(planner.offset(0)),
        out_offset_(planner.offset(1)),
        rows_(padded_length(down_)),
        columns_(padded_length(across_)),
        frequencies_(checked_frequencies()),
        pad_(planner.build_linear(program(), "pad")),
        crop_(planner.build_linear(program(), "crop")),
        clear_(planner.build_linear(program(), "clear")),
        blas_(planner.queue()),
        forward_(planner, Clfft::Direction::to_spectrum, rows_, columns_, is_double_),
        backward_(planner, Clfft::Direction::to_grid, rows_, columns_, is_double_) {
    const int64_t real = is_double_ ? 8 : 4;
    padded_ = planner.scratch(rows_ * columns_ * real);
    for (Memory* memory : {&filter_, &spectrum_, &product_}) {
      *memory = planner.scratch(frequencies_ * 2 * real);
    }
    const Runner runner(planner.queue());
    const Memory kernel = planner.upload(work.kernel, down_.taps * across_.taps * real);
    runner.over(pad_, rows_ * columns_, kernel, int64_t{0}, down_.taps, across_.taps, int64_t{0},
                int64_t{0}, int32_t{0}, padded_, columns_);
    forward_.run(padded_, filter_);
    // One pass now, since both libraries compile, or show that they failed to, on first use.
    filter(runner, planner.scratch(2 * real).get(), 0);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    const Real normaliser{1 / static_cast<double>(rows_ * columns_), is_double_};
    const int64_t outputs = down_.outputs * across_.outputs;
    for (int64_t i = 0; i < batch_; ++i) {
      runner.over(pad_, rows_ * columns_, operands[0],
                  grid_offset_ + i * down_.extent * across_.extent, down_.extent, across_.extent,
                  down_.shift - (down_.taps - 1), across_.shift - (across_.taps - 1),
                  static_cast<int32_t>(down_.periodic), padded_, columns_);
      filter(runner, operands[2], i);
      runner.over(crop_, outputs, padded_, rows_, columns_, down_.taps - 1, across_.taps - 1,
                  normaliser, gain_, operands[1], out_offset_ + i * outputs, across_.outputs);
      runner.reached(i + 1, batch_);
    }
  }

 private:
  [[nodiscard]] Program program() const { return {{"convolve_library"}, {}, is_double_}; }

  [[nodiscard]] int64_t checked_frequencies() const {
    if (rows_ * (columns_ + 2) > Clblast::max_index) {
      fail(COMPUTE_UNSUPPORTED, "library mode takes at most 2^31 cells with padding; this is {}x{}",
           rows_, columns_);
    }
    return rows_ * (columns_ / 2 + 1);
  }

  void filter(const Runner& runner, cl_mem checksums, int64_t index) {
    const compute_dtype complex = is_double_ ? COMPUTE_COMPLEX128 : COMPUTE_COMPLEX64;
    forward_.run(padded_, spectrum_);
    runner.over(clear_, frequencies_, product_);
    blas_.multiply(complex, frequencies_, spectrum_.get(), filter_.get(), 0, product_.get());
    blas_.absolute_sum(complex, frequencies_, product_.get(), checksums, index);
    backward_.run(product_, padded_);
  }

  compute_convolve_axis down_;
  compute_convolve_axis across_;
  int64_t batch_;
  bool is_double_;
  Real gain_;
  int64_t grid_offset_;
  int64_t out_offset_;
  int64_t rows_;
  int64_t columns_;
  int64_t frequencies_;
  LinearKernel pad_, crop_, clear_;
  Clblast blas_;
  Clfft forward_, backward_;
  Memory padded_, filter_, spectrum_, product_;
};

}  // namespace

std::unique_ptr<Work> plan_library_convolve(Planner& planner) {
  return std::make_unique<LibraryConvolve>(planner, planner.descriptor<compute_convolve_work>());
}

}  // namespace libcompute::opencl
