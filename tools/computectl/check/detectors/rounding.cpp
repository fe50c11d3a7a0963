#include "check/detectors/rounding.hpp"

#include <fmt/format.h>

#include <random>

#include "check/launch/elements.hpp"
#include "formats/base/cells.hpp"

namespace computectl::check {
namespace {

// OpenCL allows the half_ functions 8192 ULPs, and sets the native_ ones no limit.
constexpr double rough_error = 0x1p-10;

// The median, unlike a mean, is not moved by a marker such as 1e30.
double typical_magnitude(const Array& array) {
  std::vector<double> sizes = magnitudes(array);
  std::erase_if(sizes, [](double size) { return size == 0 || !std::isfinite(size); });
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::nth_element(sizes.begin(), middle, sizes.end());
  return *middle;
}

// A value as compute_compare words it, less its hexadecimal form.
std::string decimal(std::string_view text) { return std::string(text.substr(0, text.find(" ("))); }

}  // namespace

double epsilon_of(compute_dtype dtype) {
  return lane_dtype(dtype) == COMPUTE_FLOAT32 ? 0x1p-23 : 0x1p-52;
}

libcompute::Comparison compare_rounded(const Launch& launch, size_t index, const Array& a,
                                       const Array& b) {
  const compute_dtype dtype = launch.arguments[index].array.dtype();
  libcompute::CompareOptions options{.accept = libcompute::Accept::tolerance};
  if (!is_integer(dtype)) {
    options.rtol = launch.is_rough() ? 4 * rough_error : std::sqrt(epsilon_of(dtype));
    options.atol = options.rtol * typical_magnitude(b) + launch.arguments[index].sum_error;
  }
  return libcompute::compare(a, b, options);
}

std::string size_of_difference(const libcompute::Comparison& comparison) {
  if (comparison.difference_norm == 0) return "only in the signs of zeros or the bits of NaNs";
  return fmt::format("by {:.1e} of its norm", comparison.relative_difference);
}

std::string worst_element(const libcompute::Comparison& comparison, const std::string& between) {
  return fmt::format("{} is {} {} {}", *comparison.worst_index != 0 ? comparison.worst_index : "it",
                     decimal(comparison.worst_a), between, decimal(comparison.worst_b));
}

bool is_permutation(const Array& a, const Array& b) {
  const auto digest = [](const Array& array) {
    const std::string_view bytes(reinterpret_cast<const char*>(array.memory().data()),
                                 array.bytes());
    const size_t size = compute_dtype_size(array.dtype());
    size_t sum = 0;
    for (size_t at = 0; at < bytes.size(); at += size) {
      sum += std::hash<std::string_view>()(bytes.substr(at, size));
    }
    return sum;
  };
  return digest(a) == digest(b);
}

void nudge_inputs(Launch& launch, std::optional<double> share) {
  std::mt19937 chance(1);
  for (Argument& argument : launch.arguments) {
    if (!argument.has_values() || argument.record || is_integer(argument.array.dtype())) continue;
    const Array own = std::exchange(argument.array, zeros_like(argument.array));
    std::ranges::copy(own.memory(), argument.array.memory().begin());
    const double step = launch.is_rough() ? rough_error : 16 * epsilon_of(argument.array.dtype());
    visit_cells(argument.array, [&]<class T>(std::span<T> values) {
      if constexpr (!std::is_integral_v<T>) {
        for (T& value : values) {
          // A whole number may be a count or a flag.
          if (value == T(std::round(std::real(value)))) continue;
          const bool up = chance() % 2 == 0;
          value *= T(!share ? 1 + (up ? step : -step) : up ? 1 : 1 - *share);
        }
      }
    });
  }
}

void vary_inputs(Launch& launch, Variation variation) {
  if (variation.change == Change::nudged) return nudge_inputs(launch);
  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    if (!launch.arguments[index].random) continue;
    visit_cells(launch.arguments[index].array, [&]<class T>(std::span<T> values) {
      if constexpr (!std::is_integral_v<T>) {
        const bool magnifies = variation.change == Change::magnified && variation.argument == index;
        if (variation.change == Change::reversed) std::ranges::reverse(values);
        for (T& value : values)
          value *= T(magnifies ? 1000 : variation.change == Change::negated ? -1 : 1);
      }
    });
  }
}

}  // namespace computectl::check
