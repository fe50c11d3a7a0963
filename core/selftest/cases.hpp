// The seeded cases of each workload: awkward sizes, every type and every route through the kernels.
#pragma once

#include <functional>

#include "engine/job.hpp"

namespace libcompute::core {

// Records store outputs under these names, so a case that changes its inputs needs a new name.
struct Case {
  std::string name;
  // The job holds its inputs, which are the same on every host.
  std::function<std::shared_ptr<Job>()> make;
  // A bound on the relative L2 error of this case, in unit roundoffs, beside the job's own
  // worst-case bound. 0 is none.
  double typical_error = 0;
  bool also_in_library_mode = false;
};

std::vector<Case> field_cases();
std::vector<Case> stencil_cases();
std::vector<Case> fill_cases();
std::vector<Case> scale_cases();
std::vector<Case> convolve_cases();

const std::vector<Case>& all_cases();
// Refuses an unknown name.
const Case& case_named(std::string_view name);

}  // namespace libcompute::core
