// A seeded case. A workload's cover awkward sizes, every type and every route through its kernels.
#pragma once

#include <functional>

#include "job/job.hpp"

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

}  // namespace libcompute::core
