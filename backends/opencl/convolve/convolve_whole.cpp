// The convolution by one transform of the whole padded grid, in passes of several stages each.
#include <bit>

#include "opencl/convolve/taps.hpp"

namespace libcompute::opencl {
namespace {

// These two are as in whole_pass.cl.
struct StageTwiddles {
  uint32_t first, stride, step;
};

struct PassShape {
  std::array<uint32_t, 3> size;  // In complex values.
  uint32_t pitch;
  std::array<StageTwiddles, 4> stages;
};

struct Digit {
  int64_t radix;
  StageTwiddles twiddles;
};

using Digits = std::span<const Digit>;

int64_t length_of(Digits digits) {
  int64_t length = 1;
  for (const Digit& digit : digits) length *= digit.radix;
  return length;
}

// As few passes as lines of up to `longest` values allow. Each takes the lowest digits left.
std::vector<Digits> cut_into_passes(Digits digits, int64_t longest) {
  std::vector<Digits> passes;
  while (!digits.empty()) {
    size_t count = std::min(digits.size(), PassShape{}.stages.size());
    while (count > 1 && length_of(digits.last(count)) > longest) --count;
    passes.insert(passes.begin(), digits.last(count));
    digits = digits.first(digits.size() - count);
  }
  return passes;
}

// The digits of all axes, and the tables that their stages and the product read.
struct WholeTables {
  bool is_complex;
  std::vector<Digit> digits;
  std::vector<double> roots, delays;
  std::vector<uint32_t> mirrors;

  void add_axis(const compute_convolve_axis& axis, uint32_t count, uint32_t stride, bool is_last) {
    std::vector<uint32_t> places{0};  // By frequency.
    for (uint32_t rest = count, stage = 0; rest > 1; ++stage) {
      const auto radix = static_cast<uint32_t>(axis.radices[stage]);
      digits.push_back({radix,
                        {static_cast<uint32_t>(roots.size() / 2), stride,
                         static_cast<uint32_t>(axis.length / rest)}});
      rest /= radix;
      const size_t known = places.size();
      for (size_t k = known; k < known * radix; ++k) places.push_back(places[k - known] + rest);
    }
    if (count > 1) roots.insert(roots.end(), axis.roots, axis.roots + 2 * axis.length);
    const size_t first = mirrors.size();
    mirrors.resize(first + count);
    for (uint32_t k = 0; k < count; ++k)
      mirrors[first + places[k]] = places[is_complex ? k : (count - k) % count];
    if (!is_last) return;
    delays.resize(2 * size_t{count});
    for (size_t k = 0; k < count && !is_complex; ++k)
      std::copy_n(axis.roots + 4 * k, 2, &delays[2 * size_t{places[k]}]);
  }

