#pragma once

#include <exception>
#include <stdexcept>
#include <string>
#include <utility>

#include "../compute.h"

namespace libcompute {

class Error : public std::runtime_error {
 public:
  Error(compute_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  [[nodiscard]] compute_status status() const noexcept { return status_; }

 private:
  compute_status status_;
};

namespace detail {

// Holds what a callback threw, which must not unwind through the C interface.
inline thread_local std::exception_ptr callback_error;

inline void check(compute_status status) {
  if (const auto thrown = std::exchange(callback_error, nullptr)) std::rethrow_exception(thrown);
  if (status != COMPUTE_OK) throw Error(status, compute_last_error());
}

// Gives the C interface its answer, non-zero to cancel, from a body that returns true to go on.
template <class Body>
int32_t run_callback(const Body& body) noexcept {
  try {
    return body() ? 0 : 1;
  } catch (...) {
    callback_error = std::current_exception();
    return 1;
  }
}

template <class Struct>
Struct sized() {
  Struct value{};
  value.size = sizeof value;
  return value;
}

}  // namespace detail
}  // namespace libcompute
