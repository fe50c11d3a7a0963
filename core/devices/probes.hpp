// Tests of the arithmetic on which the same bits depend. Capability bits are not proof of it.
#pragma once

#include "devices/device.hpp"

namespace libcompute::core {

// The sum of the COMPUTE_FLAW_ values found.
int32_t probe_arithmetic(const std::shared_ptr<Device>& device);

const char* flaw_name(int32_t flaw);

}  // namespace libcompute::core
