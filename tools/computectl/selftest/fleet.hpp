// The self-test on every rank of a job, in one report.
#pragma once

#include "process/team.hpp"
#include "selftest/results.hpp"

namespace computectl {

// Every rank must call this. The leader gets all results, each named by its rank, host and device.
std::vector<DeviceResult> gather_fleet(Team& team, const DeviceResult& own);

// Groups the ranks by device, driver and answers, the largest group first, and names those that
// stand out.
void print_fleet(const std::vector<DeviceResult>& ranks, bool verbose);
Json fleet_json(const std::vector<DeviceResult>& ranks);

}  // namespace computectl
