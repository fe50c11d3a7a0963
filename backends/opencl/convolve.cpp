// The convolution in three launches: rows to spectra, columns filtered, spectra to rows.
#include "opencl/fft.hpp"

namespace libcompute::opencl {
namespace {

// As in convolve_rows.cl.
struct Axis {
  int64_t extent;
  int64_t period;
  int64_t start;
  int64_t step;
  int64_t tiles;
};

Axis input_axis(const compute_convolve_axis& axis, int64_t piece) {
  const int64_t start = axis.start - piece * axis.piece_taps;
  if (axis.periodic == 0) return {axis.extent, 0, start, axis.step, axis.tiles};
  return {axis.extent, axis.extent, (start % axis.extent + axis.extent) % axis.extent, axis.step,
          axis.tiles};
}

// A piece of the kernel, rotated, is a periodic tile whose period is longer than its data.
Axis kernel_axis(const compute_convolve_axis& axis, int64_t piece) {
  return {std::min(axis.piece_taps, axis.taps - piece * axis.piece_taps), axis.length,
          axis.rotation, 0, 1};
}

Axis output_axis(const compute_convolve_axis& axis) {
  return {axis.outputs, 0, 0, axis.step, axis.tiles};
}

// The rows of a tile that can be non-zero.
int32_t rows_with_data(const compute_convolve_axis& down) {
  const bool ends_with_grid = down.periodic == 0 && down.tiles == 1 && down.pieces == 1;
  return static_cast<int32_t>(
      ends_with_grid ? std::min(round_up(down.extent - down.start, 2), down.length) : down.length);
}

class Convolve final : public Work {
 public:
  Convolve(Planner& planner, const compute_convolve_work& work)
      : down_(work.axes[0]),
        across_(work.axes[1]),
        is_double_(is_double(planner.operand(0).dtype)),
        gain_{work.gain, is_double_},
        grid_offset_(planner.offset(0)),
        out_offset_(planner.offset(1)),
        tiles_(work.batch * down_.tiles * across_.tiles),
        columns_(static_cast<int32_t>(across_.length / 2 + 1)),
        rows_(planner, across_, is_double_, planner.tuning().fft_row_group, 1),
        columns_fft_(planner, down_, is_double_, planner.tuning().fft_column_group,
                     planner.tuning().fft_columns) {
    const Tuning& tuning = planner.tuning();
    const int64_t block = tuning.fft_block;
    const Program rows = rows_.program("convolve_rows", block);
    to_spectra_ = planner.build(rows, "rows_to_spectra");
    to_rows_ = planner.build(rows, "spectra_to_rows");
    filter_ = planner.build(columns_fft_.program("convolve_columns", block), "filter_columns");

    block_pitch_ = static_cast<int32_t>((down_.length / 2 + tuning.fft_skew) * block);
    const int64_t cells = std::min(int64_t{1} << tuning.fft_pass_log2, planner.launch_cells());
    pass_tiles_ = std::clamp<int64_t>(cells / (down_.length * across_.length), 1, max_down);
    pass_tiles_ = divide_up(tiles_, divide_up(tiles_, pass_tiles_));
    spectra_ =
        planner.scratch(pass_tiles_ * divide_up(columns_, block) * block_pitch_ * 4 * real_bytes());
    transform_kernel(planner, work.kernel);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    const int32_t rows_in = rows_with_data(down_);
    const auto rows_out = static_cast<int32_t>(round_up(down_.step, 2));
    const int64_t pieces = std::ssize(filters_);
    for (int64_t first = 0; first < tiles_; first += pass_tiles_) {
      const int64_t tiles = std::min(pass_tiles_, tiles_ - first);
      for (int64_t piece = 0; piece < pieces; ++piece) {
        runner.launch(to_spectra_, rows_.group(), rows_.groups_for(rows_in / 2), tiles, first,
                      operands[0], grid_offset_, down_.extent * across_.extent, across_.extent,
                      input_axis(down_, piece / across_.pieces),
                      input_axis(across_, piece % across_.pieces), rows_in, spectra_, block_pitch_,
                      rows_.twiddles());
        filter_columns(runner, tiles, rows_in, rows_out, filters_[piece], 0);
        runner.launch(to_rows_, rows_.group(), rows_.groups_for(rows_out / 2), tiles, first,
                      operands[1], out_offset_, output_axis(down_), output_axis(across_), gain_,
                      int32_t{piece > 0}, spectra_, block_pitch_, rows_.twiddles());
        runner.reached(first * pieces + tiles * (piece + 1), tiles_ * pieces);
      }
    }
  }

 private:
  [[nodiscard]] int64_t real_bytes() const { return is_double_ ? 8 : 4; }

  void filter_columns(const Runner& runner, int64_t tiles, int32_t rows_in, int32_t rows_out,
                      const Memory& filter, double prepare) {
    runner.launch(filter_, columns_fft_.group(), columns_fft_.groups_for(columns_), tiles, spectra_,
                  block_pitch_, columns_, rows_in, rows_out, filter, Real{prepare, is_double_},
                  columns_fft_.twiddles());
  }

  void transform_kernel(Planner& planner, const void* taps) {
    const Memory kernel = planner.upload(taps, down_.taps * across_.taps * real_bytes());
    const Runner runner(planner.queue());
    const auto rows = static_cast<int32_t>(down_.length);
    // Untangling doubles both spectra, and the inverse transforms are unscaled.
    const double normaliser = 1 / static_cast<double>(4 * down_.length * across_.length);
    const int64_t values = columns_fft_.groups_for(columns_) * columns_fft_.group_slots();
    for (int64_t y = 0; y < down_.pieces; ++y) {
      for (int64_t x = 0; x < across_.pieces; ++x) {
        filters_.push_back(planner.scratch(values * 2 * real_bytes()));
        const int64_t corner = y * down_.piece_taps * across_.taps + x * across_.piece_taps;
        runner.launch(to_spectra_, rows_.group(), rows_.groups_for(rows / 2), 1, int64_t{0}, kernel,
                      corner, int64_t{0}, across_.taps, kernel_axis(down_, y),
                      kernel_axis(across_, x), rows, spectra_, block_pitch_, rows_.twiddles());
        filter_columns(runner, 1, rows, 0, filters_.back(), normaliser);
      }
    }
  }

  compute_convolve_axis down_;  // Their `roots` last only while planning.
  compute_convolve_axis across_;
  bool is_double_;
  Real gain_;
  int64_t grid_offset_;
  int64_t out_offset_;
  int64_t tiles_;
  int32_t columns_;  // Of a half spectrum.
  FftSchedule rows_;
  FftSchedule columns_fft_;
  int32_t block_pitch_ = 0;
  int64_t pass_tiles_ = 1;
  Kernel to_spectra_, filter_, to_rows_;
  Memory spectra_;
  std::vector<Memory> filters_;  // One spectrum per piece of the kernel.
};

}  // namespace

std::unique_ptr<Work> plan_convolve(Planner& planner) {
  return std::make_unique<Convolve>(planner, planner.descriptor<compute_convolve_work>());
}

}  // namespace libcompute::opencl
