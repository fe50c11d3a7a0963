// The flow, one cell at a time: breadth-first searches across the flats, and a walk downstream from
// each source. It is exact, so the tolerance is the same bits.
#include <queue>

#include "base/flow_faults.hpp"
#include "workloads/flow/job.hpp"

namespace libcompute::core {
namespace {

class Drainage {
 public:
  explicit Drainage(const compute_flow_work& work)
      : work_(work), ways_(work.grid.rows * work.grid.columns) {}

  template <class T>
  void decode(std::span<const T> codes) {
    for (int64_t cell = 0; cell < size(); ++cell) {
      const auto code = static_cast<double>(codes[cell]);
      const uint8_t way = std::ranges::find(work_.codes, code) - work_.codes;
      const bool is_hole = is_missing(codes[cell], work_.grid) || code == missing_code;
      if (!is_hole && way == way_outlet && code != 0)
        reject_code(first() + cell, work_.grid.columns);
      ways_[cell] = is_hole ? uint8_t{way_missing} : way;
    }
    for (int64_t cell = 0; cell < size(); ++cell) {
      if (ways_[cell] < way_outlet && beside(cell, ways_[cell]) < 0) ways_[cell] = way_outlet;
    }
  }

  template <class T>
  void descend(std::span<const T> heights, const std::vector<int64_t>& outlets) {
    for (int64_t cell = 0; cell < size(); ++cell)
      ways_[cell] = is_missing(heights[cell], work_.grid) ? way_missing : way_flat;
    for (const int64_t cell : outlets) ways_[cell] = way_outlet;
    for (int64_t cell = 0; cell < size(); ++cell) {
      double steepest_drop = 0;
      double steepest_run = 0;
      around(cell, [&](int way, int64_t other) {
        if (heights[other] >= heights[cell]) return;
        const double drop = drop_between(heights[cell], heights[other]);
        const double run =
            work_.runs[3 * (cell / work_.grid.columns) + (way % 2 == 1 ? 1 : way % 4)];
        // A product of two floats is exact in double.
        if (steepest_run > 0 && !(drop * steepest_run > steepest_drop * run)) return;
        std::tie(ways_[cell], steepest_drop, steepest_run) = std::tuple(way, drop, run);
      });
    }
  }

  template <class T>
  void cross_flats(std::span<const T> heights) {
    const auto drains_level = [&](int64_t cell, int64_t other) {
      return ways_[other] != way_flat && heights[other] == heights[cell];
    };
    const std::vector<int64_t> low = steps_from(drains_level);
    const std::vector<int64_t> high =
        steps_from([&](int64_t cell, int64_t other) { return heights[other] > heights[cell]; });
    std::vector<uint8_t> crossed = ways_;
    for (int64_t cell = 0; cell < size(); ++cell) {
      if (ways_[cell] != way_flat) continue;
      crossed[cell] = way_outlet;
      int64_t least = INT64_MAX;
      around(cell, [&](int way, int64_t other) {
        const int64_t rank = drains_level(cell, other) ? INT64_MIN
                             : low[other] > 0          ? 2 * low[other] - high[other]
                                                       : INT64_MAX;
        if (rank < least) std::tie(crossed[cell], least) = std::pair(way, rank);
      });
    }
    ways_ = std::move(crossed);
  }

  void encode(std::span<uint8_t> codes) const {
    std::ranges::transform(ways_, codes.begin(), [&](uint8_t way) -> uint8_t {
      return way < way_outlet     ? work_.codes[way]
             : way == way_outlet  ? 0
             : way == way_missing ? missing_code
                                  : flat_code;
    });
  }

  // Every cell comes after all that drain to it.
  [[nodiscard]] std::vector<int64_t> downstream_order() const {
    std::vector<uint8_t> waiting(ways_.size());
    for (int64_t cell = 0; cell < size(); ++cell) {
      if (ways_[cell] < way_outlet) ++waiting[beside(cell, ways_[cell])];
    }
    std::vector<int64_t> order;
    for (int64_t cell = 0; cell < size(); ++cell) {
      if (waiting[cell] == 0) order.push_back(cell);
    }
    for (size_t at = 0; at < order.size(); ++at) {
      const int64_t next = after(order[at]);
      if (next >= 0 && --waiting[next] == 0) order.push_back(next);
    }
    if (order.size() < ways_.size())
      reject_cycle(first() + (std::ranges::max_element(waiting) - waiting.begin()),
                   work_.grid.columns);
    return order;
  }

  [[nodiscard]] std::vector<int64_t> accumulate(std::vector<int64_t> sums) const {
    for (const int64_t cell : downstream_order()) {
      if (is_hole(cell)) sums[cell] = 0;
      if (after(cell) >= 0) sums[after(cell)] += sums[cell];
    }
    return sums;
  }

  void label(std::span<uint32_t> basins) {
    uint32_t count = 0;
    for (int64_t cell = 0; cell < size(); ++cell)
      basins[cell] = ways_[cell] == way_outlet && work_.points == nullptr ? ++count : 0;
    for (const int64_t cell : std::span(work_.points, work_.point_count)) {
      if (is_hole(cell)) reject_dry_point(cell, work_.grid.columns);
      ways_[cell] = way_outlet;
      basins[cell] = ++count;
    }
    const std::vector<int64_t> order = downstream_order();
    for (auto cell = order.rbegin(); cell != order.rend(); ++cell) {
      if (after(*cell) >= 0) basins[*cell] = basins[after(*cell)];
    }
  }

