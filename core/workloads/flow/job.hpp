#pragma once

#include "workloads/fill/job.hpp"

namespace libcompute::core {

// The eight ways to a neighbour, as rows and columns, from east clockwise. Then the other things
// that a cell can do.
inline constexpr std::array<std::array<int, 2>, 8> way_steps{
    {{0, 1}, {1, 1}, {1, 0}, {1, -1}, {0, -1}, {-1, -1}, {-1, 0}, {-1, 1}}};
enum Way : uint8_t { way_outlet = 8, way_missing, way_flat };
inline constexpr uint8_t missing_code = 255;
inline constexpr uint8_t flat_code = 254;

// The power of two whose multiples the weights become, given the greatest finite size among them.
int weight_unit(double greatest, Dtype dtype, int64_t cells);

// Refuses weights that cannot be summed. They may come in parts.
class WeightRange {
 public:
  void add(const Argument& weights, const Array& dense);
  // Sums have a fixed unit, so an undeclared marker such as -3.4e38 would round all others to 0.
  void require_no_outlier() const;

  double greatest = 0;

 private:
  double next_ = 0;  // The greatest of those with a smaller exponent.
};

class FlowJob final : public Job {
 public:
  struct Arrays {
    Argument grid;
    std::optional<Argument> weights, outlets, cell_size, pour_points;
  };
  FlowJob(int32_t precision, const compute_flow_options& options, Arrays arrays);
  // A step of a larger flow, on dense arrays. What `work` points to must outlast it.
  FlowJob(const compute_flow_work& work, const Array& grid, const std::optional<Array>& weights);

  [[nodiscard]] int32_t workload() const override { return COMPUTE_WORK_FLOW; }
  [[nodiscard]] std::shared_ptr<const void> descriptor(int32_t /*mode*/) const override {
    return std::make_shared<compute_flow_work>(work_);
  }
  [[nodiscard]] std::optional<Layout> tally(int32_t mode) const override;
  void read_tally(const Array& tally, compute_report& report) const override;
  void check_inputs(Inputs arrays) const override;
  [[nodiscard]] std::optional<Screen> screen(int32_t /*mode*/) const override {
    return work_.has_weights != 0 ? std::nullopt : std::optional(Screen{});
  }
  void reference(Inputs arrays, const Array& out, const Array* tally) const override;
  [[nodiscard]] bool is_too_large() const override;
  void run_in_pieces(SplitCall& call) const override;

 private:
  class Banded;

  void set_runs(const std::optional<Argument>& cell_size);
  void set_points(const Argument& points);
  void add_operands(Argument grid, std::optional<Argument> weights, Order order);
  // The fill of these heights, by this flow's rules.
  [[nodiscard]] std::shared_ptr<FillJob> fill_of(const Argument& grid, int32_t precision) const;

  int32_t precision_ = COMPUTE_PRECISION_OF_INPUT;
  std::optional<double> nodata_;
  GridCells cells_;
  std::vector<uint8_t> outlets_;
  std::vector<double> runs_;
  std::vector<int64_t> points_;
  compute_flow_work work_{};
};

}  // namespace libcompute::core
