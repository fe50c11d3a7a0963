// A wrong result, with a diagnosis of its kind. docs/selftest.md lists the diagnoses.
#pragma once

#include "compare/difference.hpp"

namespace libcompute::core {

// Every byte of an output before it is written. That is a NaN in each floating type, and not the
// canonical one.
inline constexpr std::byte poison_byte{0xff};

class Fault : public Failure {
 public:
  Fault(std::string kind, const std::string& message, std::string output_digest = "")
      : Failure(COMPUTE_CHECK_FAILED, message),
        diagnosis(std::move(kind)),
        digest(std::move(output_digest)) {}

  std::string diagnosis;
  std::string digest;  // Of an output that agreed with the reference all the same.
  bool intermittent = false;
};

// The fault that a difference beyond its tolerance shows. `what` starts the message.
Fault diagnose(const Difference& difference, const Array& got, const Array& expected,
               std::string_view what);

// Throws that fault unless the two agree.
Difference require_agreement(const Array& got, const Array& expected, const Tolerance& tolerance,
                             std::string_view what);

}  // namespace libcompute::core