  [[nodiscard]] bool is_hole(int64_t cell) const { return ways_[cell] == way_missing; }

 private:
  template <class T>
  static double drop_between(T high, T low) {
    using Real = std::conditional_t<sizeof(T) == 8, double, float>;
    if constexpr (std::is_integral_v<T>) {
      return static_cast<Real>(static_cast<uint64_t>(high) - static_cast<uint64_t>(low));
    } else {
      return high - low;
    }
  }

  [[nodiscard]] int64_t size() const { return std::ssize(ways_); }
  [[nodiscard]] int64_t first() const { return work_.first_row * work_.grid.columns; }

  // The valid neighbour that way, or -1.
  [[nodiscard]] int64_t beside(int64_t cell, int way) const {
    const int64_t y = cell / work_.grid.columns + way_steps[way][0];
    const int64_t x = cell % work_.grid.columns + way_steps[way][1];
    const int64_t other = y * work_.grid.columns + x;
    return y >= 0 && y < work_.grid.rows && x >= 0 && x < work_.grid.columns && !is_hole(other)
               ? other
               : -1;
  }
  [[nodiscard]] int64_t after(int64_t cell) const {
    return ways_[cell] < way_outlet ? beside(cell, ways_[cell]) : -1;
  }

  template <class Visitor>
  void around(int64_t cell, const Visitor& visitor) const {
    for (int way = 0; way < 8 && !is_hole(cell); ++way) {
      if (const int64_t other = beside(cell, way); other >= 0) visitor(way, other);
    }
  }

  // 1 for each flat cell that has such a neighbour, 2 for those beside them, and so on. Else 0.
  template <class Test>
  [[nodiscard]] std::vector<int64_t> steps_from(const Test& is_shore) const {
    std::vector<int64_t> steps(ways_.size());
    std::queue<int64_t> front;
    const auto reach = [&](int64_t cell, int64_t count) {
      if (ways_[cell] != way_flat || steps[cell] != 0) return;
      steps[cell] = count;
      front.push(cell);
    };
    for (int64_t cell = 0; cell < size(); ++cell) {
      if (ways_[cell] == way_flat)
        around(cell, [&](int, int64_t other) {
          if (is_shore(cell, other)) reach(cell, 1);
        });
    }
    for (; !front.empty(); front.pop()) {
      const int64_t cell = front.front();
      around(cell, [&](int, int64_t other) { reach(other, steps[cell] + 1); });
    }
    return steps;
  }

  const compute_flow_work& work_;
  std::vector<uint8_t> ways_;
};

void accumulate_reals(const Drainage& drainage, const Array& given, std::span<double> out) {
  const Array wide = given.as(COMPUTE_FLOAT64);
  const std::span<const double> weights = wide.values<const double>();
  double greatest = 0;
  for (const double weight : weights)
    greatest = std::max(greatest, std::isfinite(weight) ? std::abs(weight) : 0);
  const int unit = weight_unit(greatest, given.dtype(), given.count());
  std::vector<int64_t> sums(weights.size());
  std::ranges::transform(weights, sums.begin(), [&](double weight) {
    return std::isfinite(weight) ? std::llround(std::ldexp(weight, -unit)) : 0;
  });
  sums = drainage.accumulate(std::move(sums));
  for (int64_t cell = 0; cell < given.count(); ++cell)
    out[cell] = drainage.is_hole(cell) ? NAN : std::ldexp(static_cast<double>(sums[cell]), unit);
}

}  // namespace

void FlowJob::reference(Inputs arrays, const Array& out, const Array* tally) const {
  Drainage drainage(work_);
  visit_cell_type(arrays[0].dtype(), [&]<class T>(T) {
    if (work_.source == COMPUTE_FLOW_OF_DIRECTIONS)
      return drainage.decode(arrays[0].values<const T>());
    if (work_.source == COMPUTE_FLOW_OF_SLOPES) {
      std::vector<int64_t> outlets;
      for (int64_t cell = 0; cell < out.count(); ++cell) {
        if (work_.outlets[cell] != 0 && !is_missing(arrays[0].values<const T>()[cell], work_.grid))
          outlets.push_back(cell);
      }
      return drainage.descend(arrays[0].values<const T>(), outlets);
    }
    const auto fill = fill_of(
        Argument{"grid", "", Layout::dense(inputs[0].given.layout.dtype, out.layout().shape)},
        precision_);
    const Array filled(arrays[0].layout());
    fill->reference(arrays.first(1), filled, tally);
    drainage.descend(filled.values<const T>(), fill->outlet_cells(arrays[0]));
    drainage.cross_flats(filled.values<const T>());
  });
  if (work_.result == COMPUTE_FLOW_BASINS) return drainage.label(out.values<uint32_t>());
  if (work_.result == COMPUTE_FLOW_DIRECTIONS) {
    if (work_.source == COMPUTE_FLOW_OF_DIRECTIONS) std::ignore = drainage.downstream_order();
    return drainage.encode(out.values<uint8_t>());
  }
  if (out.dtype() == COMPUTE_FLOAT64)
    return accumulate_reals(drainage, arrays[1], out.values<double>());
  std::vector<int64_t> sums(out.count(), 1);
  if (work_.has_weights != 0) std::ranges::copy(arrays[1].values<const int64_t>(), sums.begin());
  sums = drainage.accumulate(std::move(sums));
  visit_cell_type(out.dtype(),
                  [&]<class T>(T) { std::ranges::copy(sums, out.values<T>().begin()); });
}

}  // namespace libcompute::core