  // The first values of the lines of `length`, each followed by that of its negative frequencies.
  [[nodiscard]] std::vector<uint32_t> paired_lines(std::array<uint32_t, 3> size,
                                                   uint32_t length) const {
    const auto [planes, rows, width] = size;
    std::vector<uint32_t> lines;
    for (uint32_t start = 0; start < planes * rows * width; start += length) {
      const uint32_t row = start / width;
      const uint32_t mirror = (mirrors[row / rows] * rows + mirrors[planes + row % rows]) * width +
                              mirrors[planes + rows + start % width];
      if (mirror >= start) lines.insert(lines.end(), {start, mirror - mirror % length});
    }
    return lines;
  }
};

class WholeConvolve final : public TransformedWork {
 public:
  WholeConvolve(Planner& planner, const compute_convolve_work& work)
      : TransformedWork(planner, work),
        is_double_(is_double(planner.operand(0).dtype)),
        is_complex_(work.is_complex != 0),
        is_edged_(is_edged(work)),
        batch_(work.batch),
        rank_(work.rank),
        from_(input_tiling(planner, work, 0)),
        to_(output_tiling(planner, work, 0)),
        taps_(kernel_tiling(work)),
        launch_values_(planner.launch_cells() / 4) {
    const auto axes = three_axes(work);
    size_ = {static_cast<uint32_t>(axes[0].length), static_cast<uint32_t>(axes[1].length),
             static_cast<uint32_t>(axes[2].length / (is_complex_ ? 1 : 2))};
    // Kernels index the values in 32 bits.
    if (static_cast<double>(size_[0]) * size_[1] * size_[2] > UINT32_MAX) {
      fail(COMPUTE_OUT_OF_MEMORY,
           "out of memory: a transform of {}x{}x{} cells is over the limit of 2^33", axes[0].length,
           axes[1].length, axes[2].length);
    }
    values_ = int64_t{size_[0]} * size_[1] * size_[2];
    data_ = planner.scratch(values_ * value_bytes());
    filter_ = planner.scratch(kernels_ * values_ * value_bytes());

    WholeTables tables{is_complex_};
    tables.add_axis(axes[0], size_[0], size_[1] * size_[2], false);
    tables.add_axis(axes[1], size_[1], size_[2], false);
    tables.add_axis(axes[2], size_[2], 1, true);
    roots_ = upload_reals(planner, tables.roots);
    delays_ = upload_reals(planner, tables.delays);
    mirrors_ = planner.upload(tables.mirrors.data(), 4 * std::ssize(tables.mirrors));
    plan_passes(planner, tables);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    const int64_t run = from_.run;
    for (int64_t i = 0; i < batch_; ++i) {
      const int64_t grid = i / (std::max<int64_t>(from_.bank, 1) * run) * run + i % run;
      // The inverse is unscaled, and both spectra of real cells are doubled.
      forward(runner.part(2 * i, 2 * batch_), operands[0], moved(from_, grid), i / run,
              1 / static_cast<double>((is_complex_ ? 1 : 4) * values_));
      const int64_t count = std::ssize(outer_);
      for (int64_t n = 0; n < count; ++n) {
        Pass& pass = outer_[count - 1 - n];
        launch(runner.part(2 * i + 1, 2 * batch_).part(n, count), pass, pass.inverse, operands[1],
               moved(to_, i), gains_, i / run);
      }
    }
  }

 private:
  struct Pass {
    PassShape shape;
    int64_t groups;
    int64_t held;  // Values, by each group.
    LinearKernel forward, inverse;
  };

  void transform_taps(cl_mem taps, const Runner& runner) override {
    for (int64_t n = 0; n < kernels_; ++n) forward(runner, taps, moved(taps_, n), n, 0);
  }

  static Tiling moved(Tiling tiling, int64_t grids) {
    tiling.offset += grids * tiling.grid_pitch;
    return tiling;
  }

  [[nodiscard]] int64_t value_bytes() const { return is_double_ ? 16 : 8; }

  void plan_passes(Planner& planner, const WholeTables& tables) {
    const int64_t room =
        std::min(planner.local_bytes(), int64_t{planner.tuning().whole_kib} * 1024) / value_bytes();
    // A vector of lines must fit with a digit of any radix.
    lanes_ = planner.tuning().fft_values == 0 && room >= 256 ? 8 : 1;
    const int64_t least_lines = std::max<int64_t>(lanes_, 2);
    // The route has at least two digits, since tiles serve the shorter transforms.
    const Digits all(tables.digits);
    const Digits inner = cut_into_passes(all.subspan(1), room / least_lines).back();
    const Digits outer = all.first(all.size() - inner.size());
    // Lines side by side must fill a 32-byte sector. More of them are better, if no pass is added.
    int64_t longest = room / std::max(32 / value_bytes(), 2 * lanes_);
    const size_t count = cut_into_passes(outer, longest).size();
    while (longest > 16 && cut_into_passes(outer, longest / 2).size() == count) longest /= 2;

    int64_t pitch = values_;
    for (const Digits digits : cut_into_passes(outer, longest)) {
      const int64_t length = length_of(digits);
      pitch /= length;
      const auto lines =
          static_cast<int64_t>(std::min(std::bit_floor<uint64_t>(room / length),
                                        std::bit_ceil<uint64_t>(std::max(pitch, lanes_))));
      outer_.push_back(plan_pass(planner, digits, pitch, lines,
                                 values_ / length / pitch * divide_up(pitch, lines)));
    }
    const std::vector<uint32_t> lines = tables.paired_lines(size_, length_of(inner));
    lines_ = planner.upload(lines.data(), 4 * std::ssize(lines));
    line_count_ = lines.size();
    const int64_t held = room / length_of(inner) / least_lines * least_lines;
    inner_ = plan_pass(planner, inner, 1, held, divide_up(int64_t{line_count_}, held));
  }

