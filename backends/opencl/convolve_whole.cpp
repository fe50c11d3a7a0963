// The convolution by one transform of the whole padded grid, a stage to a launch.
#include <map>

#include "opencl/tiling.hpp"

namespace libcompute::opencl {
namespace {

class WholeConvolve final : public Work {
 public:
  WholeConvolve(Planner& planner, const compute_convolve_work& work)
      : is_double_(is_double(planner.operand(0).dtype)),
        gain_{work.gain, is_double_},
        batch_(work.batch),
        from_(input_tiling(work, planner.offset(0), 0)),
        to_(output_tiling(work, planner.offset(1), 0)),
        most_(planner.launch_cells()) {
    const auto axes = three_axes(work);
    size_ = {static_cast<uint32_t>(axes[0].length), static_cast<uint32_t>(axes[1].length),
             static_cast<uint32_t>(axes[2].length / 2)};
    // Kernels index the values in 32 bits.
    if (static_cast<double>(size_[0]) * size_[1] * size_[2] > UINT32_MAX) {
      fail(COMPUTE_OUT_OF_MEMORY,
           "out of memory: a transform of {}x{}x{} cells is over the limit of 2^33", axes[0].length,
           axes[1].length, axes[2].length);
    }
    values_ = int64_t{size_[0]} * size_[1] * size_[2];
    for (Memory* memory : {&data_, &filter_})
      *memory = planner.scratch(values_ * (is_double_ ? 16 : 8));
    const Program program{{"dft", "tiles", "convolve_whole"}, {}, is_double_};
    pad_ = planner.build_linear(program, "pad");
    multiply_ = planner.build_linear(program, "multiply");
    crop_ = planner.build_linear(program, "crop");

    std::vector<uint32_t> mirrors;
    for (size_t n = 0; n < axes.size(); ++n) add_axis(planner, axes[n], n, mirrors);
    mirrors_ = planner.upload(mirrors.data(), 4 * std::ssize(mirrors));
    forward(Runner(planner.queue()), upload_kernel(planner, work).get(), kernel_tiling(work),
            filter_);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    const Runner quiet(runner.queue());
    // Both spectra are doubled, and the inverse is unscaled.
    const Real normaliser{1 / static_cast<double>(4 * values_), is_double_};
    Tiling from = from_;
    Tiling to = to_;
    for (int64_t i = 0; i < batch_;
         ++i, from.offset += from.grid_pitch, to.offset += to.grid_pitch) {
      forward(runner.part(2 * i, 2 * batch_), operands[0], from, data_);
      quiet.in_pieces(multiply_, values_, most_, data_, size_[0], size_[1], size_[2], filter_,
                      mirrors_, delays_, normaliser);
      transform(runner.part(2 * i + 1, 2 * batch_), data_, true);
      quiet.in_pieces(crop_, values_, most_, data_, size_[1], size_[2], operands[1], to, gain_);
    }
  }

 private:
  struct Stage {
    int64_t radix;
    uint32_t span, inner, root_step;
    Memory roots;
  };

  void add_axis(Planner& planner, const compute_convolve_axis& axis, size_t n,
                std::vector<uint32_t>& mirrors) {
    const uint32_t count = size_[n];
    const uint32_t inner = n == 2 ? 1 : n == 1 ? size_[2] : size_[1] * size_[2];
    const Memory roots =
        count > 1 ? upload_reals(planner, {axis.roots, 2 * static_cast<size_t>(axis.length)})
                  : Memory();
    std::vector<uint32_t> places{0};  // By frequency.
    for (uint32_t rest = count, stage = 0; rest > 1; ++stage) {
      const auto radix = static_cast<uint32_t>(axis.radices[stage]);
      stages_.push_back(
          {radix, rest / radix, inner, static_cast<uint32_t>(axis.length / rest), roots});
      if (!kernels_.contains(radix)) {
        kernels_[radix] = planner.build_linear(
            {{"dft", "convolve_whole"}, {{"RADIX", radix}}, is_double_}, "transform_stage");
      }
      rest /= radix;
      const size_t known = places.size();
      for (size_t k = known; k < known * radix; ++k) places.push_back(places[k - known] + rest);
    }
    const size_t first = mirrors.size();
    mirrors.resize(first + count);
    for (uint32_t k = 0; k < count; ++k) mirrors[first + places[k]] = places[(count - k) % count];
    if (n < 2) return;
    std::vector<double> delays(2 * size_t{count});
    for (size_t k = 0; k < count; ++k)
      std::copy_n(axis.roots + 4 * k, 2, &delays[2 * size_t{places[k]}]);
    delays_ = upload_reals(planner, delays);
  }

  void forward(const Runner& runner, cl_mem grid, const Tiling& tiling, const Memory& data) {
    Runner(runner.queue()).in_pieces(pad_, values_, most_, data, size_[1], size_[2], grid, tiling);
    transform(runner, data, false);
  }

  void transform(const Runner& runner, const Memory& data, bool inverse) {
    const int64_t count = std::ssize(stages_);
    for (int64_t n = 0; n < count; ++n) {
      const Stage& stage = stages_[inverse ? count - 1 - n : n];
      runner.part(n, count).in_pieces(kernels_[stage.radix], values_ / stage.radix,
                                      most_ / stage.radix, data, stage.span, stage.inner,
                                      stage.roots, stage.root_step, int32_t{inverse});
    }
  }

  bool is_double_;
  Real gain_;
  int64_t batch_;
  Tiling from_, to_;
  int64_t most_;
  std::array<uint32_t, 3> size_{};  // In complex values.
  int64_t values_ = 0;
  std::vector<Stage> stages_;
  std::map<int64_t, LinearKernel> kernels_;  // By radix.
  LinearKernel pad_, multiply_, crop_;
  Memory data_, filter_, mirrors_, delays_;
};

}  // namespace

std::unique_ptr<Work> plan_whole_convolve(Planner& planner) {
  return std::make_unique<WholeConvolve>(planner, planner.descriptor<compute_convolve_work>());
}

}  // namespace libcompute::opencl
