// Accumulation and basins, band by band.
#include "workloads/flow/banded.hpp"

#include "base/flow_faults.hpp"

namespace libcompute::core {
namespace {

// What the whole flow takes on a device for each cell, beside three arrays of heights.
constexpr int64_t whole_bytes_per_cell = 64;
// What a band takes for each cell, on the device and the host.
constexpr int64_t band_bytes_per_cell = 48;

uint8_t code_of(uint8_t way, std::span<const uint8_t> codes) {
  return way < way_outlet ? codes[way] : way == way_outlet ? 0 : missing_code;
}

}  // namespace

FlowJob::Banded::Banded(const FlowJob& job, SplitCall& call)
    : job_(job),
      work_(job.work_),
      bands_(call, work_.grid, band_bytes_per_cell,
             (work_.source == COMPUTE_FLOW_OF_HEIGHTS ? 5 : 2) + 3 + work_.has_weights),
      ways_(bands_.scratch<uint8_t>(bands_.rows * bands_.columns)) {}

void FlowJob::Banded::run() {
  const bool decodes = work_.source == COMPUTE_FLOW_OF_DIRECTIONS;
  decodes ? decode() : route();
  end_paths_at_points();
  if (work_.has_weights != 0) find_unit();
  if (decodes || work_.result != COMPUTE_FLOW_DIRECTIONS) {
    link_bands();
    join_bands();
  }
  bands_.on_devices(largest_trace(),
                    [&](const Stream& stream, const Band& band) { finish(stream, band); });
}

void FlowJob::Banded::end_paths_at_points() {
  for (const int64_t cell : std::span(work_.points, work_.point_count)) {
    if (ways_[cell] == way_missing) reject_dry_point(cell, bands_.columns);
    ways_[cell] = way_outlet;
    points_.emplace(cell, points_.size() + 1);
  }
  outlets_before_.assign(1, 0);
  bands_.on_host([&](const Band& band) {
    outlets_before_.push_back(outlets_before_.back() +
                              std::count(ways_.begin() + band.first * bands_.columns,
                                         ways_.begin() + band.end * bands_.columns, way_outlet));
  });
}

void FlowJob::Banded::find_unit() {
  const Operand& weights = job_.inputs[1];
  WeightRange range;
  bands_.on_host([&](const Band& band) {
    range.add(weights.given.window(bands_.box_of(weights, band)),
              bands_.read(weights, band).as(COMPUTE_FLOAT64));
  });
  range.require_no_outlier();
  unit_ = weight_unit(range.greatest, weights.dense.dtype, std::ssize(ways_));
}

std::shared_ptr<FlowJob> FlowJob::Banded::trace_job(int32_t result, const Band& band,
                                                    const std::optional<Array>& weights) const {
  const Array codes(Layout::dense(COMPUTE_UINT8, {band.end - band.first, bands_.columns}));
  std::ranges::transform(ways_.subspan(band.first * bands_.columns, codes.count()),
                         codes.values<uint8_t>().begin(),
                         [](uint8_t way) { return code_of(way, band_codes); });
  compute_flow_work work{.size = sizeof work,
                         .grid = {.columns = bands_.columns},
                         .source = COMPUTE_FLOW_OF_DIRECTIONS,
                         .result = result,
                         .first_row = band.first};
  std::ranges::copy(band_codes, work.codes);
  return std::make_shared<FlowJob>(work, codes, weights);
}

std::shared_ptr<FlowJob> FlowJob::Banded::largest_trace() const {
  const Array weights(Layout::dense(COMPUTE_INT64, {bands_.at(0).end, bands_.columns}), nullptr);
  return work_.result == COMPUTE_FLOW_ACCUMULATION
             ? trace_job(work_.result, bands_.at(0), weights)
             : trace_job(COMPUTE_FLOW_BASINS, bands_.at(0), std::nullopt);
}

Array FlowJob::Banded::run_job(const Stream& stream, const std::shared_ptr<FlowJob>& job,
                               const Band& band, compute_report& report) const {
  const std::vector<Array> arrays = host_inputs(*job);
  Array out(job->outputs[0].dense);
  execute(stream.device, job, stream.settings, arrays, out, &report);
  bands_.call.verify_piece(stream, job, arrays, out, (band.end - band.first) * bands_.columns,
                           report);
  return out;
}

void FlowJob::Banded::for_nodes(const Band& band,
                                const std::function<void(int64_t, int64_t)>& visit) const {
  for (int64_t y = band.first; y < band.end; y += std::max<int64_t>(band.end - band.first - 1, 1)) {
    for (int64_t x = 0; x < bands_.columns; ++x)
      visit((y - band.first) * bands_.columns + x, node_of(y * bands_.columns + x));
  }
}

FlowJob::Banded::Ends FlowJob::Banded::ends_of(const Stream& stream, const Band& band,
                                               compute_report& report) const {
  Ends ends{run_job(stream, trace_job(COMPUTE_FLOW_BASINS, band, std::nullopt), band, report)};
  int64_t basin = outlets_before_[band.index];
  for (int64_t y = band.first, cell = y * bands_.columns; y < band.end; ++y) {
    for (int64_t x = 0; x < bands_.columns; ++x, ++cell) {
      const uint8_t way = ways_[cell];
      const bool leaves = way < way_outlet &&
                          (y + way_steps[way][0] < band.first || y + way_steps[way][0] >= band.end);
      if (!leaves && way != way_outlet) continue;
      const int64_t own = leaves                   ? 0
                          : points_.empty()        ? ++basin
                          : points_.contains(cell) ? points_.at(cell)
                                                   : 0;
      ends.links.push_back(leaves ? node_of(beside(y, x, way)) : -1 - own);
      ends.cells.push_back(cell - band.first * bands_.columns);
    }
  }
  return ends;
}

Array FlowJob::Banded::sums_of(const Stream& stream, const Band& band, bool with_inflow,
                               compute_report& report) const {
  const Array weights(Layout::dense(COMPUTE_INT64, {band.end - band.first, bands_.columns}));
  const std::span<int64_t> units = weights.values<int64_t>();
  std::ranges::fill(units, 1);
  if (work_.has_weights != 0) {
    const Array wide = bands_.read(job_.inputs[1], band).as(COMPUTE_FLOAT64);
    std::ranges::transform(wide.values<double>(), units.begin(), [&](double weight) {
      return std::isnan(weight) ? 0 : std::llround(std::ldexp(weight, -unit_));
    });
  }
  if (with_inflow) for_nodes(band, [&](int64_t at, int64_t node) { units[at] += inflows_[node]; });
  return run_job(stream, trace_job(COMPUTE_FLOW_ACCUMULATION, band, weights), band, report);
}

void FlowJob::Banded::link_bands() {
  links_ = bands_.scratch<int64_t>(2 * bands_.count * bands_.columns);
  inflows_ = bands_.scratch<int64_t>(std::ssize(links_));
  bands_.on_devices(largest_trace(), [&](const Stream& stream, const Band& band) {
    compute_report report{};
    const Ends ends = ends_of(stream, band, report);
    const Array sums =
        work_.result == COMPUTE_FLOW_ACCUMULATION ? sums_of(stream, band, false, report) : Array();
    // A band of one row uses only the first of its two rows of nodes.
    std::fill_n(&links_[2 * band.index * bands_.columns], 2 * bands_.columns, -1);
    const std::span<const uint32_t> numbers = ends.numbers.values<const uint32_t>();
    for_nodes(band, [&](int64_t at, int64_t node) {
      links_[node] = numbers[at] > 0 ? ends.links[numbers[at] - 1] : -1;
    });
    const std::lock_guard lock(mutex_);
    for (size_t end = 0; end < ends.links.size() && sums.data() != nullptr; ++end) {
      if (ends.links[end] >= 0)
        inflows_[ends.links[end]] += sums.values<int64_t>()[ends.cells[end]];
    }
  });
}

// Afterwards each node has all that flows into it, and links to its basin.
void FlowJob::Banded::join_bands() {
  const std::span<int32_t> waiting = bands_.scratch<int32_t>(std::ssize(links_));
  const auto for_all = [&](const auto& visit) {
    for (int64_t node = 0; node < std::ssize(links_); ++node) {
      visit(node);
      if (node % (bands_.band_rows * bands_.columns) == 0) bands_.pause();
    }
  };
  for_all([&](int64_t node) {
    if (links_[node] >= 0) ++waiting[links_[node]];
  });
  for_all([&](int64_t node) {
    while (waiting[node] == 0) {
      waiting[node] = -1;
      if (links_[node] < 0) return;
      inflows_[links_[node]] += inflows_[node];
      --waiting[node = links_[node]];
    }
  });
  for_all([&](int64_t node) {
    if (waiting[node] > 0) {
      const Band band = bands_.at(node / bands_.columns / 2);
      reject_cycle((node / bands_.columns % 2 == 0 ? band.first : band.end - 1) * bands_.columns +
                       node % bands_.columns,
                   bands_.columns);
    }
  });
  for_all([&](int64_t node) {
    int64_t end = links_[node];
    while (end >= 0) end = links_[end];
    while (node >= 0) node = std::exchange(links_[node], end);
  });
}

void FlowJob::Banded::finish(const Stream& stream, const Band& band) {
  const Array out = bands_.blank(job_.outputs[0], band);
  const std::span<const uint8_t> ways = ways_.subspan(band.first * bands_.columns, out.count());
  compute_report report = band.index == 0 ? first_report_ : compute_report{};
  const auto write = [&](const auto& values, const auto& convert) {
    visit_cell_type(out.dtype(), [&]<class T>(T) {
      std::ranges::transform(values, ways, out.values<T>().begin(), [&](auto value, uint8_t way) {
        return static_cast<T>(convert(value, way));
      });
    });
  };
  if (work_.result == COMPUTE_FLOW_DIRECTIONS) {
    write(ways, [&](uint8_t, uint8_t way) { return code_of(way, work_.codes); });
    if (bands_.call.settings().verify) std::ignore = ends_of(stream, band, report);
  } else if (work_.result == COMPUTE_FLOW_BASINS) {
    Ends ends = ends_of(stream, band, report);
    for (int64_t& link : ends.links) link = link >= 0 ? links_[link] : link;
    write(ends.numbers.values<uint32_t>(),
          [&](uint32_t number, uint8_t) { return number > 0 ? -1 - ends.links[number - 1] : 0; });
  } else if (const Array sums = sums_of(stream, band, true, report); work_.has_weights != 0) {
    write(sums.values<int64_t>(), [&](int64_t sum, uint8_t way) {
      return way == way_missing ? NAN : std::ldexp(static_cast<double>(sum), unit_);
    });
  } else {
    write(sums.values<int64_t>(), [](int64_t sum, uint8_t) { return sum; });
  }
  bands_.call.deliver({}, out, {band.first, 0}, report);
}

void FlowJob::run_in_pieces(SplitCall& call) const {
  // Without a sink, the whole has been tried.
  const int64_t bytes_per_cell = whole_bytes_per_cell + 3 * element_bytes(cells_.dense.dtype);
  if (call.settings().sink == nullptr || call.devices().size() > 1 || is_too_large() ||
      cells_.dense.count() > call.memory() / bytes_per_cell)
    return Banded(*this, call).run();
  const std::shared_ptr<const Job> self(std::shared_ptr<void>(), this);
  const Shape& shape = cells_.dense.shape;
  call.run({{shape[0]}, {shape[1]}}, [&](const Box&) { return Piece{self, {0, 0}}; });
}

}  // namespace libcompute::core
