#include "workloads/fill/job.hpp"

#include "base/double_double.hpp"

namespace libcompute::core {

FillJob::FillJob(int32_t precision, const compute_fill_options& options, Argument grid,
                 const std::optional<Argument>& outlets)
    : options_(options),
      cells_(grid, precision,
             options.has_nodata != 0 ? std::optional(options.nodata) : std::nullopt,
             options.epsilon > 0),
      epsilon_(options.epsilon) {
  if (!(epsilon_ >= 0) || std::isinf(epsilon_))
    reject("epsilon is {}; it must be finite, and 0 or more", epsilon_);
  const Layout& dense = cells_.dense;
  if (outlets) {
    if (outlets->layout.shape != dense.shape)
      outlets->reject_shape("it must have the grid's shape, " + shape_text(dense.shape));
    outlets_ = cells_.mask_of(*outlets);
  }
  work_ = {.size = sizeof work_,
           .grid = cells_.described,
           .neighbours = neighbour_count(options.neighbours),
           .holes = options.holes,
           .outlets = outlets ? outlets_.data() : nullptr};
  add_output("out", dense.dtype, dense.shape, dense.order(), dense.order());
  add_output("depth", COMPUTE_FLOAT64, dense.shape, dense.order(), dense.order());
  add_input(std::move(grid), dense.dtype, dense.order());
}

std::shared_ptr<const void> FillJob::descriptor(int32_t /*mode*/) const {
  return std::make_shared<compute_fill_work>(work_);
}

std::optional<Layout> FillJob::tally(int32_t /*mode*/) const {
  return Layout::dense(COMPUTE_UINT64, {});
}

void FillJob::read_tally(const Array& tally, compute_report& report) const {
  add_figure(report, cells_unreached, tally.value_at(0).real());
}

void FillJob::check_inputs(Inputs arrays) const {
  cells_.check_narrowing(inputs[0].given, arrays[0]);
}

std::vector<Array> FillJob::derive(Inputs arrays, const Array& out, compute_report& report) const {
  const Order order = cells_.dense.order();
  const Layout dense = Layout::dense(out.dtype(), out.layout().shape, order);
  const Array ground = arrays[0].as(dense);
  const Array water = out.as(dense);
  const bool wanted = outputs[1].is_wanted;
  const Array depths(Layout::dense(COMPUTE_FLOAT64, wanted ? dense.shape : Shape{0}, order));
  const auto stored = depths.values<double>();
  double raised = 0;
  double deepest = 0;
  // Twice the digits make the sum all but independent of the memory order.
  DoubleDouble sum;
  visit_cell_type(water.dtype(), [&]<class T>(T) {
    const auto before = ground.values<const T>();
    const auto after = water.values<const T>();
    for (size_t i = 0; i < after.size(); ++i) {
      double depth = is_missing(before[i], work_.grid) ? NAN : 0;
      if (after[i] > before[i]) {
        depth = static_cast<double>(static_cast<long double>(after[i]) - before[i]);
        ++raised;
        deepest = std::max(deepest, depth);
        sum = sum + DoubleDouble{depth};
      }
      if (wanted) stored[i] = depth;
    }
  });
  add_figure(report, cells_raised, raised);
  add_figure(report, greatest_depth, deepest);
  add_figure(report, volume, std::isfinite(sum.hi) ? sum.hi : INFINITY);
  return {depths};
}

}  // namespace libcompute::core
