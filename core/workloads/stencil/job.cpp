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
             options.has_nodata != 0 ? std::optional(options.nodata) : std::nullopt),
      window_(window_for(options, grid, cells_, footprint)) {
  const Layout& dense = cells_.dense;
  const Order order = dense.order();
  if (footprint) {
    mask_ = Argument::of("footprint", {Layout::dense(COMPUTE_UINT8, window_.sides, order),
                                       reinterpret_cast<std::byte*>(window_.footprint.data())});
  }
  const auto extents = in_memory(dense.shape, 1);
  const auto sides = in_memory(window_.sides, 1);
  const auto origin = in_memory(window_.origin, 0);
  const bool is_default = dense.rank() == 2 && !footprint && options.has_disk == 0 &&
                          std::ranges::count(window_.footprint, 1) == 8 &&
                          options.origin_rank == 0 && options.edge == COMPUTE_EDGE_IGNORE;
  if (!is_default && std::max(std::ranges::max(extents), std::ranges::max(sides)) >= max_side) {
    reject("with these options, each side of the grid and of the window must be under 2^30");
  }

  const int64_t planes = sides[0] > 1 ? extents[0] : 1;
  const int64_t batch = dense.count() / std::max<int64_t>(planes * extents[1] * extents[2], 1);
  const auto beyond_one = [](int64_t count) { return count > 1 ? count : 0; };
  const bool constant = options.edge == COMPUTE_EDGE_CONSTANT;
  work_ = {.size = sizeof work_,
           .grid = cells_.described,
           .maximum = options.maximum != 0 ? 1 : 0,
           .edge = options.edge,
           .edge_bits = constant ? cells_.bits_of(options.edge_value, "the edge value") : 0,
           .window = {sides[1], sides[2]},
           .footprint = window_.footprint.empty() ? nullptr : window_.footprint.data(),
           .batch = beyond_one(batch),
           .planes = beyond_one(planes),
           .depth = beyond_one(sides[0])};
  for (size_t n = 0; n < 3; ++n) work_.shift[n] = origin[n] - sides[n] / 2;
  add_output("out", dense.dtype, dense.shape, order, order);
  add_input(std::move(grid), dense.dtype, order);
}

std::array<int64_t, 3> StencilJob::in_memory(Shape list, int64_t otherwise) const {
  list.insert(list.begin(), cells_.dense.shape.size() - list.size(), otherwise);
  if (cells_.dense.order() == Order::fortran) std::ranges::reverse(list);
  list.insert(list.begin(), 3, otherwise);
  return {list.end()[-3], list.end()[-2], list.back()};
}

std::shared_ptr<const void> StencilJob::descriptor(int32_t /*mode*/) const {
  return std::make_shared<compute_stencil_work>(work_);
}

}  // namespace libcompute::core
