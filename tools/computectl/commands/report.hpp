// What the commands' reports share.
#pragma once

#include <libcompute/compute.hpp>
#include <nlohmann/json.hpp>

namespace computectl {

using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8, which file and device names may hold, are replaced.
void print_json(const Json& json);

Json device_json(const libcompute::DeviceInfo& info);
// "nvidia:0 (NVIDIA H100)".
std::string device_title(const libcompute::DeviceInfo& info);

const char* mode_name(libcompute::Mode mode);
std::vector<std::string> flaw_names(int32_t flaws);

// Opens the device, and says on stderr which one `auto` chose.
libcompute::Device open_device(const std::string& name);

}  // namespace computectl
