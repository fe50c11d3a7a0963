// A flow in bands of rows, for a grid that is too large for the device. It has the bits of the
// whole.
//
// The tiled fill gives the surface, the device its slopes band by band, and the host's flood the
// ways across flats. Then the device shows where each path leaves its band and what it carries. The
// host joins the bands through the cells of their first and last rows, and the device finishes each
// band with what flows into it (Barnes, arXiv 1608.04431).
#pragma once

#include <map>

#include "workloads/flow/job.hpp"
#include "workloads/grid/bands.hpp"

namespace libcompute::core {

// The codes in which bands go to the device.
inline constexpr std::array<uint8_t, 8> band_codes{1, 2, 3, 4, 5, 6, 7, 8};

class FlowJob::Banded {
 public:
  Banded(const FlowJob& job, SplitCall& call);
  void run();

 private:
  // What the device finds in one band, whose paths end where they leave it.
  struct Ends {
    Array numbers;               // Of each cell's end, from 1 in row order.
    std::vector<int64_t> links;  // For each end: the node that it drains to, or -1 - its basin.
    std::vector<int64_t> cells;
  };

  // These are in banded_ways.cpp, and fill in `ways_`.
  void decode();
  void route();
  Array fill();
  void find_slopes(const Array& filled, const Outlets& outlets);
  template <class T>
  void cross_flats(std::span<const T> heights);

  void end_paths_at_points();
  void find_unit();
  [[nodiscard]] Ends ends_of(const Stream& stream, const Band& band, compute_report& report) const;
  // With what flows in, if `with_inflow`.
  [[nodiscard]] Array sums_of(const Stream& stream, const Band& band, bool with_inflow,
                              compute_report& report) const;
  void link_bands();
  void join_bands();
  void finish(const Stream& stream, const Band& band);

  [[nodiscard]] std::shared_ptr<FlowJob> trace_job(int32_t result, const Band& band,
                                                   const std::optional<Array>& weights) const;
  [[nodiscard]] std::shared_ptr<FlowJob> largest_trace() const;
  Array run_job(const Stream& stream, const std::shared_ptr<FlowJob>& job, const Band& band,
                compute_report& report) const;

  // The cell that way, or -1 beyond the grid.
  [[nodiscard]] int64_t beside(int64_t y, int64_t x, int way) const {
    y += way_steps[way][0], x += way_steps[way][1];
    return y >= 0 && y < bands_.rows && x >= 0 && x < bands_.columns ? y * bands_.columns + x : -1;
  }
  // Of a cell in a band's first or last row.
  [[nodiscard]] int64_t node_of(int64_t cell) const {
    const auto [band, row] = std::div(cell / bands_.columns, bands_.band_rows);
    return (2 * band + (row > 0 ? 1 : 0)) * bands_.columns + cell % bands_.columns;
  }
  // Calls `visit` with each such cell's place in the band, and its node.
  void for_nodes(const Band& band, const std::function<void(int64_t, int64_t)>& visit) const;

  const FlowJob& job_;
  const compute_flow_work& work_;
  Bands bands_;
  std::span<uint8_t> ways_;
  std::span<int64_t> links_, inflows_;   // By node.
  std::vector<int64_t> outlets_before_;  // By band.
  std::map<int64_t, int64_t> points_;    // The basin of each pour point's cell.
  int unit_ = 0;
  compute_report first_report_{};  // It goes with the first band.
  std::mutex mutex_;
};

}  // namespace libcompute::core
