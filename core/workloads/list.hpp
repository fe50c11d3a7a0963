// The one list of the workloads.
#pragma once

#include <array>

#include "job/workload.hpp"

namespace libcompute::core {

Workload describe_field();
Workload describe_stencil();
Workload describe_fill();
Workload describe_flow();
Workload describe_scale();
Workload describe_convolve();
Workload describe_evaluate();

inline constexpr std::array descriptions{describe_field,   describe_stencil, describe_fill,
                                         describe_flow,    describe_scale,   describe_convolve,
                                         describe_evaluate};

const std::vector<Workload>& all_workloads();
const std::vector<Case>& all_cases();

// These refuse an unknown name.
const Workload& workload_named(std::string_view name);
const Case& case_named(std::string_view name);

const Workload& workload_of(const Case& seeded);
// The job holds its inputs.
std::shared_ptr<Job> job_of(const Case& seeded);

}  // namespace libcompute::core
