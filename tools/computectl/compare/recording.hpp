// Running the seeded cases on a device.
#pragma once

#include <functional>

#include "formats/record/record.hpp"

namespace computectl {

// Picks cases by mode and name.
using CaseFilter = std::function<bool(const RecordedCase&)>;

// `words` are modes, workloads or case names. A case must match one of each kind that is given.
CaseFilter filter_for(const std::vector<std::string>& words);

Record record_device(const libcompute::Device& device, const std::string& profile,
                     const CaseFilter& wanted);

}  // namespace computectl
