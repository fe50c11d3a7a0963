// What the commands' reports share.
#pragma once

#include <libcompute/compute.hpp>
#include <nlohmann/json.hpp>

namespace computectl {

using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8, which file and device names may hold, are replaced.
void print_json(const Json& json);

Json device_json(const libcompute::DeviceInfo& info);
// "nvidia:0 (NVIDIA H100; NVIDIA CUDA 580)", from device_json.
std::string device_title(const Json& device);
// The variables that are set, of those that change results.
Json driver_environment();

const char* mode_name(libcompute::Mode mode);
std::vector<std::string> flaw_names(int32_t flaws);

// A line of progress on a terminal, which is gone again when this is destroyed.
class StatusLine {
 public:
  explicit StatusLine(const std::string& text = "") { show(text); }
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { show(""); }

  static void show(const std::string& text) noexcept;
};

// Opens the device, and says on stderr which one `auto` chose.
libcompute::Device open_device(const std::string& name);

}  // namespace computectl
