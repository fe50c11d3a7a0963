// The exception that the core and the backends throw, and its translation at a C boundary.
#pragma once

#include <fmt/format.h>
#include <libcompute/compute.h>

#include <new>
#include <stdexcept>
#include <string>
#include <utility>

namespace libcompute {

class Failure : public std::runtime_error {
 public:
  Failure(compute_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  [[nodiscard]] compute_status status() const { return status_; }

 private:
  compute_status status_;
};

template <class... Args>
[[noreturn]] void fail(compute_status status, fmt::format_string<Args...> text, Args&&... args) {
  throw Failure(status, fmt::format(text, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> text, Args&&... args) {
  fail(COMPUTE_INVALID_ARGUMENT, text, std::forward<Args>(args)...);
}

// Runs `body`, and turns what it throws into a status and a message.
template <class Body>
compute_status status_of(std::string& message, Body&& body) noexcept {
  try {
    try {
      body();
      return COMPUTE_OK;
    } catch (const Failure& failure) {
      message = failure.what();
      return failure.status();
    } catch (const std::bad_alloc&) {
      message = "out of host memory";
      return COMPUTE_OUT_OF_MEMORY;
    } catch (const std::exception& error) {
      message = error.what();
      return COMPUTE_INTERNAL_ERROR;
    }
  } catch (...) {
    message.clear();
    return COMPUTE_INTERNAL_ERROR;
  }
}

}  // namespace libcompute
