// The rounds of fill.cl. The host reads a count after most steps, to size the next.
#include <optional>

#include "opencl/grid/cells.hpp"

namespace libcompute::opencl {
namespace {

// A link is 32 bits, and names a cell or one of up to half as many basins.
constexpr int64_t max_cells = 2'800'000'000;

// As in fill.cl.
enum Rule : int32_t { default_outlets, marked_outlets, marked_holes };
// As in fill_cpu.cl.
constexpr int64_t tile_rows = 64;
constexpr int64_t tile_columns = 256;

[[noreturn]] void fail_to_converge() {
  fail(COMPUTE_DEVICE_ERROR, "the fill does not converge, so the device computes wrongly");
}

struct Kernels {
  LinearKernel descend, follow, open_round, bid, join, close_round, flood, clear_count;
  int32_t words;

  Kernels(const Planner& planner, const compute_grid& grid, bool holes)
      : words(!holes && element_bytes(planner.operand(0).dtype) == 8 ? 2 : 1) {
    const bool by_edges = planner.tuning().kernels() == KernelSet::cpu;
    Program program = cell_program({"fill"}, planner.operand(0).dtype, grid, false,
                                   {{"HOLES", holes}, {"WORDS", words}, {"BY_EDGES", by_edges}});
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
};

class Fill final : public Work {
 public:
  explicit Fill(Planner& planner)
      : work_(planner.descriptor<compute_fill_work>()),
        cells_(work_.grid.rows * work_.grid.columns),
        grid_offset_(planner.offset(0)),
        out_offset_(planner.offset(1)),
        most_(planner.launch_cells() / 2),
        tiles_(planner.tuning().kernels() == KernelSet::cpu
                   ? divide_up(work_.grid.rows, tile_rows) *
                         divide_up(work_.grid.columns, tile_columns)
                   : 0),
        rule_(work_.outlets != nullptr            ? marked_outlets
              : work_.holes == COMPUTE_HOLES_WALL ? marked_holes
                                                  : default_outlets),
        ground_(planner, work_.grid, false) {
    if (cells_ > max_cells)
      fail(COMPUTE_UNSUPPORTED, "a device fills at most {} cells; the grid has {}", max_cells,
           cells_);
    if (rule_ == marked_holes) holes_.emplace(planner, work_.grid, true);
    marks_ = rule_ == marked_outlets ? planner.upload(work_.outlets, cells_)
                                     : planner.scratch(rule_ == marked_holes ? cells_ : 0);
    // No two pits are neighbours.
    const int64_t basin_bytes = 4 * (divide_up(cells_, 2) + 1);
    for (Memory* memory : {&links_, &list_}) *memory = planner.scratch(4 * cells_);
    border_ = planner.scratch((tiles_ > 0 ? 8 : 4) * cells_);
    for (Memory* memory : {&components_, &joins_, &spare_joins_})
      *memory = planner.scratch(basin_bytes);
    levels_ = planner.scratch(ground_.words * basin_bytes);
    bids_ = planner.scratch((ground_.words + 1) * basin_bytes);
    counter_ = planner.scratch(8);
  }

  void run(std::span<const cl_mem> operands, const Runner& runner) override {
    const int64_t parts = holes_ ? 2 : 1;
    if (holes_)
      contract(*holes_, runner.part(0, parts), operands[0], default_outlets,
               {marks_.get(), 0, counter_.get()});
    contract(ground_, runner.part(parts - 1, parts), operands[0], rule_,
             {operands[1], out_offset_, operands[2]});
  }

 private:
  struct Outputs {
    cl_mem out;
    int64_t offset;
    cl_mem unreached;
  };

  // Gives what a launch adds to the counter.
  template <class Launch>
  int64_t counted(Kernels& k, const Runner& quiet, const Launch& launch) {
    quiet.launch(k.clear_count.kernel, 1, 1, 1, counter_);
    launch();
    uint32_t count = 0;
    quiet.queue().read(counter_, 0, &count, sizeof count);
    return count;
  }

  void follow(Kernels& k, const Runner& quiet, int64_t count, Memory& links, Memory& spare) {
    // Seven passes of 32 steps reach the end of any chain.
    for (int pass = 0; pass < 8; ++pass) {
      const int64_t unfinished = counted(
          k, quiet, [&] { quiet.in_pieces(k.follow, count, most_, links, spare, counter_); });
      std::swap(links, spare);
      if (unfinished == 0) return;
    }
    fail_to_converge();
  }

  void contract(Kernels& k, const Runner& runner, cl_mem grid, Rule rule, const Outputs& outputs) {
    const Runner quiet(runner.queue());
    const auto with_grid = [&](const auto& launch) {
      return launch(grid, grid_offset_, static_cast<uint32_t>(work_.grid.rows),
                    static_cast<uint32_t>(work_.grid.columns), work_.grid.nodata_bits,
                    int32_t{work_.neighbours == 8});
    };
    const int64_t basins =
        1 + counted(k, quiet, [&] {
          with_grid([&](const auto&... g) {
            quiet.in_pieces(k.descend, cells_, most_, g..., marks_, rule, links_, counter_);
          });
        });
    follow(k, quiet, cells_, links_, list_);

    int64_t listed = cells_;
    // Tiles keep their edges in `border_`, and their counts in `list_`.
    const auto bid = [&](int32_t stage, bool has_list) {
      const bool by_tiles = tiles_ > 0;
      with_grid([&](const auto&... g) {
        quiet.in_pieces(k.bid, by_tiles ? tiles_ : listed,
                        by_tiles ? most_ / (tile_rows * tile_columns) : most_, g..., links_,
                        components_, basins, bids_, stage, by_tiles ? border_ : list_,
                        int32_t{has_list}, by_tiles ? list_ : border_, counter_);
      });
    };
    for (int32_t round = 0;; ++round) {
      quiet.in_pieces(k.open_round, basins, most_, bids_, int32_t{round == 0}, components_,
                      levels_);
      listed = counted(k, quiet, [&] { bid(0, round > 0); });
      if (listed == 0) break;
      // Every round at least halves the components that can still join another.
      if (round > 32) fail_to_converge();
      if (tiles_ == 0) std::swap(list_, border_);
      for (int32_t stage = 1; stage <= k.words; ++stage) bid(stage, true);
      quiet.in_pieces(k.join, basins, most_, bids_, joins_);
      follow(k, quiet, basins, joins_, spare_joins_);
      quiet.in_pieces(k.close_round, basins, most_, bids_, joins_, components_, levels_);
      runner.reached(cells_ - listed, cells_);
    }
    quiet.launch(k.clear_count.kernel, 1, 1, 1, outputs.unreached);
    with_grid([&](const auto&... g) {
      quiet.in_pieces(k.flood, cells_, most_, g..., links_, components_, levels_, outputs.out,
                      outputs.offset, outputs.unreached);
    });
    runner.reached(1, 1);
  }

  compute_fill_work work_;
  int64_t cells_;
  int64_t grid_offset_;
  int64_t out_offset_;
  int64_t most_;
  int64_t tiles_;  // Of fill_cpu.cl, or 0 where cells bid.
  Rule rule_;
  Kernels ground_;
  std::optional<Kernels> holes_;
  Memory marks_, links_, list_, border_, components_, joins_, spare_joins_, levels_, bids_,
      counter_;
};

}  // namespace

std::unique_ptr<Work> plan_fill(Planner& planner) { return std::make_unique<Fill>(planner); }

}  // namespace libcompute::opencl
