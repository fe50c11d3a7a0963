#include "burn/counters.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <fstream>

namespace computectl {
namespace {

template <class... Arguments>
bool call_nvml(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  const auto function =
      reinterpret_cast<int (*)(Arguments...)>(library != nullptr ? dlsym(library, name) : nullptr);
  return function != nullptr && function(arguments...) == 0;
}

Counters from_nvml(const char* address) {
  static const bool started = call_nvml("nvmlInit_v2");
  void* card = nullptr;
  Counters counters;
  if (!started || !call_nvml("nvmlDeviceGetHandleByPciBusId_v2", address, &card)) return counters;
  // Each function fills an integer of 32 or 64 bits.
  const auto read = [&](const char* name, double unit, const char* function, auto... choices) {
    if (uint64_t value = 0; call_nvml(function, card, choices..., &value))
      counters[name] = unit * static_cast<double>(value);
  };
  read("power_watts", 1e-3, "nvmlDeviceGetPowerUsage");
  read("power_limit_watts", 1e-3, "nvmlDeviceGetEnforcedPowerLimit");
  read("temperature_celsius", 1, "nvmlDeviceGetTemperature", 0);
  read("clock_mhz", 1, "nvmlDeviceGetClockInfo", 1);
  read("corrected_errors", 1, "nvmlDeviceGetTotalEccErrors", 0, 0);
  read("uncorrected_errors", 1, "nvmlDeviceGetTotalEccErrors", 1, 0);
  read("link_width", 1, "nvmlDeviceGetCurrPcieLinkWidth");
  read("most_link_width", 1, "nvmlDeviceGetMaxPcieLinkWidth");
  // Keeping to the power limit is no fault. These are the hardware's slowdown, heat, and the power
  // brake.
  constexpr uint64_t troubles = 0x08 | 0x20 | 0x40 | 0x80;
  if (uint64_t reasons = 0; call_nvml("nvmlDeviceGetCurrentClocksThrottleReasons", card, &reasons))
    counters["throttled"] = (reasons & troubles) != 0 ? 1 : 0;
  if (std::array<uint64_t, 3> total_free_used{};
      call_nvml("nvmlDeviceGetMemoryInfo", card, total_free_used.data()))
    counters["free_bytes"] = static_cast<double>(total_free_used[1]);
  return counters;
}

Counters from_sysfs(const std::filesystem::path& card) {
  Counters counters;
  const auto read = [&](const char* name, double unit, const std::filesystem::path& file) {
    if (int64_t value = 0; std::ifstream(file) >> value)
      counters[name] = unit * static_cast<double>(value);
  };
  std::error_code error;
  for (const auto& sensors : std::filesystem::directory_iterator(card / "hwmon", error)) {
    read("power_watts", 1e-6, sensors.path() / "power1_input");
    read("power_watts", 1e-6, sensors.path() / "power1_average");
    read("power_limit_watts", 1e-6, sensors.path() / "power1_cap");
    read("temperature_celsius", 1e-3, sensors.path() / "temp1_input");
    read("clock_mhz", 1e-6, sensors.path() / "freq1_input");
  }
  read("link_width", 1, card / "current_link_width");
  read("most_link_width", 1, card / "max_link_width");
  if (int64_t total = 0, used = 0; std::ifstream(card / "mem_info_vram_total") >> total &&
                                   std::ifstream(card / "mem_info_vram_used") >> used)
    counters["free_bytes"] = static_cast<double>(total - used);
  // Each block of the chip has a file with the lines "ue: 0" and "ce: 0".
  for (const auto& block : std::filesystem::directory_iterator(card / "ras", error)) {
    if (!block.path().string().ends_with("_err_count")) continue;
    std::ifstream file(block.path());
    int64_t count = 0;
    for (std::string kind; file >> kind >> count;) {
      if (kind == "ue:" || kind == "ce:")
        counters[kind == "ue:" ? "uncorrected_errors" : "corrected_errors"] +=
            static_cast<double>(count);
    }
  }
  return counters;
}

}  // namespace

Counters read_counters(const libcompute::DeviceInfo& device, const std::string& root) {
  if (*device.pci_address == 0) return {};
  return std::string_view(device.name).starts_with("nvidia:")
             ? from_nvml(device.pci_address)
             : from_sysfs(std::filesystem::path(root) / "sys/bus/pci/devices" / device.pci_address);
}

}  // namespace computectl
