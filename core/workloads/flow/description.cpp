#include "base/random.hpp"
#include "job/request.hpp"
#include "workloads/flow/job.hpp"

namespace libcompute::core {
namespace {

using FlowOptions = compute_flow_options;

// A rough slope with a wide terrace across it, so that there are ties, lakes and long flats. One
// cell in `holes` is missing.
Array terrain(Dtype dtype, const Shape& shape, uint64_t holes) {
  Random random(1);
  const Array heights = random.array(COMPUTE_INT16, shape, 0, 12).as(COMPUTE_FLOAT64);
  for (int64_t at = 0; double& cell : heights.values<double>()) {
    const int64_t base = (at / shape[1] + at % shape[1]) / 3;
    cell = holes > 0 && random.bits() % holes == 0 ? NAN
           : base % 24 < 9                         ? static_cast<double>(base - base % 24)
                                                   : static_cast<double>(base) + cell / 3;
    ++at;
  }
  return heights.as(dtype);
}

Case flow_case(const std::string& name, Dtype dtype, const Shape& shape,
               const std::function<Values()>& options = {}, uint64_t holes = 0) {
  return {"flow/" + name, [=] {
            Values values = options ? options() : Values();
            values.emplace_back("grid", terrain(dtype, shape, holes));
            return values;
          }};
}

// One path through every cell, east and west by turns.
Values winding_directions() {
  const Array codes(Layout::dense(COMPUTE_INT16, {40, 70}));
  for (int64_t at = 0; int16_t & code : codes.values<int16_t>()) {
    const bool eastwards = at / 70 % 2 == 0;
    code = static_cast<int16_t>(at++ % 70 == (eastwards ? 69 : 0) ? 7 : eastwards ? 1 : 5);
  }
  return {
      {"grid", codes}, {"from_directions", 1.0}, {"codes", "taudem"}, {"result", "accumulation"}};
}

std::vector<Case> flow_cases() {
  const auto pairs = [](const Shape& numbers) {
    Array table(Layout::dense(COMPUTE_INT64, {std::ssize(numbers) / 2, 2}));
    std::ranges::copy(numbers, table.values<int64_t>().begin());
    return table;
  };
  return {
      flow_case("empty", COMPUTE_FLOAT32, {0, 3}),
      flow_case("1x1", COMPUTE_FLOAT32, {1, 1}),
      flow_case("67x131", COMPUTE_FLOAT32, {67, 131}),
      flow_case(
          "walls", COMPUTE_FLOAT32, {70, 45},
          [] {
            return Values{{"holes", "wall"}, {"codes", "whitebox"}, {"cell_size", Shape{30, 10}}};
          },
          2),
      flow_case(
          "accumulation", COMPUTE_FLOAT32, {67, 131},
          [] {
            return Values{{"result", "accumulation"}};
          },
          900),
      flow_case(
          "weights", COMPUTE_FLOAT32, {67, 131},
          [] {
            return Values{{"result", "accumulation"},
                          {"weights", Random(2).array(COMPUTE_FLOAT32, {67, 131}, -1, 3)}};
          },
          900),
      flow_case(
          "basins", COMPUTE_FLOAT32, {67, 131},
          [] {
            return Values{{"result", "basins"}};
          },
          900),
      flow_case(
          "pour-points", COMPUTE_FLOAT32, {67, 131},
          [=] {
            return Values{{"result", "basins"}, {"pour_points", pairs({40, 50, 31, 32, 10, 12})}};
          }),
      flow_case("double", COMPUTE_FLOAT64, {45, 70}),
      {"flow/from-directions", winding_directions},
  };
}

std::optional<Request> follow_flow(const Request& request, const std::string& output) {
  const auto options = request.options<FlowOptions>();
  if (output == "out") {
    for (const auto& [given, user, result] :
         {std::tuple("weights", "accumulation", COMPUTE_FLOW_ACCUMULATION),
          {"pour_points", "basins", COMPUTE_FLOW_BASINS}}) {
      if (request.optional(given) && !request.optional(user) && options.result != result)
        reject("{} are for the {}, which this call does not compute", given, user);
    }
    return std::nullopt;
  }
  if (output != "accumulation" && output != "basins") return std::nullopt;
  if (options.result != COMPUTE_FLOW_DIRECTIONS)
    reject("{} is made from the directions, so the result must be those", output);
  Request later(request.workload());
  const FlowOptions own{
      .result = output == "basins" ? COMPUTE_FLOW_BASINS : COMPUTE_FLOW_ACCUMULATION,
      .codes = options.codes,
      .from_directions = 1};
  std::memcpy(later.option_bytes().data(), &own, sizeof own);
  const Layout grid = request.array("grid").layout;
  const auto pass_on = [&](std::optional<Argument> array, const char* name) {
    if (!array) return;
    array->name = name;
    later.set(*array);
  };
  pass_on(request.optional("out").value_or(
              Argument{.layout = Layout::dense(COMPUTE_UINT8, grid.shape, grid.order())}),
          "grid");
  const char* extra = output == "basins" ? "pour_points" : "weights";
  pass_on(request.optional(extra), extra);
  std::optional<Argument> result = request.optional(output);
  if (result && result->label.empty()) result->label = output;
  pass_on(result, "out");
  return later;
}

}  // namespace

Workload describe_flow() {
  using Options = FlowOptions;
  const auto make = [](const Request& request, int32_t precision) -> std::shared_ptr<Job> {
    return std::make_shared<FlowJob>(
        precision, request.options<Options>(),
        FlowJob::Arrays{request.array("grid"), request.optional("weights"),
                        request.optional("outlets"), request.optional("cell_size"),
                        request.optional("pour_points")});
  };
  return {{.name = "flow",
           .summary =
               "Find where water flows on an elevation grid: directions, accumulation and basins",
           .example = "dem.tif --directions d8.tif --accumulation area.tif --basins basins.tif "
                      "--plot rivers.png",
           .typical_case = "flow/67x131"},
          sizeof(Options),
          {grid_item(),
           Item::input("weights", COMPUTE_TYPE_GRID,
                       "The accumulation sums these, and does not count cells")
               .needed(false),
           nodata_item<Options>(),
           Item::option("result", COMPUTE_TYPE_WORD, {offsetof(Options, result)},
                        "What out receives", "directions accumulation basins"),
           Item::option("codes", COMPUTE_TYPE_WORD, {offsetof(Options, codes)},
                        "Whose codes the directions have", "esri taudem whitebox"),
           Item::option("from_directions", COMPUTE_TYPE_FLAG, {offsetof(Options, from_directions)},
                        "The grid holds directions, and not heights"),
           holes_item<Options>(), outlets_item<Options>(),
           Item::option("cell_size", COMPUTE_TYPE_ARRAY, {offsetof(Options, cell_size)},
                        "A cell's width and height, or those of each row"),
           Item::option("pour_points", COMPUTE_TYPE_ARRAY, {offsetof(Options, pour_points)},
                        "The rows and columns of the cells whose basins are wanted"),
           Item::output("out", "The result"),
           Item::output("accumulation", "How many cells drain through each, itself included",
                        {offsetof(Options, accumulation)}),
           Item::output("basins", "The number of each cell's basin", {offsetof(Options, basins)}),
           Item::figure(cells_unreached)},
          make,
          flow_cases(),
          follow_flow};
}

}  // namespace libcompute::core
