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
            const auto is_wide = [](const Value& value) {
              return value.name == std::string_view("size") ||
                     value.name == std::string_view("disk");
            };
            if (std::ranges::none_of(options, is_wide)) add_special_cells(grid);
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
      stencil_case("line", COMPUTE_FLOAT32, {5003},
                   {{"size", Shape{70}}, {"origin", Shape{3}}, {"edge", "mirror"}}),
      stencil_case("batch", COMPUTE_FLOAT32, {3, 37, 131}, {{"size", Shape{3, 70}}}),
      stencil_case("box", COMPUTE_FLOAT32, {2, 11, 19, 37},
                   {{"size", Shape{6}}, {"edge", "mirror"}}),
      stencil_case("26-neighbours", COMPUTE_FLOAT32, {37, 59, 64}),
      stencil_case("small-disk", COMPUTE_FLOAT32, {363, 365}, {{"disk", 3}, {"edge", "wrap"}}),
      stencil_case("disk", COMPUTE_FLOAT32, {61, 263}, {{"disk", 12.5}, {"origin", Shape{20, 7}}}),
      stencil_case("ball", COMPUTE_FLOAT32, {23, 29, 31}, {{"disk", 5}}, Order::fortran),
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
           .summary = "Take the minimum of each cell's neighbours, in 1 to 3 dimensions",
           .example = "dem.tif --size 31 -o lowest.tif",
           .typical_case = "stencil/37x1024",
           .has_parts = 1},
          sizeof(Options),
          {Item::input("grid", COMPUTE_TYPE_GRID, "A grid, or a batch of them on leading axes"),
           nodata_item<Options>(),
           Item::option("neighbours", COMPUTE_TYPE_INTEGER, {offsetof(Options, neighbours)},
                        "8 or 4, or in a volume 26 or 6; default: all around the cell"),
           Item::option("size", COMPUTE_TYPE_SIDES,
                        {offsetof(Options, window), offsetof(Options, depth)},
                        "A full window, with its centre; one side serves all axes"),
           Item::option("disk", COMPUTE_TYPE_REAL,
                        {offsetof(Options, disk), offsetof(Options, has_disk)},
                        "The radius of a disk, or in a volume of a ball"),
           Item::option("footprint", COMPUTE_TYPE_MASK, {offsetof(Options, footprint)},
                        "A mask of the cells that count"),
           Item::option("origin", COMPUTE_TYPE_INDICES,
                        {offsetof(Options, origin), offsetof(Options, origin_rank)},
                        "The window's centre cell; default: half of each side"),
           Item::option("max", COMPUTE_TYPE_FLAG, {offsetof(Options, maximum)},
                        "Take the maximum instead"),
           edge_item<Options>(),
           Item::option("value", COMPUTE_TYPE_CELL, {offsetof(Options, edge_value)},
                        "That of a constant edge; default: 0"),
           Item::output("out", "The minima, in the grid's type")},
          make,
          stencil_cases()};
}

}  // namespace libcompute::core
