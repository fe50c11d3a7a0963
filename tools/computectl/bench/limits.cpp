#include "bench/limits.hpp"

#include <fmt/format.h>

#include <chrono>

namespace computectl {
namespace {

using namespace libcompute;

constexpr int chains = 12;
constexpr int unroll = 8;

// Enough independent chains of fused multiply-adds to hide their latency, and no memory traffic.
constexpr const char* fma_source = R"(
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
__kernel void fma_rate(__global LANES* out, float factor, int rounds) {
  const LANES by = (LANES)(factor), add = out[get_global_id(0)];
  LANES x[CHAINS];
#pragma unroll
  for (int i = 0; i < CHAINS; ++i) x[i] = add + (LANES)(i);
  for (int n = 0; n < rounds; ++n) {
#pragma unroll
    for (int i = 0; i < CHAINS * UNROLL; ++i) x[i % CHAINS] = fma(x[i % CHAINS], by, add);
  }
#pragma unroll
  for (int i = 1; i < CHAINS; ++i) x[0] += x[i];
  out[get_global_id(0)] = x[0];
})";

double fma_rate(const Device& device, bool is_double, int64_t lanes) {
  const DeviceInfo info = device.info();
  const bool gpu = info.kind == COMPUTE_KIND_GPU;
  const int64_t group = gpu ? std::min<int64_t>(256, info.max_group_size) : 1;
  const int64_t items = group * 32 * info.compute_units;
  const int32_t rounds = info.kind == COMPUTE_KIND_SIMULATOR ? 1 : gpu ? 512 : 4096;
  const Kernel kernel(
      device, fma_source, "fma_rate",
      fmt::format("-w -DLANES={}{} -DCHAINS={} -DUNROLL={}", is_double ? "double" : "float",
                  lanes > 1 ? std::to_string(lanes) : "", chains, unroll));
  const Buffer out(device, std::vector<std::byte>(items * lanes * (is_double ? 8 : 4)));
  // A factor of -1 keeps the values whole and small.
  const auto launch = [&] { kernel.launch({items}, {group}, out, -1.0F, rounds); };
  batch_ms(device, launch);
  return static_cast<double>(items * lanes * rounds * chains * unroll) / median_ms(device, launch);
}

}  // namespace

double batch_ms(const Device& device, const std::function<void()>& call, int calls) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) call();
  device.finish();
  const auto elapsed = std::chrono::steady_clock::now() - start;
  return std::chrono::duration<double, std::milli>(elapsed).count() / calls;
}

double median_ms(const Device& device, const std::function<void()>& call) {
  constexpr double wanted_ms = 10;
  const double estimate = batch_ms(device, call);
  if (estimate > 200 * wanted_ms) return estimate;
  const int calls = static_cast<int>(std::clamp(wanted_ms / estimate, 1.0, 500.0));
  std::vector<double> times(estimate > 20 * wanted_ms ? 3 : 7);
  for (double& time : times) time = batch_ms(device, call, calls);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

double Limits::share_for(int64_t bytes, double cpu_share) const {
  double share = info_.kind == COMPUTE_KIND_GPU ? 1 : cpu_share;
  if (info_.kind == COMPUTE_KIND_REFERENCE) return share;
  // Room for input, output and scratch, and for the host's copies where the memory is the same.
  const int64_t arrays = info_.shares_host_memory != 0 ? 16 : 6;
  const int64_t most = std::min(info_.max_buffer_bytes, info_.memory_bytes / arrays);
  while (share * static_cast<double>(bytes) > static_cast<double>(most)) share /= 2;
  return share;
}

double Limits::copy_bytes_per_ms() {
  if (copy_) return *copy_;
  const auto bytes = static_cast<int64_t>(copy_bytes * share_for(copy_bytes, cpu_stream_share));
  const Buffer from(device_, bytes);
  const Buffer to(device_, bytes);
  // Memory that was never written may be one shared page of zeros.
  const std::vector<uint8_t> seed(std::min<int64_t>(bytes, 1 << 16), 1);
  from.write(seed);
  for (int64_t done = std::ssize(seed); done < bytes; done *= 2) from.copy_to(from, done, 0, done);
  const auto copy = [&] { from.copy_to(to, bytes); };
  batch_ms(device_, copy);
  return *(copy_ = 2 * static_cast<double>(bytes) / median_ms(device_, copy));
}

std::optional<double> Limits::fma_per_ms(bool is_double) {
  std::optional<double>& rate = fma_[is_double ? 1 : 0];
  if (rate || info_.kind == COMPUTE_KIND_REFERENCE) return rate;
  if (is_double && info_.has_float64 == 0) return rate;
  if (info_.kind != COMPUTE_KIND_CPU) return rate = fma_rate(device_, is_double, 1);
  // A CPU's vectors have 16, 32 or 64 bytes, and the chains must fit its registers.
  for (const int64_t bytes : {16, 32, 64}) {
    rate = std::max(rate.value_or(0), fma_rate(device_, is_double, bytes / (is_double ? 8 : 4)));
  }
  return rate;
}

}  // namespace computectl
