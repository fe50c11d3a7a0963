// How `computectl bench` times a call, and the device's limits as measured that way.
#pragma once

#include <libcompute/compute.hpp>
#include <optional>

namespace computectl {

// The wall time of `calls` calls and one sync, per call, in milliseconds.
double batch_ms(const libcompute::Device& device, const std::function<void()>& call, int calls = 1);
// The median of that over several batches, for a call that has already run once.
double median_ms(const libcompute::Device& device, const std::function<void()>& call);

// Each limit is measured when it is first needed.
class Limits {
 public:
  explicit Limits(libcompute::Device device) : device_(std::move(device)), info_(device_.info()) {}

  [[nodiscard]] const libcompute::DeviceInfo& info() const { return info_; }
  // The share of a size meant for a large GPU that suits this device, for work whose largest array
  // has `bytes` at that size. Other devices take at most `cpu_share`.
  [[nodiscard]] double share_for(int64_t bytes, double cpu_share) const;

  // Bytes read and written by the driver's copy.
  double copy_bytes_per_ms();
  // Empty where the device builds no kernels.
  std::optional<double> fma_per_ms(bool is_double);

 private:
  libcompute::Device device_;
  libcompute::DeviceInfo info_;
  std::optional<double> copy_;
  std::array<std::optional<double>, 2> fma_;
};

// The copy's size on a large GPU, and a CPU's share of it, which is still far beyond its caches.
inline constexpr int64_t copy_bytes = int64_t{1} << 30;
inline constexpr double cpu_stream_share = 0.25;

}  // namespace computectl
