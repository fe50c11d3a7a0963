#include "job/request.hpp"
#include "workloads/field/job.hpp"

namespace libcompute::core {

Workload describe_field() {
  using Options = compute_field_options;
  const auto make = [](const Request& request, int32_t precision) -> std::shared_ptr<Job> {
    return std::make_shared<FieldJob>(precision, request.options<Options>(),
                                      request.array("targets"), request.array("sources"),
                                      request.array("weights"));
  };
  return {
      {.name = "field",
       .summary = "Sum w exp(ikR)/(ikR) over sources, at each target",
       .example = "--targets screen.npy --sources atoms.npy --weights beta.npy --k 3 -o field.npy",
       .typical_case = "field/1025x31",
       .has_parts = 1},
      sizeof(Options),
      {Item::input("targets", COMPUTE_TYPE_POINTS, "Points, (..., 3)"),
       Item::input("sources", COMPUTE_TYPE_POINTS, "Points, (N, 3)"),
       Item::input("weights", COMPUTE_TYPE_VECTOR, "Real or complex, (N), or (N, B) for B fields"),
       Item::option("k", COMPUTE_TYPE_COMPLEX, {offsetof(Options, k)},
                    "The wavenumber, real or complex")
           .needed(true),
       Item::option("form", COMPUTE_TYPE_WORD, {offsetof(Options, form)},
                    "green sums w exp(ikR)/(4 pi R) instead", "spherical green"),
       Item::output("out", "The complex field at each target"), Item::figure(pairs_skipped)},
      make,
      field_cases()};
}

}  // namespace libcompute::core
