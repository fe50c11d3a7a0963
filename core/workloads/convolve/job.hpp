#pragma once

#include <array>

#include "job/workload.hpp"
#include "workloads/convolve/arithmetic.hpp"
#include "workloads/convolve/guard.hpp"

namespace libcompute::core {

inline constexpr Figure spectrum_checksum{"spectrum_checksum", COMPUTE_MERGE_SUM,
                                          "Checksum of the spectrum"};

// The job copies the kernel, which is part of the request and not an operand.
class ConvolveJob final : public Job {
 public:
  using Axes = ConvolveAxes;

  ConvolveJob(int32_t precision, const compute_convolve_options& options, Argument grid,
              const Argument& kernel);
  // The box of `whole` that these axes pose on a window of its grid, and that `work` computes.
  ConvolveJob(const ConvolveJob& whole, const Axes& axes, Array kernel, Argument grid,
              const Box& box, std::shared_ptr<const compute_convolve_work> work);

  [[nodiscard]] int32_t workload() const override { return COMPUTE_WORK_CONVOLVE; }
  [[nodiscard]] std::shared_ptr<const void> descriptor(int32_t mode) const override;
  [[nodiscard]] bool has_library_mode() const override { return true; }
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
  Extremes checked_extremes(const Array& grid) const;
  // That of our own kernels, in any mode but `library`.
  [[nodiscard]] const Route& own_route() const;
  [[nodiscard]] Route route_for(int32_t mode) const;
  // Null for the direct route. A piece has that of its whole, which must outlast it.
  [[nodiscard]] const Guard* guard() const;
  // The axes after the kernel is folded or trimmed.
  [[nodiscard]] Axes working_axes() const;
  // The kernel for those axes, in float64, with zeros after it up to `count` taps.
  [[nodiscard]] Array working_kernel(int64_t count) const;

  int32_t method_;
  size_t rank_;  // The kernel's.
  int64_t batch_ = 1;
  // As the user posed them, after leading ones of a single cell. They end at `periodic`.
  Axes axes_{};
  Array kernel_;
  std::optional<Argument> wide_kernel_;  // A copy of the caller's, if `kernel_` has narrowed it.
  Guard::Kernel taps_;
  mutable std::once_flag derived_route_;
  mutable Route route_;
  mutable std::once_flag made_guard_;
  mutable std::unique_ptr<Guard> guard_;
  // These are a piece's.
  const ConvolveJob* whole_ = nullptr;
  std::shared_ptr<const compute_convolve_work> fixed_work_;
};

}  // namespace libcompute::core
