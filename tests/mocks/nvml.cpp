// A stand-in for NVML, with one card at the mock device's address. MOCK_NVML may hold `ecc`, for an
// uncorrected error after the first look, `hot`, and `lost`, for a card that is gone after it.
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "preload.hpp"

namespace {

bool has(std::string_view trouble) {
  const char* chosen = std::getenv("MOCK_NVML");
  return chosen != nullptr && std::string_view(chosen).find(trouble) != std::string_view::npos;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): named by NVML.
EXPORT int nvmlInit_v2() { return 0; }
EXPORT int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void** /*card*/) {
  static int looks = 0;
  if (has("lost") && looks++ > 0) return 15;
  return std::string_view(address) == "0000:3b:00.0" ? 0 : 6;
}
EXPORT int nvmlDeviceGetPowerUsage(void* /*card*/, unsigned* milliwatts) {
  return *milliwatts = 630000, 0;
}
EXPORT int nvmlDeviceGetEnforcedPowerLimit(void* /*card*/, unsigned* milliwatts) {
  return *milliwatts = 700000, 0;
}
EXPORT int nvmlDeviceGetTemperature(void* /*card*/, int /*sensor*/, unsigned* degrees) {
  return *degrees = 71, 0;
}
EXPORT int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*card*/, uint64_t* reasons) {
  return *reasons = has("hot") ? 0x44 : 0x04, 0;
}
EXPORT int nvmlDeviceGetTotalEccErrors(void* /*card*/, int uncorrected, int /*lifetime*/,
                                       uint64_t* count) {
  static uint64_t looks = 0;
  return *count = uncorrected != 0 && has("ecc") && looks++ > 0 ? 5 : 3, 0;
}
EXPORT int nvmlDeviceGetMemoryInfo(void* /*card*/, uint64_t* total_free_used) {
  return total_free_used[1] = 10 << 20, 0;
}
// NOLINTEND(readability-identifier-naming)
