// The `reference` device: buffers in host memory, and each job's own host implementation.
#pragma once

#include "devices/device.hpp"

namespace libcompute::core {

// Runs the job's reference. On another device's buffers, the operands are dense and are copied.
std::unique_ptr<Executable> prepare_on_host(const std::shared_ptr<const Job>& job,
                                            std::span<const Placement> operands);

compute_device_info reference_info();
std::shared_ptr<Device> open_reference();

}  // namespace libcompute::core
