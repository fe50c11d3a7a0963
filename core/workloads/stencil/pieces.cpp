// A box of the stencil is the middle of the same stencil on that box with a halo. Where the halo
// ends with the grid, so does the piece's own, and its edge rule applies as in the whole.
#include "engine/split_call.hpp"
#include "workloads/stencil/job.hpp"

namespace libcompute::core {

void StencilJob::run_in_pieces(SplitCall& call) const {
  const Shape& shape = outputs[0].dense.shape;
  const bool wraps = work_.edge == COMPUTE_EDGE_WRAP;
  std::vector<Cut> cuts(shape.size() - window_.sides.size());
  for (size_t n = 0; n < window_.sides.size(); ++n) {
    const size_t axis = cuts.size();
    const int64_t halo = std::max(window_.origin[n], window_.sides[n] - 1 - window_.origin[n]);
    // A narrower piece would be nearly all halo.
    cuts.push_back({2 * halo < shape[axis] ? std::max<int64_t>(halo, 1) : shape[axis], halo});
  }
  call.run(cuts, [&](const Box& box) {
    Box read = box;
    Shape corner(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (box.shape()[axis] == shape[axis]) continue;
      const int64_t halo = cuts[axis].halo;
      corner[axis] = wraps ? halo : std::min(halo, box.begin[axis]);
      read.begin[axis] -= corner[axis];
      read.end[axis] += wraps ? halo : std::min(halo, shape[axis] - box.end[axis]);
    }
    const auto job = std::make_shared<StencilJob>(precision_, options_,
                                                  inputs[0].given.window(read, work_.edge), mask_);
    job->outputs[0].given.origin = read.begin;
    return Piece{job, corner};
  });
}

}  // namespace libcompute::core
