// The stencil for a footprint, in one pass, or for a rectangle. A small rectangle takes one pass
// too, and each further pass triples its sides.
#include <bit>

#include "opencl/grid/cells.hpp"

namespace libcompute::opencl {
namespace {

class WindowStencil : public Work {
 protected:
  explicit WindowStencil(const Planner& planner)
      : work_(planner.descriptor<compute_stencil_work>()),
        dtype_(planner.operand(0).dtype),
        rows_(static_cast<int32_t>(work_.grid.rows)),
        columns_(static_cast<int32_t>(work_.grid.columns)),
        out_offset_(planner.offset(1)),
        launch_cells_(planner.launch_cells()),
        lanes_(planner.tuning().kernels() == KernelSet::cpu
                   ? stencil_lanes(planner.tuning(), dtype_)
                   : 1),
        grid_offset_(planner.offset(0)) {}

  // The CPU's kernels have the names and parameters of the GPU's.
  [[nodiscard]] bool in_lanes() const { return lanes_ > 1; }

  [[nodiscard]] LinearKernel build(const Planner& planner, const std::string& name,
                                   std::vector<Define> defines, int64_t group) const {
    std::vector<std::string_view> files{"stencil_edges", "stencil_window"};
    if (in_lanes()) {
      files = {"cells_cpu", "stencil_edges", "stencil_window_cpu"};
      defines.emplace_back("LANES", lanes_);
    }
    return planner.build_linear(
        cell_program(files, dtype_, work_.grid, work_.maximum != 0, std::move(defines)), name,
        in_lanes() ? 1 : group);
  }

  // The columns of a work-item that keeps `lines` lines of them, each `margin` cells longer.
  [[nodiscard]] int64_t run_for(const Planner& planner, int64_t lines, int64_t margin) const {
    if (!in_lanes()) return 1;
    const int64_t room = planner.local_bytes() / element_bytes(dtype_) / lines - margin;
    return std::max<int64_t>(std::min<int64_t>(planner.tuning().run, room) / lanes_, 1) * lanes_;
  }

  // A line of this many cells stays in the first cache.
  [[nodiscard]] int64_t short_run(const Planner& planner) const {
    return std::min(run_for(planner, 1, 0), 256 * lanes_);
  }

  struct Place {
    cl_mem memory;
    int64_t offset;
  };

  // Calls `launch` with the GRID_PARAMETERS of stencil_edges.cl.
  template <class Launch>
  void with_grid(cl_mem grid, Place out, bool is_last, const Launch& launch) const {
    launch(grid, grid_offset_, rows_, columns_, work_.grid.nodata_bits, work_.edge_bits, out.memory,
           out.offset, int32_t{is_last});
  }

  compute_stencil_work work_;  // Its footprint lasts only while planning.
  compute_dtype dtype_;
  int32_t rows_;
  int32_t columns_;
  int64_t out_offset_;
  int64_t launch_cells_;
  int64_t lanes_;

 private:
  int64_t grid_offset_;
};

class Footprint final : public WindowStencil {
 public:
  explicit Footprint(Planner& planner)
      : WindowStencil(planner),
        run_(short_run(planner)),
        kernel_(build(planner, "footprint", {{"FOOTPRINT", 1}, {"RUN", run_}},
                      planner.tuning().group)) {
    std::vector<std::array<int32_t, 2>> offsets;
    const int64_t width = work_.window[1];
    for (int64_t n = 0; n < work_.window[0] * width; ++n) {
      if (work_.footprint[n] == 0) continue;
      offsets.push_back({static_cast<int32_t>(n / width - work_.window[0] / 2),
                         static_cast<int32_t>(n % width - width / 2)});
    }
    count_ = static_cast<int32_t>(offsets.size());
    offsets_ = planner.upload(offsets.data(), offsets.size() * sizeof offsets[0]);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    with_grid(operands[0], {operands[1], out_offset_}, true, [&](const auto&... grid) {
      runner.in_pieces(kernel_, rows_ * divide_up(columns_, run_),
                       launch_cells_ * lanes_ / divide_up(count_, 9) / run_, grid..., work_.edge,
                       offsets_, count_);
    });
  }

