#include "workloads/fill/job.hpp"

#include "base/double_double.hpp"

namespace libcompute::core {

FillJob::FillJob(int32_t precision, const compute_fill_options& options, Argument grid,
                 const std::optional<Argument>& outlets, std::optional<Argument> depth)
    : options_(options),
      cells_(grid, precision,
             options.has_nodata != 0 ? std::optional(options.nodata) : std::nullopt,
             options.epsilon > 0),
      epsilon_(options.epsilon),
      depth_(std::move(depth)) {
  if (!(epsilon_ >= 0) || std::isinf(epsilon_))
    reject("epsilon is {}; it must be finite, and 0 or more", epsilon_);
  const Layout& dense = cells_.dense;
  const std::string need = "it must have the grid's shape, " + shape_text(dense.shape);
  if (outlets) {
    if (outlets->layout.shape != dense.shape) outlets->reject_shape(need);
    outlets_ = cells_.mask_of(*outlets);
  }
  if (depth_) {
    if (depth_->layout.shape != dense.shape) depth_->reject_shape(need);
    if (depth_->layout.dtype != COMPUTE_FLOAT64 || depth_->layout.overlaps_itself()) {
      reject("{} must be float64, with elements that do not overlap", depth_->title());
    }
  }
  work_ = {.size = sizeof work_,
           .grid = cells_.described,
           .neighbours = neighbour_count(options.neighbours),
           .holes = options.holes,
           .outlets = outlets ? outlets_.data() : nullptr};
  set_output(dense.dtype, dense.shape, dense.order(), dense.order());
  add_input(std::move(grid), dense.dtype, dense.order());
}

std::shared_ptr<const void> FillJob::descriptor(int32_t /*mode*/) const {
  return std::make_shared<compute_fill_work>(work_);
}

std::optional<Layout> FillJob::tally(int32_t /*mode*/) const {
  return Layout::dense(COMPUTE_UINT64, {});
}

void FillJob::read_tally(const Array& tally, compute_report& report) const {
  report.cells_unreached = tally.values<int64_t>()[0];
}

void FillJob::check_inputs(Inputs arrays) const {
  cells_.check_narrowing(inputs[0].given, arrays[0]);
  if (depth_) std::ignore = depth_->host();
}

void FillJob::summarise(Inputs arrays, const Array& out, compute_report& report) const {
  const Array depths = measure(arrays[0], out, report);
  if (depth_) copy(depths, depth_->host());
}

Array FillJob::measure(const Array& ground, const Array& water, compute_report& report) const {
  Array depths(Layout::dense(COMPUTE_FLOAT64, depth_ ? water.layout().shape : Shape{0},
                             cells_.dense.order()));
  const auto stored = depths.values<double>();
  // Twice the digits make the sum all but independent of the memory order.
  DoubleDouble volume;
  visit_cell_type(water.dtype(), [&]<class T>(T) {
    const auto before = ground.values<const T>();
    const auto after = water.values<const T>();
    for (size_t i = 0; i < after.size(); ++i) {
      double depth = is_missing(before[i], work_.grid) ? NAN : 0;
      if (after[i] > before[i]) {
        depth = static_cast<double>(static_cast<long double>(after[i]) - before[i]);
        ++report.cells_raised;
        report.greatest_depth = std::max(report.greatest_depth, depth);
        volume = volume + DoubleDouble{depth};
      }
      if (depth_) stored[i] = depth;
    }
  });
  report.volume = std::isfinite(volume.hi) ? volume.hi : INFINITY;
  return depths;
}

}  // namespace libcompute::core
