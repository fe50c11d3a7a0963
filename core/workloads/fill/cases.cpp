#include "base/random.hpp"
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

}  // namespace

std::vector<Case> fill_cases() {
  return {
      fill_case("empty", COMPUTE_FLOAT32, {0, 3}),
      fill_case("1x1", COMPUTE_FLOAT32, {1, 1}),
      fill_case("61x67", COMPUTE_FLOAT32, {61, 67}),
      fill_case("31x1025", COMPUTE_FLOAT32, {31, 1025}, {{"neighbours", 4}}, 200),
      fill_case("walls", COMPUTE_FLOAT32, {127, 131}, {{"neighbours", 4}, {"holes", "wall"}}, 3),
      fill_case("double", COMPUTE_FLOAT64, {1023, 17}, {}, 500),
  };
}

}  // namespace libcompute::core
