// The convolution in tiles: which of them go through the passes, and when.
#include "opencl/convolve/taps.hpp"
#include "opencl/fft/transforms.hpp"
#include "opencl/workloads.hpp"

namespace libcompute::opencl {
namespace {

// The cells of a tile that can be non-zero.
int64_t cells_with_data(const EdgedAxis& axis) {
  const bool ends_with_grid = axis.rule == COMPUTE_EDGE_IGNORE && axis.tiles == 1;
  return ends_with_grid ? std::min(axis.extent - axis.start, axis.length) : axis.length;
}

std::unique_ptr<Transforms> plan_transforms(Planner& planner, const compute_convolve_work& work) {
  return planner.tuning().fft_values > 0 ? transforms_in_groups(planner, work)
                                         : transforms_in_lanes(planner, work);
}

class ConvolveLines final : public TransformedWork {
 public:
  ConvolveLines(Planner& planner, const compute_convolve_work& work)
      : TransformedWork(planner, work),
        transforms_(plan_transforms(planner, work)),
        taps_(kernel_tiling(work)) {
    const compute_convolve_axis& axis = work.axes[0];
    // The line's tiles are the rows of a fold, and those of a real line are taken two at a time.
    const int64_t rows = packing_of(work) == Packing::row_pairs ? 2 : 1;
    from_ = input_tiling(planner, work, work.in_halves != 0 ? 0 : axis.step);
    to_ = output_tiling(planner, work, from_.fold);
    from_.down = to_.down = {axis.tiles, 0, rows, divide_up(axis.tiles, rows)};
    from_.across.tiles = to_.across.tiles = 1;
    taps_.down = {};
    count_ = work.batch * from_.down.tiles;
    per_launch_ = divide_up(planner.launch_cells(), 2 * axis.length);
    filter_ = {planner.scratch(transforms_->filter_bytes(kernels_)), gains_,
               per_kernel(work, from_.down.tiles)};
    normaliser_ = 1 / static_cast<double>(axis.length * (work.in_halves + 1));
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    filter(runner, count_, {operands[0], from_}, {operands[1], to_}, filter_);
  }

 private:
  void transform_taps(cl_mem taps, const Runner& runner) override {
    filter(runner, kernels_, {taps, taps_}, {taps, to_}, {filter_.spectra, gains_, 1, normaliser_});
  }

  void filter(const Runner& runner, int64_t count, const TiledGrid& grid, const TiledGrid& out,
              const Filter& filter) {
    for (int64_t first = 0; first < count; first += per_launch_) {
      const int64_t some = std::min(per_launch_, count - first);
      transforms_->filter_lines(runner, first, some, grid, out, filter);
      runner.reached(first + some, count);
    }
  }

  std::unique_ptr<Transforms> transforms_;
  Filter filter_;
  Tiling from_, to_, taps_;
  int64_t count_ = 0;  // Of transforms.
  int64_t per_launch_ = 1;
  double normaliser_ = 1;
};

class ConvolveGrids final : public TransformedWork {
 public:
  ConvolveGrids(Planner& planner, const compute_convolve_work& work)
      : TransformedWork(planner, work),
        axes_(three_axes(work)),
        is_3d_(work.rank == 3),
        transforms_(plan_transforms(planner, work)),
        from_(input_tiling(planner, work, work.fold)),
        to_(output_tiling(planner, work, work.fold)),
        taps_(kernel_tiling(work)),
        tiles_(work.batch * axes_[0].tiles * axes_[1].tiles * axes_[2].tiles) {
    const int64_t cells =
        std::min(int64_t{1} << planner.tuning().fft_pass_log2, planner.launch_cells());
    const int64_t plane = axes_[1].length * axes_[2].length;
    pass_tiles_ = std::clamp<int64_t>(cells / (axes_[0].length * plane), 1, max_down);
    pass_tiles_ = divide_up(tiles_, divide_up(tiles_, pass_tiles_));
    slab_planes_ = divide_up(planner.launch_cells(), pass_tiles_ * plane);
    spectra_ = planner.scratch(pass_tiles_ * transforms_->tile_bytes());
    filter_ = {planner.scratch(transforms_->filter_bytes(kernels_)), gains_,
               per_kernel(work, tiles_ / work.batch)};
    // The inverse transforms are unscaled, and untangling doubles both spectra of real cells.
    normaliser_ = 1 / static_cast<double>((work.is_complex != 0 ? 1 : 4) * axes_[0].length * plane);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    const Cells in = cells(cells_with_data(axes_[0]), cells_with_data(axes_[1]));
    const Cells out = cells(axes_[0].step, axes_[1].step);
    for (int64_t first = 0; first < tiles_; first += pass_tiles_) {
      const int64_t tiles = std::min(pass_tiles_, tiles_ - first);
      for_slabs(first, tiles, in, [&](const Slab& slab) {
        transforms_->to_spectra(runner, slab, {operands[0], from_}, spectra_);
      });
      transforms_->filter(runner, first, tiles, in.filtered, out.filtered, spectra_, filter_);
      for_slabs(first, tiles, out, [&](const Slab& slab) {
        transforms_->to_rows(runner, slab, spectra_, {operands[1], to_}, filter_);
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

  void transform_taps(cl_mem taps, const Runner& runner) override {
    const Cells all = cells(axes_[0].length, axes_[1].length);
    for (int64_t first = 0; first < kernels_; first += pass_tiles_) {
      const int64_t tiles = std::min(pass_tiles_, kernels_ - first);
      for_slabs(first, tiles, all, [&](const Slab& slab) {
        transforms_->to_spectra(runner, slab, {taps, taps_}, spectra_);
      });
      transforms_->filter(runner, first, tiles, all.filtered, 0, spectra_,
                          {filter_.spectra, gains_, 1, normaliser_});
    }
  }

  std::array<EdgedAxis, 3> axes_;
  bool is_3d_;
  std::unique_ptr<Transforms> transforms_;
  Tiling from_, to_, taps_;
  int64_t tiles_;
  int64_t pass_tiles_ = 1;
  int64_t slab_planes_ = 1;
  double normaliser_ = 1;
  Memory spectra_;
  Filter filter_;
};

std::unique_ptr<Work> plan_route(Planner& planner) {
  const auto& work = planner.descriptor<compute_convolve_work>();
  if (work.route == COMPUTE_ROUTE_DIRECT) return plan_direct_convolve(planner);
  if (work.route == COMPUTE_ROUTE_WHOLE) return plan_whole_convolve(planner);
  if (work.rank == 1) return std::make_unique<ConvolveLines>(planner, work);
  return std::make_unique<ConvolveGrids>(planner, work);
}

}  // namespace

std::unique_ptr<Work> plan_convolve(Planner& planner) {
  return with_taps(plan_route(planner), planner);
}

}  // namespace libcompute::opencl
