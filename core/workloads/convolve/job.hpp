#pragma once

#include <array>

#include "workloads/convolve/arithmetic.hpp"
#include "workloads/convolve/guard.hpp"
#include "workloads/grid/cells.hpp"

namespace libcompute::core {

inline constexpr Figure spectrum_checksum{"spectrum_checksum", COMPUTE_MERGE_SUM,
                                          "Checksum of the spectrum"};

// The job copies the kernel, which is part of the request and not an operand.
class ConvolveJob final : public Job {
 public:
  using Axes = ConvolveAxes;

  ConvolveJob(int32_t precision, const compute_convolve_options& options, Argument grid,
              const Argument& kernel);
  // The box of `whole` that `pose` has on a window of its grid, and that `work` computes. `kernels`
  // are the whole's working ones, as is `work.kernel`.
  ConvolveJob(const ConvolveJob& whole, Pose pose, const Array& kernels, Argument grid,
              const Box& box, const compute_convolve_work& work);

  [[nodiscard]] int32_t workload() const override { return COMPUTE_WORK_CONVOLVE; }
  [[nodiscard]] std::shared_ptr<const void> descriptor(int32_t mode) const override;
  [[nodiscard]] bool has_library_mode() const override { return true; }
  [[nodiscard]] std::optional<Replacement> replacement(const Layout& given) const override;
  [[nodiscard]] std::optional<Layout> tally(int32_t mode) const override;
  void read_tally(const Array& tally, compute_report& report) const override;
  void check_inputs(Inputs arrays) const override { checked_extremes(arrays[0]); }
  void check_output(Inputs arrays, const Array& out) const override;
  [[nodiscard]] bool may_mend(int32_t mode) const override;
  bool run_checked(Inputs arrays, const Array& out, const std::function<void()>& launch,
                   const Helpers& helpers) const override;
  [[nodiscard]] std::optional<Screen> screen(int32_t mode) const override;
  void audit(Inputs arrays, const Array& out, double share) const override;
  void reference(Inputs arrays, const Array& out, const Array* tally) const override;
  [[nodiscard]] Tolerance tolerance(Inputs arrays) const override;
  void run_in_pieces(SplitCall& call) const override;

 private:
  struct Descriptor {
    compute_convolve_work work{};
    Array kernels;
    std::array<std::vector<double>, 3> roots;
  };

  void take_edge_value(const compute_convolve_options& options, Dtype dtype);
  void take_kernel(const Argument& kernel, Dtype dtype);
  // Of the cells that are not missing, and of the edge value.
  Extremes checked_extremes(const Array& grid) const;
  // The marker of missing cells in the job's type, or NaN.
  [[nodiscard]] double nodata() const;

  // That of our own kernels, in any mode but `library`.
  [[nodiscard]] const Route& own_route() const;
  [[nodiscard]] Route route_for(int32_t mode) const;
  // Null for the direct route. A piece has that of its whole, which must outlast it.
  [[nodiscard]] const Guard* guard() const;
  [[nodiscard]] Guard::Part guarded_part() const;

  // The taps before this one never meet the grid.
  [[nodiscard]] int64_t first_tap(const ConvolveAxis& axis) const;
  // The axes after the kernel is folded or trimmed.
  [[nodiscard]] Axes working_axes() const;
  // The kernels for those axes, [kernels][count] in double precision, with zeros after their taps.
  [[nodiscard]] Array working_kernels(int64_t count) const;

  int32_t method_;
  bool correlates_;
  Pose pose_;  // Its axes end at `periodic`.
  Batch batch_;
  std::optional<Cells> cells_;  // If missing ones are skipped.
  Array kernels_;               // [kernels][taps], after any reversal and conjugation.
  // If `kernels_` has narrowed the caller's: a copy of that, and the same in their form.
  std::optional<Argument> wide_kernel_;
  Array wide_kernels_;
  std::vector<Guard::Kernel> measures_;
  Extremes taps_;
  mutable std::once_flag derived_route_;
  mutable Route route_;
  mutable std::once_flag made_guard_;
  mutable std::unique_ptr<Guard> guard_;
  // These are a piece's.
  const ConvolveJob* whole_ = nullptr;
  Shape kernel_numbers_;  // Among the whole's.
  std::shared_ptr<const compute_convolve_work> fixed_work_;
};

}  // namespace libcompute::core
