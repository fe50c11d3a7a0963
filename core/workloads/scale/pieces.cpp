// Any box of the blocks is scaled alone, by its own range of the factors.
#include "engine/split_call.hpp"
#include "workloads/scale/job.hpp"

namespace libcompute::core {

void ScaleJob::run_in_pieces(SplitCall& call) const {
  const int rank = outputs[0].dense.rank();
  const int batch_axis = options_.batch_axis == COMPUTE_BATCH_FIRST ? 0 : rank - 1;
  call.run(std::vector<Cut>(rank), [&](const Box& box) {
    const auto factors = [&](size_t input) {
      const Argument& all = inputs[input].given;
      if (all.layout.rank() == 0) return all;
      return all.window({{box.begin[batch_axis]}, {box.end[batch_axis]}});
    };
    Box blocks = box;
    if (options_.one_block != 0) {
      for (Shape* corner : {&blocks.begin, &blocks.end})
        corner->erase(corner->begin() + batch_axis);
    } else if (rank > 0 && inputs[0].dense.shape[batch_axis] == 1) {
      blocks.end[batch_axis] = (blocks.begin[batch_axis] = 0) + 1;
    }
    const auto job = std::make_shared<ScaleJob>(
        precision_of(outputs[0].dense.dtype), options_, inputs[0].given.window(blocks), factors(1),
        inputs.size() > 2 ? std::optional(factors(2)) : std::nullopt);
    job->outputs[0].given.origin = box.begin;
    return Piece{job, Shape(rank)};
  });
}

}  // namespace libcompute::core
