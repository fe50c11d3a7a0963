#include "base/random.hpp"
#include "job/request.hpp"
#include "workloads/fill/job.hpp"

namespace libcompute::core {
namespace {

// Few distinct heights, so that there are flats and ties. One cell in `holes` is missing.
Case fill_case(const std::string& name, Dtype dtype, const Shape& shape, const Values& options = {},
               uint64_t holes = 0) {
  return {"fill/" + name, [=] {
            Random random(1);
            const Array heights = random.array(COMPUTE_INT16, shape, -40, 200).as(COMPUTE_FLOAT64);
            for (double& cell : heights.values<double>()) {
              cell = holes > 0 && random.bits() % holes == 0 ? NAN : cell / 10;
            }
            Values values = options;
            values.emplace_back("grid", heights.as(dtype));
            return values;
          }};
}

std::vector<Case> fill_cases() {
  return {
      fill_case("empty", COMPUTE_FLOAT32, {0, 3}),
      fill_case("1x1", COMPUTE_FLOAT32, {1, 1}),
      fill_case("61x67", COMPUTE_FLOAT32, {61, 67}),
      fill_case("31x1025", COMPUTE_FLOAT32, {31, 1025}, {{"neighbours", 4}}, 200),
      fill_case("walls", COMPUTE_FLOAT32, {127, 131}, {{"neighbours", 4}, {"holes", "wall"}}, 3),
      fill_case("double", COMPUTE_FLOAT64, {1023, 17}, {}, 500),
      fill_case("epsilon", COMPUTE_FLOAT32, {67, 131}, {{"epsilon", 1e-3}}, 900),
      fill_case("epsilon-walls", COMPUTE_FLOAT64, {70, 37},
                {{"epsilon", 1e-300}, {"neighbours", 4}, {"holes", "wall"}}, 3),
  };
}

}  // namespace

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
          {grid_item(), nodata_item<Options>(),
           Item::option("neighbours", COMPUTE_TYPE_INTEGER, {offsetof(Options, neighbours)},
                        "The ring or the cross", "8 4"),
           Item::option("epsilon", COMPUTE_TYPE_REAL, {offsetof(Options, epsilon)},
                        "Give filled flats this slope per cell"),
           holes_item<Options>(), outlets_item<Options>(), Item::output("out", "The filled grid"),
           Item::output("depth", "How far each cell was raised, as float64",
                        {offsetof(Options, depth)}),
           Item::figure(cells_raised), Item::figure(greatest_depth), Item::figure(volume),
           Item::figure(cells_unreached)},
          make,
          fill_cases()};
}

}  // namespace libcompute::core
