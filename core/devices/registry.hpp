// Devices by name.
#pragma once

#include "devices/device.hpp"

namespace libcompute::core {

// Every plugin's devices, then `reference`.
std::vector<compute_device_info> list_devices();

// Takes "nvidia:0", "nvidia", "reference" or "auto". A missing device is never replaced.
std::shared_ptr<Device> open_device(std::string_view name);

// The same, or names with commas, or "all" for every GPU and CPU device.
Devices open_devices(std::string_view names);

// A device on an application's queue, by the first plugin of that native API which owns it.
std::shared_ptr<Device> adopt_device(int64_t api, void* native, int32_t ordinal = 0);

// The `reference` device: buffers in host memory, and each job's own host implementation.
compute_device_info reference_info();
std::shared_ptr<Device> open_reference();

}  // namespace libcompute::core
