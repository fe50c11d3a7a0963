// The stencil for a rectangle around its cell. A small one takes one pass, and each further pass
// triples its sides.
#include <bit>

#include "opencl/stencil/stencil.hpp"

namespace libcompute::opencl {
namespace {

class Rectangle final : public StencilWork {
 public:
  explicit Rectangle(Planner& planner)
      : StencilWork(planner), rows_(extents_[1]), columns_(extents_[2]) {
    const int64_t largest = largest_side(planner);
    Reach goal{};
    Reach reach{};
    for (size_t side = 0; side < goal.size(); ++side) {
      const auto after = static_cast<int64_t>(side % 2);
      goal[side] = static_cast<int32_t>(
          std::min<int64_t>((work_.window[side / 2] - after) / 2, side < 2 ? rows_ : columns_));
      reach[side] = std::min(goal[side], static_cast<int32_t>((largest - after) / 2));
    }
    // A rectangle already holds every cell that a turned or clamped edge would bring into it. Later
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
    // A line of this many cells stays in the first cache.
    enlarge_run_ = std::min(run_for(planner, 1, 0), 256 * lanes_);
    enlarge_ = build(
        planner, "enlarge",
        {{"ENLARGE", 1}, {"ROWS", enlarge_rows_}, {"RUN", enlarge_run_}, {"EDGE", later_edge}},
        planner.tuning().group);
    spare_ = planner.scratch(element_bytes(dtype_) * batch_ * rows_ * columns_);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    // Passes alternate between the output and the spare, so that the last one writes the output.
    Place to{operands[1], out_offset_};
    Place from{spare_.get(), 0};
    const int64_t last = std::ssize(passes_);
    if (last % 2 == 1) std::swap(to, from);

    const int64_t per_grid = divide_up(rows_, tile_rows_);
    const int64_t strips = batch_ * per_grid;
    const int64_t most = std::clamp<int64_t>(
        launch_cells_ / (tile_rows_ * std::max<int64_t>(columns_, tile_span_)), 1, max_down);
    for (int64_t strip = 0; strip < strips; strip += most) {
      const int64_t count = std::min(most, strips - strip);
      with_grid(operands[0], to, [&](const auto&... grid) {
        runner.launch(first_.kernel, first_.group, divide_up(columns_, tile_span_), count, strip,
                      grid..., int32_t{last == 0});
      });
      runner.part(0, last + 1).reached(strip + count, strips);
    }
    for (int64_t pass = 1; pass <= last; ++pass) {
      std::swap(to, from);
      with_grid(operands[0], to, [&](const auto&... grid) {
        runner.part(pass, last + 1)
            .in_pieces(enlarge_,
                       batch_ * divide_up(rows_, enlarge_rows_) * divide_up(columns_, enlarge_run_),
                       launch_cells_ / (enlarge_rows_ * enlarge_run_), grid...,
                       int32_t{pass == last}, from.memory, from.offset, passes_[pass - 1]);
      });
    }
  }

 private:
  // Cells up, down, left and right of the centre.
  using Reach = std::array<int32_t, 4>;
  static int32_t side_of(const Reach& reach, size_t axis) {
    return reach[2 * axis] + 1 + reach[2 * axis + 1];
  }

  // The CPU's kernels have the names and parameters of the GPU's.
  [[nodiscard]] LinearKernel build(const Planner& planner, const std::string& name,
                                   std::vector<Define> defines, int64_t group) const {
    defines.emplace_back("BATCHED", batch_ > 1);
    return planner.build_linear(
        program(in_lanes() ? "stencil_rectangle_cpu" : "stencil_rectangle", std::move(defines)),
        name, in_lanes() ? 1 : group);
  }

  // The columns of a work-item that keeps `lines` lines of them, each `margin` cells longer.
  [[nodiscard]] int64_t run_for(const Planner& planner, int64_t lines, int64_t margin) const {
    if (!in_lanes()) return 1;
    const int64_t room = planner.local_bytes() / element_bytes(dtype_) / lines - margin;
    return std::max<int64_t>(std::min<int64_t>(planner.tuning().run, room) / lanes_, 1) * lanes_;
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

  int64_t rows_, columns_;
  int64_t enlarge_rows_ = 1;
  int64_t enlarge_run_ = 1;
  int64_t tile_rows_ = 1;
  int64_t tile_span_ = 1;
  LinearKernel first_, enlarge_;
  std::vector<Reach> passes_;
  Memory spare_;
};

}  // namespace

std::unique_ptr<Work> plan_rectangle(Planner& planner) {
  return std::make_unique<Rectangle>(planner);
}

}  // namespace libcompute::opencl
