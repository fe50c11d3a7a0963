#include <array>

#include "base/random.hpp"
#include "job/request.hpp"
#include "workloads/stencil/job.hpp"

namespace libcompute::core {
namespace {

constexpr double nodata = -9999;

// Replaces about half the cells, so that some have no valid neighbour.
void add_special_cells(const Array& grid) {
  visit_dtype(grid.dtype(), [&]<class T>(T) {
    if constexpr (!is_complex_type<T>) {
      using Limits = std::numeric_limits<T>;
      const auto marker = static_cast<T>(static_cast<int64_t>(nodata));
      const std::array<T, 12> specials{marker,
                                       marker,
                                       marker,
                                       marker,
                                       Limits::quiet_NaN(),
                                       static_cast<T>(-Limits::quiet_NaN()),
                                       T{0},
                                       static_cast<T>(-T{0}),
                                       Limits::infinity(),
                                       Limits::lowest(),
                                       Limits::max(),
                                       Limits::denorm_min()};
      Random random(2);
      for (T& cell : grid.values<T>()) {
        const uint64_t choice = random.bits() % (2 * specials.size());
        if (choice < specials.size()) cell = specials[choice];
      }
    }
  });
}

Case stencil_case(const std::string& name, Dtype dtype, const Shape& shape,
                  const Values& options = {}, Order order = Order::c) {
  return {"stencil/" + name, [=] {
            const Array grid = Random(1).array(dtype, shape, -100, 3000, order);
            // In a wide window, the lowest special cell would hide all the others.
            if (name != "window") add_special_cells(grid);
            Values values = options;
            values.emplace_back("grid", grid);
            return values;
          }};
}

std::vector<Case> stencil_cases() {
  const Values marked{{"nodata", nodata}};
  return {
      stencil_case("empty", COMPUTE_FLOAT32, {0, 7}),
      stencil_case("1x1", COMPUTE_FLOAT32, {1, 1}),
      stencil_case("1x1023", COMPUTE_FLOAT32, {1, 1023}),
      stencil_case("1025x1", COMPUTE_FLOAT32, {1025, 1}),
      stencil_case("37x1024", COMPUTE_FLOAT32, {37, 1024}),
      stencil_case("fortran-order", COMPUTE_FLOAT32, {1025, 61}, {}, Order::fortran),
      stencil_case("nodata", COMPUTE_FLOAT32, {127, 131}, marked),
      stencil_case("maximum", COMPUTE_FLOAT32, {31, 64}, {{"max", 1}}),
      stencil_case("double", COMPUTE_FLOAT64, {61, 1023}, marked),
      stencil_case("4-neighbours", COMPUTE_FLOAT32, {37, 1025},
                   {{"neighbours", 4}, {"edge", "reflect"}}),
      stencil_case("window", COMPUTE_FLOAT32, {127, 1023}, {{"size", Shape{3, 70}}}),
      stencil_case("int16", COMPUTE_INT16, {67, 256}, marked),
  };
}

}  // namespace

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
