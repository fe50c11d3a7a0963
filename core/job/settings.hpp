// The validated contents of a compute_call, apart from its devices.
#pragma once

#include <libcompute/compute.h>

#include <limits>
#include <string>

namespace libcompute::core {

struct Progress {
  compute_progress callback = nullptr;
  void* user = nullptr;
};

struct Settings {
  int32_t mode = COMPUTE_MODE_REPRODUCIBLE;
  int32_t precision = COMPUTE_PRECISION_OF_INPUT;
  bool verify = false;
  bool check_values = false;  // Always, in a blocking call.
  bool reports = true;        // Whether anyone reads the figures.
  int64_t memory_limit = std::numeric_limits<int64_t>::max();
  std::string profile;
  Progress progress;
  compute_sink sink = nullptr;  // With the progress's `user`.
  int64_t part = 0;
  int64_t parts = 1;
};

// Raised by any change that alters the bits of a reproducible result.
inline constexpr int32_t numerics_revision = 4;

}  // namespace libcompute::core
