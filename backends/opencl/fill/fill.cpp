// The host reads a count after most steps, to size the next.
#include "opencl/fill/fill.hpp"

namespace libcompute::opencl {
namespace {

// A link is 32 bits, and names a cell or one of up to half as many basins.
constexpr int64_t max_cells = 2'800'000'000;

// As in fill_cpu.cl.
constexpr int64_t tile_rows = 64;
constexpr int64_t tile_columns = 256;

[[noreturn]] void fail_to_converge() {
  fail(COMPUTE_DEVICE_ERROR, "the fill does not converge, so the device computes wrongly");
}

int32_t words_of(const Planner& planner, bool holes) {
  return !holes && element_bytes(planner.operand(0).dtype) == 8 ? 2 : 1;
}

class LevelFill final : public Work {
 public:
  explicit LevelFill(Planner& planner)
      : fill_(planner, planner.descriptor<compute_fill_work>(), true),
        out_offset_(planner.offset(1)) {}

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    const int64_t parts = fill_.rule == Fill::marked_holes ? 2 : 1;
    fill_.mark_outlets(operands[0], runner.part(0, parts));
    fill_.fill(operands[0], {operands[1], out_offset_, operands[2]}, runner.part(parts - 1, parts));
  }

 private:
  Fill fill_;
  int64_t out_offset_;
};

}  // namespace

Program terrain_program(const Planner& planner, const compute_grid& grid,
                        std::vector<std::string_view> files, bool holes) {
  files.insert(files.begin(), "terrain");
  return cell_program(std::move(files), planner.operand(0).dtype, grid, false,
                      {{"HOLES", holes}, {"WORDS", words_of(planner, holes)}});
}

Fill::Kernels::Kernels(const Planner& planner, const compute_grid& grid, bool holes)
    : words(words_of(planner, holes)) {
  const bool by_edges = planner.tuning().kernels() == KernelSet::cpu;
  Program program = terrain_program(planner, grid, {"fill"}, holes);
  program.defines.emplace_back("BY_EDGES", by_edges);
  if (by_edges) program.files.emplace_back("fill_cpu");
  for (const auto& [kernel, name] : {std::pair(&descend, "descend"),
                                     {&follow, "follow"},
                                     {&open_round, "open_round"},
                                     {&bid, by_edges ? "bid_edges" : "bid"},
                                     {&join, "join"},
                                     {&close_round, "close_round"},
                                     {&flood, "flood"},
                                     {&clear_count, "clear_count"}}) {
    *kernel = planner.build_linear(program, name);
  }
  if (by_edges) bid.group = 1;
}

Fill::Fill(Planner& planner, const compute_fill_work& work, bool fills)
    : cells(work.grid.rows * work.grid.columns),
      most(planner.launch_cells() / 2),
      rule(work.outlets != nullptr            ? marked_outlets
           : work.holes == COMPUTE_HOLES_WALL ? marked_holes
                                              : default_outlets),
      work_(work),
      grid_offset_(planner.offset(0)),
      tiles_(planner.tuning().kernels() == KernelSet::cpu
                 ? divide_up(work.grid.rows, tile_rows) * divide_up(work.grid.columns, tile_columns)
                 : 0) {
  if (cells > max_cells)
    fail(COMPUTE_UNSUPPORTED, "a device fills at most {} cells; the grid has {}", max_cells, cells);
  if (fills) ground_.emplace(planner, work.grid, false);
  if (rule == marked_holes) holes_.emplace(planner, work.grid, true);
  marks = rule == marked_outlets ? planner.upload(work.outlets, cells)
                                 : planner.scratch(rule == marked_holes ? cells : 0);
  if (!ground_ && !holes_) return;
  // No two pits are neighbours.
  const int64_t basin_bytes = 4 * (divide_up(cells, 2) + 1);
  const int64_t words = words_of(planner, !fills);
  for (Memory* memory : {&links_, &list_}) *memory = planner.scratch(4 * cells);
  border_ = planner.scratch((tiles_ > 0 ? 8 : 4) * cells);
  for (Memory* memory : {&components_, &joins_, &spare_joins_})
    *memory = planner.scratch(basin_bytes);
  levels_ = planner.scratch(words * basin_bytes);
  bids_ = planner.scratch((words + 1) * basin_bytes);
  counter_ = planner.scratch(8);
}

