// Running a job on arrays in host memory.
#pragma once

#include "devices/device.hpp"
#include "engine/job.hpp"

namespace libcompute::core {

// Runs on the arrays or on uploaded copies, with no checks. `out` has the job's dense layout, and
// overlaps no input.
void execute(const std::shared_ptr<Device>& device, const std::shared_ptr<const Job>& job,
             Settings settings, Inputs inputs, const Array& out, compute_report* report = nullptr);

// The whole blocking call, on the host data that the job was given.
void call_on_host(const std::shared_ptr<Device>& device, const std::shared_ptr<const Job>& job,
                  const Settings& settings, compute_report& report);

}  // namespace libcompute::core
