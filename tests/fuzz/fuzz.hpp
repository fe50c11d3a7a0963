// What the harnesses share. A reader may refuse its input; anything else that it throws is a fault.
#pragma once

#include <cstdlib>
#include <libcompute/compute.hpp>
#include <optional>

namespace fuzz {

template <class Read>
auto unless_refused(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const libcompute::Error& error) {
    if (error.status() != COMPUTE_INVALID_ARGUMENT) std::abort();
    return std::nullopt;
  }
}

inline void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace fuzz
