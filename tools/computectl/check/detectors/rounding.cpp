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

libcompute::Comparison compare_within(const Launch& launch, const Argument& argument,
                                      const Array& a, const Array& b) {
  libcompute::CompareOptions options{.accept = libcompute::Accept::tolerance,
                                     .atol = argument.is_fixed_point ? 1.0 : 0.0};
  if (!is_integer(a.dtype())) {
    options.rtol = launch.is_rough() ? 4 * rough_error : std::sqrt(epsilon_of(a.dtype()));
    options.atol = options.rtol * typical_magnitude(b) + argument.sum_error;
  }
  return libcompute::compare(a, b, options);
}

// Calls `visit` with one member's bytes in each struct of the array, and where they lie if joined.
void visit_member(const Array& array, int64_t item_bytes, const Member& member,
                  const std::function<void(std::span<std::byte>, int64_t)>& visit) {
  for (int64_t item = 0; item < array.bytes() / item_bytes; ++item)
    visit(array.memory().subspan(item * item_bytes + member.offset, member.bytes),
          item * member.bytes);
}

// A copy of the structs `a`, with b's values in each floating member that differs only by rounding.
Array without_rounding(const Launch& launch, const Argument& argument, const Array& a,
                       const Array& b) {
  Array copy = zeros_like(a);
  std::ranges::copy(a.memory(), copy.memory().begin());
  for (const Member& member : argument.members) {
    if (member.floats == 0) continue;
    const auto column_of = [&](const Array& structs) {
      Array column(member.floats, {a.bytes() / argument.item_bytes * member.bytes /
                                   compute_dtype_size(member.floats)});
      visit_member(structs, argument.item_bytes, member, [&](std::span<std::byte> own, int64_t at) {
        std::ranges::copy(own, &column.memory()[at]);
      });
      return column;
    };
    const Array theirs = column_of(b);
    if (compare_within(launch, argument, column_of(a), theirs).outside > 0) continue;
    visit_member(copy, argument.item_bytes, member, [&](std::span<std::byte> own, int64_t at) {
      std::copy_n(&theirs.memory()[at], own.size(), own.begin());
    });
  }
  return copy;
}

}  // namespace

double epsilon_of(compute_dtype dtype) {
  return lane_dtype(dtype) == COMPUTE_FLOAT32 ? 0x1p-23 : 0x1p-52;
}

libcompute::Comparison compare_rounded(const Launch& launch, size_t index, const Array& a,
                                       const Array& b) {
  const Argument& argument = launch.arguments[index];
  libcompute::Comparison comparison = compare_within(launch, argument, a, b);
  if (comparison.outside == 0 || argument.members.empty() || !is_integer(a.dtype()) ||
      a.dtype() != b.dtype())
    return comparison;
  const libcompute::Comparison rest =
      compare_within(launch, argument, without_rounding(launch, argument, a, b), b);
  comparison.outside = 0;
  return rest.outside > 0 ? rest : comparison;
}

Differences differences(const Launch& launch, const Contents& a, const Contents& b, bool gross) {
  Differences found;
  for (const size_t index : launch.buffers()) {
    if (same_bits(a[index], b[index])) continue;
    const libcompute::Comparison comparison = compare_rounded(launch, index, a[index], b[index]);
    if (!gross || comparison.outside > 0) found.emplace(index, comparison);
  }
  return found;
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
