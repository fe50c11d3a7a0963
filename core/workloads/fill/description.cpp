#include "job/request.hpp"
#include "workloads/fill/job.hpp"

namespace libcompute::core {

Workload describe_fill() {
  using Options = compute_fill_options;
  const auto make = [](const Request& request, int32_t precision) -> std::shared_ptr<Job> {
    return std::make_shared<FillJob>(precision, request.options<Options>(), request.array("grid"),
                                     request.optional("outlets"));
  };
  return {{.name = "fill",
           .summary = "Fill the depressions of an elevation grid",
           .example = "dem.tif -o filled.tif --depth depth.tif",
           .typical_case = "fill/61x67"},
          sizeof(Options),
          {grid_item(), nodata_item<Options>(), neighbours_item<Options>(),
           Item::option("epsilon", COMPUTE_TYPE_REAL, {offsetof(Options, epsilon)},
                        "Give filled flats this slope per cell"),
           Item::option("holes", COMPUTE_TYPE_WORD, {offsetof(Options, holes)},
                        "What missing cells inside the grid are", "outlet wall"),
           Item::option("outlets", COMPUTE_TYPE_MASK, {offsetof(Options, outlets)},
                        "A mask that replaces the default outlets"),
           Item::output("out", "The filled grid"),
           Item::output("depth", "How far each cell was raised, as float64",
                        {offsetof(Options, depth)}),
           Item::figure(cells_raised), Item::figure(greatest_depth), Item::figure(volume),
           Item::figure(cells_unreached)},
          make,
          fill_cases()};
}

}  // namespace libcompute::core