  Pass plan_pass(const Planner& planner, Digits digits, int64_t pitch, int64_t lines,
                 int64_t groups) const {
    Pass pass{{size_, static_cast<uint32_t>(pitch)}, groups, lines * length_of(digits)};
    const bool outermost = outer_.empty();
    Program program{{"dft", "tiles", "whole_pass", lanes_ > 1 ? "whole_stage_cpu" : "whole_stage",
                     "convolve_whole"},
                    {{"LANES", lanes_},
                     {"STAGES", std::ssize(digits)},
                     {"LINES", lines},
                     {"INNERMOST", pitch == 1},
                     {"OUTERMOST", outermost},
                     {"COMPLEX", is_complex_},
                     {"EDGED", outermost && is_edged_},
                     {"RANK", outermost ? rank_ : 0}},
                    is_double_};
    constexpr std::array names{"RADIX_0", "RADIX_1", "RADIX_2", "RADIX_3"};
    for (size_t n = 0; n < names.size(); ++n) {
      program.defines.emplace_back(names[n], n < digits.size() ? digits[n].radix : 1);
      if (n < digits.size()) pass.shape.stages[n] = digits[n].twiddles;
    }
    const int group = lanes_ > 1 ? 1 : planner.tuning().whole_group;
    pass.forward = planner.build_linear(program, pitch == 1 ? "multiply" : "outer_forward", group);
    if (pitch > 1) pass.inverse = planner.build_linear(program, "outer_inverse", group);
    return pass;
  }

  template <class... Arguments>
  void launch(const Runner& runner, const Pass& pass, LinearKernel& kernel,
              const Arguments&... arguments) {
    runner.in_pieces(kernel, pass.groups * kernel.group, launch_values_ / pass.held * kernel.group,
                     data_, roots_, pass.shape, arguments...);
  }

  // As far as the innermost pass, which multiplies and starts the way back.
  void forward(const Runner& runner, cl_mem grid, const Tiling& tiling, int64_t kernel,
               double normaliser) {
    const int64_t count = std::ssize(outer_);
    for (int64_t n = 0; n < count; ++n)
      launch(runner.part(n, count + 1), outer_[n], outer_[n].forward, grid, tiling, gains_, kernel);
    launch(runner.part(count, count + 1), inner_, inner_.forward, lines_, line_count_, filter_,
           kernel * values_, mirrors_, delays_, Real{normaliser, is_double_});
  }

  bool is_double_;
  bool is_complex_;
  bool is_edged_;
  int64_t batch_;
  int64_t rank_;
  Tiling from_, to_, taps_;
  int64_t launch_values_;
  std::array<uint32_t, 3> size_{};  // In complex values.
  int64_t values_ = 0;
  int64_t lanes_ = 1;
  uint32_t line_count_ = 0;
  std::vector<Pass> outer_;
  Pass inner_{};
  Memory data_, filter_, roots_, mirrors_, delays_, lines_;
};

}  // namespace

std::unique_ptr<Work> plan_whole_convolve(Planner& planner) {
  return std::make_unique<WholeConvolve>(planner, planner.descriptor<compute_convolve_work>());
}

}  // namespace libcompute::opencl