 private:
  int64_t run_;
  LinearKernel kernel_;
  Memory offsets_;
  int32_t count_ = 0;
};

class Rectangle final : public WindowStencil {
 public:
  explicit Rectangle(Planner& planner) : WindowStencil(planner) {
    const int64_t largest = largest_side(planner);
    Reach goal{};
    Reach reach{};
    for (size_t side = 0; side < goal.size(); ++side) {
      const auto after = static_cast<int64_t>(side % 2);
      goal[side] = static_cast<int32_t>(
          std::min<int64_t>((work_.window[side / 2] - after) / 2, side < 2 ? rows_ : columns_));
      reach[side] = std::min(goal[side], static_cast<int32_t>((largest - after) / 2));
    }
    // A rectangle already holds every cell that `nearest` or `reflect` would bring into it. Later
    // passes clamp: the window at the edge covers what is left, and has met any constant.
    const int32_t later_edge =
        work_.edge == COMPUTE_EDGE_WRAP ? COMPUTE_EDGE_WRAP : COMPUTE_EDGE_NEAREST;
    plan_first_pass(planner, reach, work_.edge == COMPUTE_EDGE_CONSTANT ? work_.edge : later_edge);
    while (reach != goal) {
      Reach places{};
      for (size_t side = 0; side < places.size(); ++side)
        places[side] = std::min(goal[side] - reach[side], side_of(reach, side / 2));
      for (size_t side = 0; side < places.size(); ++side) reach[side] += places[side];
      passes_.push_back(places);
    }
    if (passes_.empty()) return;
    enlarge_rows_ = in_lanes() ? 1 : 4;
    enlarge_run_ = short_run(planner);
    enlarge_ = build(
        planner, "enlarge",
        {{"ENLARGE", 1}, {"ROWS", enlarge_rows_}, {"RUN", enlarge_run_}, {"EDGE", later_edge}},
        planner.tuning().group);
    spare_ = planner.scratch(element_bytes(dtype_) * rows_ * columns_);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    // Passes alternate between the output and the spare, so that the last one writes the output.
    Place to{operands[1], out_offset_};
    Place from{spare_.get(), 0};
    const int64_t last = std::ssize(passes_);
    if (last % 2 == 1) std::swap(to, from);

    const int64_t strips = divide_up(rows_, tile_rows_);
    const int64_t most = std::clamp<int64_t>(
        launch_cells_ / (tile_rows_ * std::max<int64_t>(columns_, tile_span_)), 1, max_down);
    for (int64_t strip = 0; strip < strips; strip += most) {
      const int64_t count = std::min(most, strips - strip);
      with_grid(operands[0], to, last == 0, [&](const auto&... grid) {
        runner.launch(first_.kernel, first_.group, divide_up(columns_, tile_span_), count,
                      static_cast<int32_t>(strip * tile_rows_), grid...);
      });
      runner.part(0, last + 1).reached(strip + count, strips);
    }
    for (int64_t pass = 1; pass <= last; ++pass) {
      std::swap(to, from);
      with_grid(operands[0], to, pass == last, [&](const auto&... grid) {
        runner.part(pass, last + 1)
            .in_pieces(enlarge_,
                       divide_up(rows_, enlarge_rows_) * divide_up(columns_, enlarge_run_),
                       launch_cells_ / (enlarge_rows_ * enlarge_run_), grid..., from.memory,
                       from.offset, passes_[pass - 1]);
      });
    }
  }

 private:
  // Cells up, down, left and right of the centre.
  using Reach = std::array<int32_t, 4>;
  static int32_t side_of(const Reach& reach, size_t axis) {
    return reach[2 * axis] + 1 + reach[2 * axis + 1];
  }

  static int64_t tile_group(const Planner& planner) {
    const auto group = static_cast<int64_t>(
        std::bit_floor(static_cast<uint64_t>(planner.group_size(planner.tuning().group))));
    if (group < 4)
      fail(COMPUTE_NO_DEVICE, "a rectangular stencil needs groups of at least 4 work-items");
    return group;
  }

  // The outputs along a tile of the CPU's first pass, which keeps a line for each row of the window
  // and two more.
  [[nodiscard]] int64_t span_in_lanes(const Planner& planner, int64_t height, int64_t width) const {
    return run_for(planner, height + 2, round_up(width - 1, lanes_) + lanes_);
  }

  // The first pass's limit, which leaves most of a tile to its outputs.
  [[nodiscard]] int64_t largest_side(const Planner& planner) const {
    if (!in_lanes()) return std::clamp<int64_t>(tile_group(planner) / 4, 3, 32);
    int64_t side = 128;
    while (side > 4 && span_in_lanes(planner, side, side) <= 4 * std::max(side, lanes_)) side /= 2;
    return side;
  }

  void plan_first_pass(const Planner& planner, const Reach& reach, int32_t edge) {
    const int64_t height = side_of(reach, 0);
    const int64_t width = side_of(reach, 1);
    std::vector<Define> defines{{"HEIGHT", height},
                                {"WIDTH", width},
                                {"ABOVE", reach[0]},
                                {"LEFT", reach[2]},
                                {"EDGE", edge}};
    const int64_t group = in_lanes() ? 1 : tile_group(planner);
    if (in_lanes()) {
      tile_rows_ = std::max<int64_t>(planner.tuning().stencil_rows, 4 * height);
      tile_span_ = span_in_lanes(planner, height, width);
      defines.emplace_back("RUN", tile_span_);
    } else {
      tile_rows_ = std::min<int64_t>(group, 32);
      while (tile_rows_ * (group + 1) * element_bytes(dtype_) > planner.local_bytes() &&
             tile_rows_ > 1)
        tile_rows_ /= 2;
      tile_span_ = group - (width - 1);
    }
    defines.emplace_back("ROWS", tile_rows_);
    first_ = build(planner, "rectangle", std::move(defines), group);
  }

  int64_t enlarge_rows_ = 1;
  int64_t enlarge_run_ = 1;
  int64_t tile_rows_ = 1;
  int64_t tile_span_ = 1;
  LinearKernel first_, enlarge_;
  std::vector<Reach> passes_;
  Memory spare_;
};

}  // namespace

std::unique_ptr<Work> plan_stencil_window(Planner& planner) {
  if (planner.descriptor<compute_stencil_work>().footprint != nullptr)
    return std::make_unique<Footprint>(planner);
  return std::make_unique<Rectangle>(planner);
}

}  // namespace libcompute::opencl
