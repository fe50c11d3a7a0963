// The `reference` device: buffers in host memory, and each job's own host implementation.
#pragma once

#include "devices/device.hpp"

namespace libcompute::core {

compute_device_info reference_info();
std::shared_ptr<Device> open_reference();

}  // namespace libcompute::core
