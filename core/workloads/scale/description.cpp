#include "job/request.hpp"
#include "workloads/scale/job.hpp"

namespace libcompute::core {

Workload describe_scale() {
  using Options = compute_scale_options;
  const auto make = [](const Request& request, int32_t precision) -> std::shared_ptr<Job> {
    return std::make_shared<ScaleJob>(precision, request.options<Options>(),
                                      request.array("blocks"), request.array("by"),
                                      request.optional("over"));
  };
  return {{.name = "scale",
           .summary = "Compute out[..., i] = (by[i] / over[i]) * blocks[..., i]",
           .example = "C.npy --by EA.npy --over Le.npy -o Km.npy",
           .typical_case = "scale/4x4x1025",
           .has_parts = 1},
          sizeof(Options),
          {Item::input("blocks", COMPUTE_TYPE_ARRAY, "Blocks of any shape, stacked along one axis"),
           Item::input("by", COMPUTE_TYPE_FACTORS, "One factor per block, or a number"),
           Item::input("over", COMPUTE_TYPE_FACTORS, "One divisor per block, or a number")
               .needed(false),
           Item::option("batch_axis", COMPUTE_TYPE_WORD, {offsetof(Options, batch_axis)},
                        "The axis that counts the blocks", "last first"),
           Item::output("out", "The scaled blocks")},
          make,
          scale_cases()};
}

}  // namespace libcompute::core
