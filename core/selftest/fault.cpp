#include "selftest/fault.hpp"

#include <bit>
#include <cmath>

#include "compare/difference.hpp"

namespace libcompute::core {
namespace {

// What all the wrong elements have in common.
struct Symptoms {
  bool poison = true;
  bool one_bit = true;
  bool flushed = true;

  Symptoms(const Difference& difference, const Array& got, const Array& expected) {
    const int64_t size = element_bytes(got.dtype());
    for (int64_t i = 0; i < got.count(); ++i) {
      if (!difference.marks[i]) continue;
      int flipped = 0;
      for (int64_t at = i * size; at < (i + 1) * size; ++at) {
        poison &= got.data()[at] == poison_byte;
        flipped += std::popcount(std::to_integer<unsigned>(got.data()[at] ^ expected.data()[at]));
      }
      one_bit &= flipped == 1;
      const double wanted = std::abs(expected.value_at(i));
      flushed &= got.value_at(i) == 0.0 && wanted > 0 && wanted < smallest_normal(got.dtype());
    }
  }
};

}  // namespace

Fault diagnose(const Difference& difference, const Array& got, const Array& expected,
               std::string_view what) {
  const std::string facts =
      fmt::format("{}: {}", what,
                  explain(difference, got, expected, got.layout().index_text(difference.worst)));
  if (difference.outside == 0) return {"inaccurate", facts};
  const Pattern pattern = find_pattern(difference.marks, got.layout());
  const Symptoms symptoms(difference, got, expected);
  const auto fault = [&](const char* kind, std::string_view words) {
    return Fault(kind, fmt::format("{}: {}. {}", words, pattern.text, facts));
  };
  const auto bytes = got.values<const std::byte>();
  if (std::all_of(bytes.begin(), bytes.end(), [](std::byte b) { return b == poison_byte; })) {
    return {"never-ran", "No element was written, so the kernel seems never to have run. " + facts};
  }
  if (symptoms.poison && difference.marks.back() &&
      (pattern.kind == "tail" || difference.outside == 1)) {
    return fault("unwritten-tail", "The last block was skipped, and never written");
  }
  if (symptoms.poison) return fault("unwritten", "Never written");
  if (symptoms.flushed) return fault("flushed-denormals", "Denormal results became zero");
  // Among many elements, single bits are what another rounding looks like.
  if (symptoms.one_bit && difference.outside == 1)
    return fault("flipped-bit", "A single bit is flipped");
  return fault("wrong-values", "Wrong values");
}

Difference require_agreement(const Array& got, const Array& expected, const Tolerance& tolerance,
                             std::string_view what) {
  Difference difference = compare(got, expected, tolerance);
  if (!difference.within()) throw diagnose(difference, got, expected, what);
  return difference;
}

}  // namespace libcompute::core
