#include "workloads/flow/job.hpp"

#include <bit>
#include <map>

namespace libcompute::core {
namespace {

// By COMPUTE_CODES_ value.
constexpr std::array<std::array<uint8_t, 8>, 3> code_tables{
    {{1, 2, 4, 8, 16, 32, 64, 128}, {1, 8, 7, 6, 5, 4, 3, 2}, {2, 4, 8, 16, 32, 64, 128, 1}}};

// Directions and the order of outlets go by rows, so kernels cannot take a transpose.
Argument in_rows(Argument grid) {
  grid.layout = Layout::dense(grid.layout.dtype, grid.layout.shape);
  return grid;
}

std::optional<double> nodata_of(const compute_flow_options& options) {
  return options.has_nodata != 0 ? std::optional(options.nodata) : std::nullopt;
}

}  // namespace

int weight_unit(double greatest, Dtype dtype, int64_t cells) {
  const int least = is_double(dtype) ? -1023 : -127;
  const int exponent = greatest > 0 ? std::max(std::ilogb(greatest), least) : least;
  return std::max(exponent + 1 - (62 - static_cast<int>(std::bit_width<uint64_t>(cells - 1))),
                  -1022);
}

FlowJob::FlowJob(int32_t precision, const compute_flow_options& options, Arrays arrays)
    : precision_(precision),
      nodata_(nodata_of(options)),
      cells_(in_rows(arrays.grid), precision, nodata_) {
  const Shape& shape = cells_.dense.shape;
  for (const std::optional<Argument>& other : {arrays.weights, arrays.outlets}) {
    if (other && other->layout.shape != shape)
      other->reject_shape("it must have the grid's shape, " + shape_text(shape));
  }
  if (arrays.weights) arrays.weights->require_real();
  const bool decodes = options.from_directions != 0;
  if (decodes && (arrays.outlets || arrays.cell_size || options.holes != COMPUTE_HOLES_OUTLET))
    reject("{} is for heights, and this grid has directions", arrays.outlets     ? "outlets"
                                                              : arrays.cell_size ? "cell_size"
                                                                                 : "holes");
  if (arrays.outlets) outlets_ = cells_.mask_of(*arrays.outlets);
  if (!decodes) set_runs(arrays.cell_size);
  if (arrays.pour_points) set_points(*arrays.pour_points);
  const bool has_points = arrays.pour_points && options.result == COMPUTE_FLOW_BASINS;
  if (options.result != COMPUTE_FLOW_ACCUMULATION) arrays.weights.reset();
  work_ = {.size = sizeof work_,
           .grid = cells_.described,
           .source = decodes ? COMPUTE_FLOW_OF_DIRECTIONS : COMPUTE_FLOW_OF_HEIGHTS,
           .result = options.result,
           .holes = options.holes,
           .has_weights = arrays.weights ? 1 : 0,
           .outlets = arrays.outlets ? outlets_.data() : nullptr,
           .runs = runs_.data(),
           .points = has_points ? points_.data() : nullptr,
           .point_count = has_points ? std::ssize(points_) : 0};
  std::ranges::copy(code_tables.at(options.codes), work_.codes);
  const Order order = arrays.grid.layout.order();
  add_operands(std::move(arrays.grid), std::move(arrays.weights), order);
}

FlowJob::FlowJob(const compute_flow_work& work, const Array& grid,
                 const std::optional<Array>& weights)
    : cells_(Argument::of("grid", grid), precision_, std::nullopt), work_(work) {
  work_.grid.rows = grid.layout().shape[0];
  work_.has_weights = weights ? 1 : 0;
  add_operands(Argument::of("grid", grid), std::nullopt, Order::c);
  outputs[0].given.origin = {work.first_row, 0};
  if (!weights) return;
  add_input(Argument::of("weights", *weights), COMPUTE_INT64);
  outputs[0].dense = outputs[0].given.layout = weights->layout();
}

void FlowJob::add_operands(Argument grid, std::optional<Argument> weights, Order order) {
  const Layout& dense = cells_.dense;
  const Dtype dtype = work_.result == COMPUTE_FLOW_DIRECTIONS ? COMPUTE_UINT8
                      : weights                               ? COMPUTE_FLOAT64
                      : dense.count() > UINT32_MAX            ? COMPUTE_UINT64
                                                              : COMPUTE_UINT32;
  add_output("out", dtype, dense.shape, order, Order::c);
  add_input(std::move(grid), dense.dtype);
  if (weights)
    add_input(*weights,
              weights->layout.dtype == COMPUTE_FLOAT32 ? COMPUTE_FLOAT32 : COMPUTE_FLOAT64);
}

void FlowJob::set_runs(const std::optional<Argument>& cell_size) {
  const int64_t rows = cells_.dense.shape[0];
  std::vector<double> sides{1, 1};
  if (cell_size) {
    const Shape& shape = cell_size->layout.shape;
    cell_size->require_real();
    if (shape != Shape{2} && shape != Shape{rows, 2})
      cell_size->reject_shape(
          fmt::format("it must be a width and a height, of shape (2,) or ({}, 2)", rows));
    const Array given = cell_size->host().as(COMPUTE_FLOAT64);
    sides.assign(given.values<double>().begin(), given.values<double>().end());
    for (int64_t at = 0; at < given.count(); ++at) {
      if (!(sides[at] > 0) || std::isinf(sides[at]))
        cell_size->reject_value(given, at, "it must be positive and finite");
    }
  }
  for (int64_t row = 0; row < rows; ++row) {
    const double* own = &sides[2 * row % sides.size()];
    const int power = std::ilogb(std::max(own[0], own[1])) + 2;
    const double width = std::max(std::ldexp(own[0], -power), 0x1p-40);
    const double height = std::max(std::ldexp(own[1], -power), 0x1p-40);
    for (const double run : {width, std::sqrt(width * width + height * height), height})
      runs_.push_back(element_bytes(cells_.dense.dtype) == 8 ? run : static_cast<float>(run));
  }
}

void FlowJob::set_points(const Argument& points) {
  points.require_real();
  const Shape& shape = points.layout.shape;
  if (shape.size() != 2 || shape[0] == 0 || shape[1] != 2)
    points.reject_shape("it must have a row and a column for each point, as (N, 2)");
  const Array given = points.host().as(COMPUTE_FLOAT64);
  const std::span<const double> places = given.values<const double>();
  std::map<int64_t, int64_t> seen;
  for (int64_t at = 0; at < given.count(); ++at) {
    if (!(places[at] >= 0 && places[at] < static_cast<double>(cells_.dense.shape[at % 2])) ||
        places[at] != std::trunc(places[at]))
      points.reject_value(
          given, at,
          "it must be an index from 0 into the grid, of shape " + shape_text(cells_.dense.shape));
    if (at % 2 == 0) continue;
    points_.push_back(static_cast<int64_t>(places[at - 1]) * cells_.dense.shape[1] +
                      static_cast<int64_t>(places[at]));
    if (const auto [earlier, is_new] = seen.emplace(points_.back(), at / 2); !is_new)
      reject("pour points {} and {} are both in the cell [{}, {}]", earlier->second + 1, at / 2 + 1,
             places[at - 1], places[at]);
  }
}

std::shared_ptr<FillJob> FlowJob::fill_of(const Argument& grid, int32_t precision) const {
  const compute_fill_options options{
      .holes = work_.holes, .has_nodata = nodata_ ? 1 : 0, .nodata = nodata_.value_or(0)};
  auto* const marks = reinterpret_cast<std::byte*>(const_cast<uint8_t*>(work_.outlets));
  const Argument mask =
      Argument::of("outlets", {Layout::dense(COMPUTE_UINT8, grid.layout.shape), marks});
  return std::make_shared<FillJob>(precision, options, grid,
                                   marks != nullptr ? std::optional(mask) : std::nullopt);
}

std::optional<Layout> FlowJob::tally(int32_t /*mode*/) const {
  return work_.source == COMPUTE_FLOW_OF_HEIGHTS ? std::optional(Layout::dense(COMPUTE_UINT64, {}))
                                                 : std::nullopt;
}

void FlowJob::read_tally(const Array& tally, compute_report& report) const {
  add_figure(report, cells_unreached, tally.value_at(0).real());
}

void FlowJob::check_inputs(Inputs arrays) const {
  cells_.check_narrowing(inputs[0].given, arrays[0]);
  if (arrays.size() < 2 || arrays[1].dtype() == COMPUTE_INT64) return;
  WeightRange range;
  range.add(inputs[1].given, arrays[1]);
  range.require_no_outlier();
}

void WeightRange::add(const Argument& weights, const Array& dense) {
  visit_real(dense.dtype(), [&]<class Real>(Real) {
    for (const auto values = dense.values<const Real>(); const Real& weight : values) {
      double size = std::abs(static_cast<double>(weight));
      if (!(size > next_)) continue;
      if (std::isinf(size))
        weights.reject_value(dense, &weight - values.data(),
                             "a weight must be finite, or NaN for none");
      if (size > greatest) std::swap(size, greatest);
      if (size > 0 && std::ilogb(size) < std::ilogb(greatest)) next_ = size;
    }
  });
}

void WeightRange::require_no_outlier() const {
  if (next_ > 0 && std::ilogb(greatest) - std::ilogb(next_) > 24) {
    reject(
        "weights of size {:g} would leave too few digits for the others, which are at most {:g}; "
        "if they mark missing cells, declare that or write NaN",
        greatest, next_);
  }
}

bool FlowJob::is_too_large() const {
  return round_up(work_.grid.rows, 32) * round_up(work_.grid.columns, 32) > INT32_MAX;
}

}  // namespace libcompute::core
