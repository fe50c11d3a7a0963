// The stencil for a footprint, in one pass, or for a rectangle. A small rectangle takes one pass
// too, and each further pass triples its sides.
#include <bit>

#include "opencl/cells.hpp"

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
        grid_offset_(planner.offset(0)) {}

  [[nodiscard]] Program program(std::vector<Define> defines) const {
    return cell_program("stencil_window", dtype_, work_.grid, work_.maximum != 0,
                        std::move(defines));
  }

  struct Place {
    cl_mem memory;
    int64_t offset;
  };

  // Calls `launch` with the GRID_PARAMETERS of stencil_window.cl.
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

 private:
  int64_t grid_offset_;
};

class Footprint final : public WindowStencil {
 public:
  explicit Footprint(Planner& planner)
      : WindowStencil(planner),
        kernel_(planner.build_linear(program({{"FOOTPRINT", 1}}), "footprint")) {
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
      runner.in_pieces(kernel_, int64_t{rows_} * columns_, launch_cells_ / divide_up(count_, 9),
                       grid..., work_.edge, offsets_, count_);
    });
  }

 private:
  LinearKernel kernel_;
  Memory offsets_;
  int32_t count_ = 0;
};

class Rectangle final : public WindowStencil {
 public:
  explicit Rectangle(Planner& planner) : WindowStencil(planner) {
    const int64_t size = element_bytes(dtype_);
    const auto group = static_cast<int64_t>(
        std::bit_floor(static_cast<uint64_t>(planner.group_size(planner.tuning().group))));
    if (group < 4)
      fail(COMPUTE_NO_DEVICE, "a rectangular stencil needs groups of at least 4 work-items");
    tile_rows_ = std::min<int64_t>(group, 32);
    while (tile_rows_ * (group + 1) * size > planner.local_bytes() && tile_rows_ > 1)
      tile_rows_ /= 2;

    const int64_t largest = std::clamp<int64_t>(group / 4, 3, 32);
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
    tile_span_ = group - (side_of(reach, 1) - 1);
    first_ = planner.build_linear(
        program({{"HEIGHT", side_of(reach, 0)},
                 {"WIDTH", side_of(reach, 1)},
                 {"ABOVE", reach[0]},
                 {"LEFT", reach[2]},
                 {"ROWS", tile_rows_},
                 {"EDGE", work_.edge == COMPUTE_EDGE_CONSTANT ? work_.edge : later_edge}}),
        "rectangle", group);
    while (reach != goal) {
      Reach places{};
      for (size_t side = 0; side < places.size(); ++side)
        places[side] = std::min(goal[side] - reach[side], side_of(reach, side / 2));
      for (size_t side = 0; side < places.size(); ++side) reach[side] += places[side];
      passes_.push_back(places);
    }
    if (passes_.empty()) return;
    enlarge_ = planner.build_linear(
        program({{"ENLARGE", 1}, {"ROWS", enlarge_rows}, {"EDGE", later_edge}}), "enlarge");
    spare_ = planner.scratch(size * rows_ * columns_);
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
            .in_pieces(enlarge_, divide_up(rows_, enlarge_rows) * columns_,
                       launch_cells_ / enlarge_rows, grid..., from.memory, from.offset,
                       passes_[pass - 1]);
      });
    }
  }

 private:
  // Cells up, down, left and right of the centre.
  using Reach = std::array<int32_t, 4>;
  static int32_t side_of(const Reach& reach, size_t axis) {
    return reach[2 * axis] + 1 + reach[2 * axis + 1];
  }

  static constexpr int64_t enlarge_rows = 4;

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
