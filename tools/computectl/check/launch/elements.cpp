#include "check/launch/elements.hpp"

#include <fmt/format.h>

#include <cstring>

#include "formats/base/cells.hpp"

namespace computectl::check {

std::string Marks::pattern() const {
  return libcompute::compare(flags_, zeros_like(flags_)).pattern;
}

std::string Marks::describe(const std::string& name, const std::string& happened) const {
  const libcompute::Comparison comparison = libcompute::compare(flags_, zeros_like(flags_));
  const std::string_view pattern = comparison.pattern;
  // All marks are equally bad, so the worst is the first.
  return describe_outside(comparison, name, happened) +
         (pattern == "scattered" || pattern == "edges"
              ? fmt::format(", from {} on", comparison.worst_index)
              : "");
}

bool same_bits(const Array& a, const Array& b) {
  return std::memcmp(a.memory().data(), b.memory().data(), a.bytes()) == 0;
}

Marks differing(const Array& a, const Array& b) {
  const int64_t size = compute_dtype_size(a.dtype());
  const std::byte* first = a.memory().data();
  const std::byte* second = b.memory().data();
  return {
      a, [&](int64_t at) { return std::memcmp(first + at * size, second + at * size, size) != 0; }};
}

std::string describe_outside(const libcompute::Comparison& comparison, const std::string& name,
                             const std::string& happened) {
  std::string verb = happened;
  if (const size_t slash = happened.find('/'); slash != std::string::npos) {
    const size_t rest = std::min(happened.find(' '), happened.size());
    verb = comparison.outside == 1 ? happened.substr(0, slash) + happened.substr(rest)
                                   : happened.substr(slash + 1);
  }
  if (comparison.count == 1) return fmt::format("The one element of `{}` {}", name, verb);
  if (comparison.outside == comparison.count) {
    return fmt::format("All {} elements of `{}` {}", comparison.count, name, verb);
  }
  const bool everywhere = std::string_view(comparison.pattern) == "everywhere";
  return fmt::format("{} of the {} elements of `{}` {}{}", comparison.outside, comparison.count,
                     name, verb, everywhere ? "" : std::string(": ") + comparison.pattern_text);
}

compute_dtype lane_dtype(compute_dtype dtype) {
  return dtype == COMPUTE_COMPLEX64    ? COMPUTE_FLOAT32
         : dtype == COMPUTE_COMPLEX128 ? COMPUTE_FLOAT64
                                       : dtype;
}

std::vector<double> magnitudes(const Array& array) {
  std::vector<double> all(array.count());
  visit_cells(array, [&]<class T>(std::span<T> values) {
    std::ranges::transform(values, all.begin(),
                           [](T value) { return std::abs(std::complex<double>(value)); });
  });
  return all;
}

std::optional<int64_t> single_integer(const Array& array) {
  if (array.count() != 1) return std::nullopt;
  return visit_cells(array, []<class T>(std::span<T> values) -> std::optional<int64_t> {
    if constexpr (std::is_integral_v<T>) return static_cast<int64_t>(values[0]);
    return std::nullopt;
  });
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace computectl::check
