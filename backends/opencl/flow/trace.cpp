#include "opencl/flow/trace.hpp"

#include <bit>

#include "base/flow_faults.hpp"

namespace libcompute::opencl {
namespace {

// As in flow_trace.cl.
constexpr int64_t tile_side = 32;
constexpr int64_t tile_nodes = 4 * tile_side;
constexpr int64_t run_cells = 256;

int64_t cell_of_node(int64_t node, int64_t columns) {
  const int64_t across = divide_up(columns, tile_side);
  const auto [edge, along] = std::div(node % tile_nodes, tile_side);
  const int64_t y =
      node / tile_nodes / across * tile_side + (edge < 2 ? edge * (tile_side - 1) : along);
  const int64_t x =
      node / tile_nodes % across * tile_side + (edge < 2 ? along : (edge - 2) * (tile_side - 1));
  return y * columns + x;
}

}  // namespace

Trace::Trace(Planner& planner, const compute_flow_work& work)
    : faults(planner.scratch(sizeof(Faults))),
      work_(work),
      points_(work.points, work.points + work.point_count),
      cells_(work.grid.rows * work.grid.columns),
      tiles_(divide_up(work.grid.rows, tile_side) * divide_up(work.grid.columns, tile_side)),
      most_(planner.launch_cells() / 2),
      weights_offset_(planner.offset(work.has_weights)),
      out_offset_(planner.offset(1 + work.has_weights)),
      has_sums_(work.result == COMPUTE_FLOW_ACCUMULATION),
      has_real_weights_(work.has_weights != 0 && is_real_float(planner.operand(1).dtype)) {
  const int64_t nodes = tiles_ * tile_nodes;
  if (std::max(nodes, cells_) > INT32_MAX)
    fail(COMPUTE_UNSUPPORTED,
         "a device routes at most 2^31 - 1 cells at once, counted in whole tiles of 32x32");
  const int64_t words = has_sums_ ? 1 + work.has_weights : 0;
  const Program program{
      {"ways", "flow_trace"},
      {{"SUMS", words},
       {"WEIGHT", work.has_weights * 8 * element_bytes(planner.operand(work.has_weights).dtype)},
       {"REAL_WEIGHTS", has_real_weights_}}};
  // A CPU's work-items only take turns.
  const int64_t group = planner.tuning().kernels() == KernelSet::cpu ? 1 : planner.tuning().group;
  const auto build = [&](std::initializer_list<const char*> names) {
    for (const char* name : names) kernels_[name] = planner.build_linear(program, name, group);
  };
  build({"clear_nodes", "link_tiles", "double_links"});
  if (has_real_weights_) build({"find_exponent"});
  if (has_sums_) build({"take_gains", "accumulate"});
  if (work.result == COMPUTE_FLOW_BASINS)
    build({"count_outlets", "sum_counts", "number_outlets", "place_points", "label"});
  for (Memory* memory : {&links_, &doubled_}) *memory = planner.scratch(4 * nodes);
  for (Memory* memory : {&inflows_, &gains_}) *memory = planner.scratch(4 * words * nodes);
  if (work.result != COMPUTE_FLOW_BASINS) return;
  for (Memory* memory : {&counts_, &before_})
    *memory = planner.scratch(4 * divide_up(cells_, run_cells));
  if (!points_.empty()) device_points_ = planner.upload(points_.data(), std::ssize(points_) * 8);
}

void Trace::begin(Queue& queue) const {
  constexpr Faults none;
  queue.write(faults, 0, &none, sizeof none);
}

void Trace::number_ends(const Memory& ways, cl_mem out, const Runner& quiet) {
  const int64_t runs = divide_up(cells_, run_cells);
  const auto cells = static_cast<uint32_t>(cells_);
  quiet.in_pieces(kernels_["count_outlets"], runs, most_ / run_cells, ways, cells, counts_);
  LinearKernel& sum = kernels_["sum_counts"];
  quiet.launch(sum.kernel, sum.group, 1, 1, static_cast<uint32_t>(runs), counts_, before_);
  quiet.in_pieces(kernels_["number_outlets"], runs, most_ / run_cells, ways, cells, counts_,
                  before_, int32_t{work_.points == nullptr}, out, out_offset_);
  if (!points_.empty())
    quiet.over(kernels_["place_points"], std::ssize(points_), device_points_, ways, out,
               out_offset_, faults);
}

void Trace::double_links(const Runner& quiet) {
  const int64_t nodes = tiles_ * tile_nodes;
  const int64_t columns = work_.grid.columns;
  const int64_t first = work_.first_row * columns;
  for (int64_t reach = 2;; reach *= 2) {
    quiet.in_pieces(kernels_["double_links"], nodes, most_, links_, doubled_, inflows_, gains_,
                    faults);
    std::swap(links_, doubled_);
    if (has_sums_) quiet.in_pieces(kernels_["take_gains"], nodes, most_, inflows_, gains_);
    Faults found;
    quiet.queue().read(faults, 0, &found, sizeof found);
    if (found.code != UINT32_MAX) reject_code(first + found.code, columns);
    if (found.cycle != UINT32_MAX) reject_cycle(first + found.cycle, columns);
    if (found.dry_point != UINT32_MAX)
      reject_dry_point(first + points_.at(found.dry_point), columns);
    if (found.unfinished == UINT32_MAX) return;
    // No path without a cycle is this long.
    if (reach > nodes) reject_cycle(first + cell_of_node(found.unfinished, columns), columns);
    found.unfinished = UINT32_MAX;
    quiet.queue().write(faults, 0, &found, sizeof found);
  }
}

void Trace::run(const Memory& ways, std::span<const cl_mem> operands, const Runner& runner) {
  const Runner quiet(runner.queue());
  cl_mem weights = operands[work_.has_weights];
  cl_mem out = operands[1 + work_.has_weights];
  const auto rows = static_cast<uint32_t>(work_.grid.rows);
  const auto columns = static_cast<uint32_t>(work_.grid.columns);
  const auto headroom = static_cast<int32_t>(62 - std::bit_width<uint64_t>(cells_ - 1));
  const auto over_tiles = [&](const Runner& by, const char* name, const auto&... arguments) {
    LinearKernel& kernel = kernels_[name];
    by.in_pieces(kernel, tiles_ * kernel.group, most_ / (tile_side * tile_side) * kernel.group,
                 ways, rows, columns, arguments...);
  };
  if (has_real_weights_) {
    LinearKernel& find = kernels_["find_exponent"];
    quiet.launch(find.kernel, find.group, divide_up(cells_, 64 * find.group), 1, int64_t{0}, cells_,
                 weights, weights_offset_, faults);
  }
  if (work_.result == COMPUTE_FLOW_BASINS) number_ends(ways, out, quiet);
  quiet.in_pieces(kernels_["clear_nodes"], tiles_ * tile_nodes, most_, links_, inflows_, gains_);
  over_tiles(runner.part(0, 2), "link_tiles", weights, weights_offset_, headroom, faults, links_,
             inflows_);
  double_links(quiet);
  if (has_sums_)
    over_tiles(runner.part(1, 2), "accumulate", weights, weights_offset_, headroom, faults,
               inflows_, out, out_offset_);
  if (work_.result == COMPUTE_FLOW_BASINS)
    over_tiles(runner.part(1, 2), "label", links_, out, out_offset_);
}

}  // namespace libcompute::opencl
