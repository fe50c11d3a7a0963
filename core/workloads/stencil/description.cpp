#include "job/request.hpp"
#include "workloads/stencil/job.hpp"

namespace libcompute::core {

Workload describe_stencil() {
  using Options = compute_stencil_options;
  const auto make = [](const Request& request, int32_t precision) -> std::shared_ptr<Job> {
    const auto options = request.options<Options>();
    if (request.has("value") && options.edge != COMPUTE_EDGE_CONSTANT)
      reject("value needs edge to be constant");
    return std::make_shared<StencilJob>(precision, options, request.array("grid"),
                                        request.optional("footprint"));
  };
  return {{.name = "stencil",
           .summary = "Take the minimum of each cell's neighbours",
           .example = "dem.tif --size 31 -o lowest.tif",
           .typical_case = "stencil/37x1024",
           .has_parts = 1},
          sizeof(Options),
          {grid_item(), nodata_item<Options>(), neighbours_item<Options>(),
           Item::option("size", COMPUTE_TYPE_SIDES, {offsetof(Options, window)},
                        "A full rectangle, with its centre"),
           Item::option("footprint", COMPUTE_TYPE_MASK, {offsetof(Options, footprint)},
                        "A mask of the cells that count"),
           Item::option("max", COMPUTE_TYPE_FLAG, {offsetof(Options, maximum)},
                        "Take the maximum instead"),
           Item::option("edge", COMPUTE_TYPE_WORD, {offsetof(Options, edge)},
                        "What lies beyond the grid", "ignore nearest reflect wrap constant"),
           Item::option("value", COMPUTE_TYPE_CELL, {offsetof(Options, edge_value)},
                        "That of a constant edge; default: 0"),
           Item::output("out", "The minima, in the grid's type")},
          make,
          stencil_cases()};
}

}  // namespace libcompute::core
