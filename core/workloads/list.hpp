// The seeded cases of all the workloads.
#pragma once

#include "job/case.hpp"

namespace libcompute::core {

std::vector<Case> field_cases();
std::vector<Case> stencil_cases();
std::vector<Case> fill_cases();
std::vector<Case> scale_cases();
std::vector<Case> convolve_cases();

const std::vector<Case>& all_cases();
// Refuses an unknown name.
const Case& case_named(std::string_view name);

}  // namespace libcompute::core
