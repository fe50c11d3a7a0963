#pragma once

#include <fmt/format.h>

#include <libcompute/compute.hpp>

namespace computectl {

enum ExitStatus : int { exit_ok = 0, exit_check_failed = 1, exit_bad_input = 2, exit_device = 3 };

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> text, Args&&... args) {
  throw libcompute::Error(COMPUTE_INVALID_ARGUMENT, fmt::format(text, std::forward<Args>(args)...));
}

inline ExitStatus exit_status_for(compute_status status) {
  if (status == COMPUTE_CHECK_FAILED) return exit_check_failed;
  const bool usage = status == COMPUTE_INVALID_ARGUMENT || status == COMPUTE_UNSUPPORTED;
  return usage ? exit_bad_input : exit_device;
}

}  // namespace computectl
