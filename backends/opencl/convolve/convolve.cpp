// The convolution in tiles: which of them go through the passes, and when.
#include "opencl/fft/transforms.hpp"
#include "opencl/workloads.hpp"

namespace libcompute::opencl {
namespace {

// The cells of a tile that can be non-zero.
int64_t cells_with_data(const compute_convolve_axis& axis) {
  const bool ends_with_grid = axis.periodic == 0 && axis.tiles == 1;
  return ends_with_grid ? std::min(axis.extent - axis.start, axis.length) : axis.length;
}

std::unique_ptr<Transforms> plan_transforms(Planner& planner, const compute_convolve_work& work) {
  return planner.tuning().fft_values > 0 ? transforms_in_groups(planner, work)
                                         : transforms_in_lanes(planner, work);
}

class ConvolveLines final : public Work {
 public:
  ConvolveLines(Planner& planner, const compute_convolve_work& work)
      : transforms_(plan_transforms(planner, work)),
        filter_{planner.scratch(transforms_->filter_bytes())} {
    const compute_convolve_axis& axis = work.axes[0];
    // The line's tiles are the rows of a fold, and are taken two at a time.
    from_ = input_tiling(work, planner.offset(0), axis.step);
    to_ = output_tiling(work, planner.offset(1), axis.step);
    from_.down = to_.down = {axis.tiles, 0, 0, 2, divide_up(axis.tiles, 2)};
    from_.across.tiles = to_.across.tiles = 1;
    pairs_ = work.batch * from_.down.tiles;
    launch_pairs_ = divide_up(planner.launch_cells(), 2 * axis.length);

    const Memory kernel = upload_kernel(planner, work);
    Tiling taps = kernel_tiling(work);
    taps.down = {};
    transforms_->filter_lines(Runner(planner.queue()), 0, 1, {kernel.get(), taps},
                              {kernel.get(), to_},
                              {filter_.spectrum, 1 / static_cast<double>(axis.length)});
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    for (int64_t first = 0; first < pairs_; first += launch_pairs_) {
      const int64_t pairs = std::min(launch_pairs_, pairs_ - first);
      transforms_->filter_lines(runner, first, pairs, {operands[0], from_}, {operands[1], to_},
                                filter_);
      runner.reached(first + pairs, pairs_);
    }
  }

 private:
  std::unique_ptr<Transforms> transforms_;
  Filter filter_;
  Tiling from_, to_;
  int64_t pairs_ = 0;
  int64_t launch_pairs_ = 1;
};

class ConvolveGrids final : public Work {
 public:
  ConvolveGrids(Planner& planner, const compute_convolve_work& work)
      : axes_(three_axes(work)),
        is_3d_(work.rank == 3),
        transforms_(plan_transforms(planner, work)),
        from_(input_tiling(work, planner.offset(0), work.fold)),
        to_(output_tiling(work, planner.offset(1), work.fold)),
        tiles_(work.batch * axes_[0].tiles * axes_[1].tiles * axes_[2].tiles) {
    const int64_t cells =
        std::min(int64_t{1} << planner.tuning().fft_pass_log2, planner.launch_cells());
    const int64_t plane = axes_[1].length * axes_[2].length;
    pass_tiles_ = std::clamp<int64_t>(cells / (axes_[0].length * plane), 1, max_down);
    pass_tiles_ = divide_up(tiles_, divide_up(tiles_, pass_tiles_));
    slab_planes_ = divide_up(planner.launch_cells(), pass_tiles_ * plane);
    spectra_ = planner.scratch(pass_tiles_ * transforms_->tile_bytes());
    filter_ = transform_kernel(planner, {upload_kernel(planner, work).get(), kernel_tiling(work)});
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    const Cells in = cells(cells_with_data(axes_[0]), cells_with_data(axes_[1]));
    const Cells out = cells(axes_[0].step, axes_[1].step);
    for (int64_t first = 0; first < tiles_; first += pass_tiles_) {
      const int64_t tiles = std::min(pass_tiles_, tiles_ - first);
      for_slabs(first, tiles, in, [&](const Slab& slab) {
        transforms_->to_spectra(runner, slab, {operands[0], from_}, spectra_);
      });
      transforms_->filter(runner, tiles, in.filtered, out.filtered, spectra_, filter_);
      for_slabs(first, tiles, out, [&](const Slab& slab) {
        transforms_->to_rows(runner, slab, spectra_, {operands[1], to_});
      });
      runner.reached(first + tiles, tiles_);
    }
  }

 private:
  // How much of a tile is in use.
  struct Cells {
    int32_t planes;
    int32_t rows;
    int32_t filtered;  // Along the first axis.
  };

  [[nodiscard]] Cells cells(int64_t planes, int64_t rows) const {
    rows = round_up(rows, 2);
    return {static_cast<int32_t>(planes), static_cast<int32_t>(rows),
            static_cast<int32_t>(is_3d_ ? planes : rows)};
  }

  template <class Pass>
  void for_slabs(int64_t first_tile, int64_t tiles, const Cells& used, const Pass& pass) const {
    const auto planes =
        static_cast<int32_t>(divide_up(used.planes, divide_up(used.planes, slab_planes_)));
    for (int32_t first = 0; first < used.planes; first += planes) {
      pass({first_tile, tiles, first, std::min(planes, used.planes - first), used.rows});
    }
  }

  Filter transform_kernel(Planner& planner, const TiledGrid& taps) {
    const Runner runner(planner.queue());
    const Cells all = cells(axes_[0].length, axes_[1].length);
    for_slabs(0, 1, all,
              [&](const Slab& slab) { transforms_->to_spectra(runner, slab, taps, spectra_); });
    // Untangling doubles both spectra, and the inverse transforms are unscaled.
    const auto divisor =
        static_cast<double>(4 * axes_[0].length * axes_[1].length * axes_[2].length);
    const Memory spectrum = planner.scratch(transforms_->filter_bytes());
    transforms_->filter(runner, 1, all.filtered, 0, spectra_, {spectrum, 1 / divisor});
    return {spectrum};
  }

  std::array<compute_convolve_axis, 3> axes_;
  bool is_3d_;
  std::unique_ptr<Transforms> transforms_;
  Tiling from_, to_;
  int64_t tiles_;
  int64_t pass_tiles_ = 1;
  int64_t slab_planes_ = 1;
  Memory spectra_;
  Filter filter_;
};

}  // namespace

std::unique_ptr<Work> plan_convolve(Planner& planner) {
  const auto& work = planner.descriptor<compute_convolve_work>();
  if (work.route == COMPUTE_ROUTE_DIRECT) return plan_direct_convolve(planner);
  if (work.route == COMPUTE_ROUTE_WHOLE) return plan_whole_convolve(planner);
  if (work.rank == 1) return std::make_unique<ConvolveLines>(planner, work);
  return std::make_unique<ConvolveGrids>(planner, work);
}

}  // namespace libcompute::opencl
