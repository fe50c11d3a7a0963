// The host's answers for kernels/probes/probe_burn.cl.
#pragma once

#include <cstdint>
#include <vector>

namespace computectl {

struct BurnShape {
  static constexpr uint32_t group = 128;
  static constexpr uint32_t side = 12;
  static constexpr uint32_t steps = 16;
  uint32_t wide_side = 0;  // 0 for a device without float64.

  // Those whose results one group checks.
  [[nodiscard]] double operations() const {
    return 1.0 * group * steps * side * (side + wide_side + 2);
  }
};

// By operation, and then by work-item.
std::vector<uint64_t> burn_folds(const BurnShape& shape, uint32_t seed);

}  // namespace computectl
