// The cross-check: the same work again on a second device, and the workload's own audit of its
// digits.
#pragma once

#include "devices/device.hpp"
#include "job/job.hpp"

namespace libcompute::core {

// The CPU OpenCL device, unless it is missing or is `tested`.
std::shared_ptr<Device> second_device(const Device& tested);

// Fails with COMPUTE_CHECK_FAILED if `out`, from `tested`, does not agree. Otherwise it records in
// `report` what was compared. A piece gets its `share` of the effort of a whole call.
void verify(Device& tested, const std::shared_ptr<const Job>& job, const Settings& settings,
            Inputs inputs, const Array& out, compute_report& report, double share = 1);

}  // namespace libcompute::core
