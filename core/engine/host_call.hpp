// Running a job on arrays in host memory.
#pragma once

#include "engine/plan.hpp"

namespace libcompute::core {

// A job, with the plan of its last call.
struct Prepared {
  std::shared_ptr<Job> job;
  std::vector<Argument> suggested;  // Its outputs, before any were bound.
  bool is_kept = false;             // For later calls. If so, its buffers are too.
  int64_t host_bytes = 0;
  std::unique_ptr<Plan> plan;
  Plan::Places places;

  Plan& plan_for(const std::shared_ptr<Device>& device, Settings settings,
                 const Plan::Places& wanted);
};

// A run's device buffers, by operand, kept for the next: allocating makes some drivers wait for all
// their queues.
using Spares = std::vector<std::shared_ptr<Buffer>>;

// Runs on the arrays or on uploaded copies, with no checks. `out` overlaps no input. It has the
// job's dense layout, or is a shorter stretch of that, from byte `skipped` on.
void execute(const std::shared_ptr<Device>& device, const std::shared_ptr<const Job>& job,
             Settings settings, Inputs inputs, const Array& out, compute_report* report = nullptr,
             int64_t skipped = 0, Spares* spares = nullptr);

// Refuses wanted outputs that share host memory.
void require_apart(std::span<const Operand> outputs);

// For a job that runs on this device within these settings.
Helpers helpers_for(const std::shared_ptr<Device>& device, const Settings& settings);

// The whole blocking call, on the host data that the job was given.
void call_on_host(const Devices& devices, Prepared& prepared, const Settings& settings,
                  compute_report& report);

// The CPU OpenCL device, unless it is missing or is `tested`.
std::shared_ptr<Device> second_device(const Device& tested);

// Fails with COMPUTE_CHECK_FAILED if `out`, from `tested`, does not agree. Otherwise it records in
// `report` what was compared. A piece gets its `share` of the effort of a whole call.
void verify(Device& tested, const std::shared_ptr<const Job>& job, const Settings& settings,
            Inputs inputs, const Array& out, compute_report& report, double share = 1);

}  // namespace libcompute::core
