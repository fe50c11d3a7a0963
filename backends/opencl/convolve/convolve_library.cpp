// The convolution by clFFT and CLBlast. As a second opinion it ignores the descriptor's tiles and
// radices, and transforms each grid whole.
#include "opencl/libraries/clblast.hpp"
#include "opencl/libraries/clfft.hpp"

namespace libcompute::opencl {
namespace {

// The padded grid starts taps - 1 cells before the first output's, so wrapping spoils no output.
int64_t padded_length(const compute_convolve_axis& axis) {
  if (axis.periodic != 0 && Clfft::length_from(axis.extent) == axis.extent) return axis.extent;
  return Clfft::length_from(axis.outputs + axis.taps - 1);
}

// As in convolve_library.cl.
using Size = std::array<int64_t, 4>;

template <class Of>
Size size_by(const compute_convolve_work& work, int64_t unused, const Of& of) {
  Size size{unused, unused, unused, unused};
  std::transform(work.axes, work.axes + work.rank, size.begin() + (3 - work.rank), of);
  return size;
}

int64_t cells_in(const Size& size) { return size[0] * size[1] * size[2]; }

class LibraryConvolve final : public Work {
 public:
  LibraryConvolve(Planner& planner, const compute_convolve_work& work)
      : extents_(size_by(work, 1, [](auto& axis) { return axis.extent; })),
        outputs_(size_by(work, 1, [](auto& axis) { return axis.outputs; })),
        lengths_(size_by(work, 1, padded_length)),
        first_cell_(size_by(work, 0, [](auto& axis) { return axis.shift - (axis.taps - 1); })),
        first_output_(size_by(work, 0, [](auto& axis) { return axis.taps - 1; })),
        periodic_(static_cast<int32_t>(work.axes[0].periodic)),
        batch_(work.batch),
        is_double_(is_double(planner.operand(0).dtype)),
        gain_{work.gain, is_double_},
        grid_offset_(planner.offset(0)),
        out_offset_(planner.offset(1)),
        frequencies_(checked_frequencies()),
        pad_(planner.build_linear(program(), "pad")),
        crop_(planner.build_linear(program(), "crop")),
        clear_(planner.build_linear(program(), "clear")),
        blas_(planner.queue().opencl()),
        forward_(planner, Clfft::Direction::to_spectrum, shape(work.rank), is_double_),
        backward_(planner, Clfft::Direction::to_grid, shape(work.rank), is_double_) {
    const int64_t real = is_double_ ? 8 : 4;
    padded_ = planner.scratch(cells_in(lengths_) * real);
    for (Memory* memory : {&filter_, &spectrum_, &product_}) {
      *memory = planner.scratch(frequencies_ * 2 * real);
    }
    const Runner runner(planner.queue());
    runner.over(clear_, frequencies_, spectrum_);
    try_transforms(planner.queue().opencl(), {forward_, backward_, shape(work.rank), is_double_},
                   padded_, spectrum_);
    const Size taps = size_by(work, 1, [](auto& axis) { return axis.taps; });
    const Memory kernel = planner.upload(work.kernel, cells_in(taps) * real);
    runner.over(pad_, cells_in(lengths_), kernel, int64_t{0}, taps, Size{}, int32_t{0}, padded_,
                lengths_);
    forward_.run(padded_, filter_);
    // One pass now, since CLBlast compiles on first use.
    filter(runner, planner.scratch(2 * real).get(), 0);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    const Real normaliser{1 / static_cast<double>(cells_in(lengths_)), is_double_};
    for (int64_t i = 0; i < batch_; ++i) {
      runner.over(pad_, cells_in(lengths_), operands[0], grid_offset_ + i * cells_in(extents_),
                  extents_, first_cell_, periodic_, padded_, lengths_);
      filter(runner, operands[2], i);
      runner.over(crop_, cells_in(outputs_), padded_, lengths_, first_output_, normaliser, gain_,
                  operands[1], out_offset_ + i * cells_in(outputs_), outputs_);
      runner.reached(i + 1, batch_);
    }
  }

 private:
  [[nodiscard]] Program program() const { return {{"convolve_library"}, {}, is_double_}; }
  [[nodiscard]] std::span<const int64_t> shape(int64_t rank) const {
    return std::span(lengths_).subspan(3 - rank, rank);
  }

  [[nodiscard]] int64_t checked_frequencies() const {
    const int64_t rows = lengths_[0] * lengths_[1];
    if (rows > Clblast::max_index / (lengths_[2] + 2)) {
      fail(COMPUTE_UNSUPPORTED,
           "library mode takes at most 2^31 cells with padding; this is {} rows of {}", rows,
           lengths_[2]);
    }
    return rows * (lengths_[2] / 2 + 1);
  }

  void filter(const Runner& runner, cl_mem checksums, int64_t index) {
    const compute_dtype complex = is_double_ ? COMPUTE_COMPLEX128 : COMPUTE_COMPLEX64;
    forward_.run(padded_, spectrum_);
    runner.over(clear_, frequencies_, product_);
    blas_.multiply(complex, frequencies_, spectrum_.get(), filter_.get(), 0, product_.get());
    blas_.absolute_sum(complex, frequencies_, product_.get(), checksums, index);
    backward_.run(product_, padded_);
  }

  Size extents_, outputs_, lengths_, first_cell_, first_output_;
  int32_t periodic_;
  int64_t batch_;
  bool is_double_;
  Real gain_;
  int64_t grid_offset_;
  int64_t out_offset_;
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
