#include "workloads/stencil/job.hpp"

namespace libcompute::core {
namespace {

// Kernels add an offset to an index in 32 bits.
constexpr int64_t max_side = int64_t{1} << 30;

}  // namespace

StencilJob::StencilJob(int32_t precision, const compute_stencil_options& options, Argument grid,
                       const std::optional<Argument>& footprint)
    : precision_(precision),
      options_(options),
      cells_(grid, precision,
             options.has_nodata != 0 ? std::optional(options.nodata) : std::nullopt) {
  const bool has_window = options.window[0] != 0 || options.window[1] != 0;
  if (int{options.neighbours != 0} + int{has_window} + int{footprint.has_value()} > 1) {
    reject("give only one of neighbours, a window size and a footprint");
  }
  Shape window{3, 3};
  if (has_window) {
    window = {options.window[0], options.window[1]};
    if (std::min(window[0], window[1]) < 1)
      reject("the window is {}; each side must be 1 or more", shape_text(window));
  } else if (footprint) {
    if (footprint->layout.rank() != 2) footprint->reject_shape("it must have two dimensions");
    window = footprint->layout.shape;
    footprint_ = cells_.mask_of(*footprint);
    if (std::count(footprint_.begin(), footprint_.end(), 1) == 0)
      reject("{} has no non-zero cell", footprint->title());
    mask_ = Argument::of("footprint", {Layout::dense(COMPUTE_UINT8, window, cells_.dense.order()),
                                       reinterpret_cast<std::byte*>(footprint_.data())});
  } else {
    const uint8_t corner = neighbour_count(options.neighbours) == 8 ? 1 : 0;
    footprint_ = {corner, 1, corner, 1, 0, 1, corner, 1, corner};
  }
  const Layout& dense = cells_.dense;
  const bool is_default =
      !has_window && !footprint && footprint_[0] == 1 && options.edge == COMPUTE_EDGE_IGNORE;
  if (!is_default && std::max({dense.shape[0], dense.shape[1], window[0], window[1]}) >= max_side) {
    reject("with these options, each side of the grid and of the window must be under 2^30");
  }

  const Order order = dense.order();
  if (order == Order::fortran) std::swap(window[0], window[1]);
  const bool constant = options.edge == COMPUTE_EDGE_CONSTANT;
  work_ = {.size = sizeof work_,
           .grid = cells_.described,
           .maximum = options.maximum != 0 ? 1 : 0,
           .edge = options.edge,
           .edge_bits = constant ? cells_.bits_of(options.edge_value, "the edge value") : 0,
           .window = {window[0], window[1]},
           .footprint = has_window ? nullptr : footprint_.data()};
  add_output("out", dense.dtype, dense.shape, order, order);
  add_input(std::move(grid), dense.dtype, order);
}

std::shared_ptr<const void> StencilJob::descriptor(int32_t /*mode*/) const {
  return std::make_shared<compute_stencil_work>(work_);
}

}  // namespace libcompute::core