void Fill::mark_outlets(cl_mem grid, const Runner& runner) {
  if (holes_) contract(*holes_, runner, grid, default_outlets, {marks.get(), 0, counter_.get()});
}

template <class Launch>
int64_t Fill::counted(Kernels& k, const Runner& quiet, const Launch& launch) {
  quiet.launch(k.clear_count.kernel, 1, 1, 1, counter_);
  launch();
  uint32_t count = 0;
  quiet.queue().read(counter_, 0, &count, sizeof count);
  return count;
}

void Fill::follow(Kernels& k, const Runner& quiet, int64_t count, Memory& links, Memory& spare) {
  // Seven passes of 32 steps reach the end of any chain.
  for (int pass = 0; pass < 8; ++pass) {
    const int64_t unfinished =
        counted(k, quiet, [&] { quiet.in_pieces(k.follow, count, most, links, spare, counter_); });
    std::swap(links, spare);
    if (unfinished == 0) return;
  }
  fail_to_converge();
}

void Fill::contract(Kernels& k, const Runner& runner, cl_mem grid, Rule by,
                    const Outputs& outputs) {
  const Runner quiet(runner.queue());
  const int64_t basins =
      1 + counted(k, quiet, [&] {
        with_grid(grid, grid_offset_, [&](const auto&... g) {
          quiet.in_pieces(k.descend, cells, most, g..., marks, by, links_, counter_);
        });
      });
  follow(k, quiet, cells, links_, list_);

  int64_t listed = cells;
  // Tiles keep their edges in `border_`, and their counts in `list_`.
  const auto bid = [&](int32_t stage, bool has_list) {
    const bool by_tiles = tiles_ > 0;
    with_grid(grid, grid_offset_, [&](const auto&... g) {
      quiet.in_pieces(k.bid, by_tiles ? tiles_ : listed,
                      by_tiles ? most / (tile_rows * tile_columns) : most, g..., links_,
                      components_, basins, bids_, stage, by_tiles ? border_ : list_,
                      int32_t{has_list}, by_tiles ? list_ : border_, counter_);
    });
  };
  for (int32_t round = 0;; ++round) {
    quiet.in_pieces(k.open_round, basins, most, bids_, int32_t{round == 0}, components_, levels_);
    listed = counted(k, quiet, [&] { bid(0, round > 0); });
    if (listed == 0) break;
    // Every round at least halves the components that can still join another.
    if (round > 32) fail_to_converge();
    if (tiles_ == 0) std::swap(list_, border_);
    for (int32_t stage = 1; stage <= k.words; ++stage) bid(stage, true);
    quiet.in_pieces(k.join, basins, most, bids_, joins_);
    follow(k, quiet, basins, joins_, spare_joins_);
    quiet.in_pieces(k.close_round, basins, most, bids_, joins_, components_, levels_);
    runner.reached(cells - listed, cells);
  }
  quiet.launch(k.clear_count.kernel, 1, 1, 1, outputs.unreached);
  with_grid(grid, grid_offset_, [&](const auto&... g) {
    quiet.in_pieces(k.flood, cells, most, g..., links_, components_, levels_, outputs.out,
                    outputs.offset, outputs.unreached);
  });
  runner.reached(1, 1);
}

std::unique_ptr<Work> plan_fill(Planner& planner) {
  if (planner.descriptor<compute_fill_work>().epsilon > 0) return plan_sloping_fill(planner);
  return std::make_unique<LevelFill>(planner);
}

}  // namespace libcompute::opencl
