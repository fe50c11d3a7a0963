#include "check/causes.hpp"

#include <fmt/core.h>

#include "files/cells.hpp"
#include "files/text.hpp"

namespace computectl::check {
namespace {

// A number that may be the size of the problem along some axis.
struct Size {
  std::string name;  // Of the parameter that gives it; empty for an array's extent.
  int64_t value;

  [[nodiscard]] std::string text() const {
    return name.empty() ? fmt::format("the {} items", value)
                        : fmt::format("the {} items (`{}`)", value, name);
  }
};

std::vector<Size> integer_arguments(const Launch& launch) {
  std::vector<Size> sizes;
  for (const Argument& argument : launch.arguments) {
    const auto value = argument.role == Role::value ? single_integer(argument.array) : std::nullopt;
    if (value > 0 && value < int64_t{1} << 31) sizes.push_back({argument.name, *value});
  }
  return sizes;
}

int64_t items_in(const Argument& argument) { return argument.array.bytes() / argument.item_bytes; }

// Those that divide the array evenly.
std::vector<Size> sizes_of(const Launch& launch, const Argument& argument) {
  std::vector<Size> sizes = integer_arguments(launch);
  for (const int64_t extent : argument.array.shape()) sizes.push_back({"", extent});
  sizes.push_back({"", items_in(argument)});
  std::erase_if(sizes, [&](const Size& size) { return argument.array.bytes() % size.value != 0; });
  return sizes;
}

std::string global_text(const Launch& launch, size_t axis) {
  return fmt::format("the global size {}{}", launch.global[axis],
                     launch.global.size() > 1 ? fmt::format(" on axis {}", axis) : "");
}

// A real transform of `rows` lines of `length` values has rows x (length / 2 + 1) complex ones.
// `needed` is how many bytes the kernel treats the array as having.
std::string swapped_spectrum(const Launch& launch, const Argument& argument, int64_t needed) {
  if (is_integer(argument.array.dtype())) return "";
  const int64_t pair = 2 * compute_dtype_size(lane_dtype(argument.array.dtype()));
  const std::vector<Size> sizes = integer_arguments(launch);
  for (const Size& rows : sizes) {
    for (const Size& length : sizes) {
      const int64_t right = rows.value * (length.value / 2 + 1);
      const int64_t swapped = length.value * (rows.value / 2 + 1);
      if (needed / pair != right || argument.array.bytes() / pair != swapped || right == swapped) {
        continue;
      }
      return fmt::format(
          "`{0}` and `{1}` are swapped in the size of a half spectrum. `{2}` holds {1} x ({0}/2 + "
          "1) = {3} complex values, and the kernel writes {0} x ({1}/2 + 1) = {4}.",
          rows.name, length.name, argument.name, swapped, right);
    }
  }
  return "";
}

// The extents of the written elements, if they are exactly a box that starts at the origin.
std::optional<Shape> written_corner(const Array& array, const Marks& unwritten) {
  const Shape shape = array.shape();
  const Shape steps = steps_of(array);
  Shape corner(shape.size());
  for (int64_t position = 0; position < array.count(); ++position) {
    if (unwritten.has(position)) continue;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      corner[axis] = std::max(corner[axis], position / steps[axis] % shape[axis] + 1);
    }
  }
  if (product_of(corner) != array.count() - unwritten.count()) return std::nullopt;
  return corner;
}

bool names_a_pitch(const Size& size) {
  const std::string name = lower_case(size.name);
  return name.starts_with("ld") || name.find("pitch") != npos || name.find("stride") != npos ||
         name.find("capacity") != npos;
}

// The parameter that says that `written` of `extent` elements along an axis are all there is to do.
std::string limiting_parameter(const Launch& launch, int64_t written, int64_t extent,
                               int64_t lanes) {
  std::string name;
  for (const Size& size : integer_arguments(launch)) {
    const auto gives = [&](int64_t n) { return size.value == n || size.value * lanes == n; };
    // Then the kernel was told of the whole extent, and stopped short of it.
    if (gives(extent) && !names_a_pitch(size)) return "";
    // Where the launch ends there too, it may be what is short, unless nothing was rounded.
    const bool exact_launch = launch.global.size() == 1 && launch.local.empty();
    if (gives(written) && (exact_launch || std::ranges::count(launch.global, size.value) == 0))
      name = size.name;
  }
  return name;
}

}  // namespace

std::string stray_cause(const Launch& launch, size_t index, bool before, int64_t reach) {
  const Argument& argument = launch.arguments[index];
  if (before) {
    return fmt::format(
        "an index into `{}` goes below 0, as a neighbour's does on the first row or column. Test "
        "each coordinate against its own bounds: a flat index also wraps from row to row.",
        argument.name);
  }
  const int64_t bytes = argument.array.bytes();
  std::string spectrum = swapped_spectrum(launch, argument, bytes + reach);
  if (!spectrum.empty()) return spectrum;
  for (size_t axis = 0; axis < launch.global.size(); ++axis) {
    for (const Size& size : sizes_of(launch, argument)) {
      const int64_t surplus = launch.global[axis] - size.value;
      const bool rounded_up = !launch.local.empty() && surplus < launch.local[axis];
      if (surplus <= 0 || !(rounded_up || surplus * (bytes / size.value) == reach)) continue;
      return fmt::format(
          "{} is more than {}, and the work-items beyond them are not stopped. Check the index "
          "against the bound, with >=, before using it.",
          global_text(launch, axis), size.text());
    }
  }
  return fmt::format(
      "an index into `{}` passes its {}. Either the array is too small for the sizes that the "
      "kernel is given, or a bound is off by one, or a neighbour of the last row is not skipped.{}",
      argument.name, counted(items_in(argument), "item"),
      std::ranges::any_of(
          launch.arguments,
          [](const Argument& other) { return other.random && is_integer(other.array.dtype()); })
          ? " If random integers serve as indices, give them a range, as in :LOW:HIGH."
          : "");
}

std::string unwritten_cause(const Launch& launch, size_t index, const Marks& unwritten) {
  const Argument& argument = launch.arguments[index];
  const int64_t count = argument.array.count();
  const int64_t written = count - unwritten.count();
  if (written == 0) {
    return fmt::format(
        "no work-item reaches a store to `{}`. Check the order of the arguments, and the sizes "
        "that its conditions test.",
        argument.name);
  }
  std::string spectrum =
      swapped_spectrum(launch, argument, written * compute_dtype_size(argument.array.dtype()));
  if (!spectrum.empty()) return spectrum;
  int64_t first_gap = 0;
  while (!unwritten.has(first_gap)) ++first_gap;
  const std::optional<Shape> corner = written_corner(argument.array, unwritten);
  for (size_t axis = 0; axis < launch.global.size(); ++axis) {
    const int64_t launched = launch.global[axis];
    // A launch that is too small still writes an element for each work-item before the first gap.
    if (first_gap < launched) continue;
    for (const Size& size : sizes_of(launch, argument)) {
      const bool cut_here = corner && std::ranges::count(*corner, launched) > 0 &&
                            std::ranges::count(argument.array.shape(), size.value) > 0 &&
                            std::ranges::count(*corner, size.value) == 0;
      if (size.value <= launched || !(cut_here || count / size.value * launched == written))
        continue;
      const int64_t group = launch.local.empty() ? 1 : launch.local[axis];
      return fmt::format("{} covers fewer than {}. Round it up, to {}, and not down.",
                         global_text(launch, axis), size.text(),
                         (size.value + group - 1) / group * group);
    }
  }
  const std::string pattern = unwritten.pattern();
  return fmt::format(
      "{}. If the kernel is meant to leave them alone, the host must set them: say so with "
      "inout:zeros: in place of out:.",
      pattern == "edges"    ? "the kernel skips the border, which keeps whatever the memory held"
      : pattern == "stride" ? "an index or a loop takes too long a step"
      : pattern == "scattered"
          ? "some path through the kernel stores nothing, or an index has the wrong row length"
          : "a bound stops short, or the launch is too small for the array");
}

std::string unwritten_excuse(const Launch& launch, size_t index, const Marks& unwritten,
                             const Contents& contents) {
  const Argument& argument = launch.arguments[index];
  const Shape shape = argument.array.shape();
  const std::optional<Shape> corner = written_corner(argument.array, unwritten);
  if (!corner || product_of(*corner) == 0) return "";
  const int64_t size = compute_dtype_size(argument.array.dtype());
  for (const size_t other : launch.buffers()) {
    const auto counter = single_integer(contents[other]);
    // A count of all the work-items says nothing against a launch that is too small.
    if (!counter || !launch.arguments[other].is_output() || *counter == launch.items()) continue;
    if (*counter == product_of(*corner) * size / argument.item_bytes ||
        (*counter == corner->front() && *counter < shape.front())) {
      return fmt::format("The kernel counts the rest in `{}`", launch.arguments[other].name);
    }
  }
  std::string name;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if ((*corner)[axis] == shape[axis]) continue;
    name = limiting_parameter(launch, (*corner)[axis], shape[axis], argument.item_bytes / size);
    if (name.empty()) return "";
  }
  return fmt::format("They lie beyond `{}`, so the array seems to be padded on purpose", name);
}

std::string race_cause(const Launch& launch, size_t index) {
  const Argument& argument = launch.arguments[index];
  if (launch.traits.atomics) {
    return fmt::format(
        "`{}` is set or read without an atomic while others update it, or depends on which atomic "
        "comes first. Nothing orders the groups of a launch, so clear sums beforehand.",
        argument.name);
  }
  if (2 * items_in(argument) <= launch.items()) {
    return fmt::format(
        "several work-items update the same element of `{}`, and one overwrites what another "
        "wrote. Use an atomic operation, or give each element to one work-item.",
        argument.name);
  }
  if (argument.role != Role::out) {
    return fmt::format(
        "`{}` is updated in place, so a work-item may read a neighbour before or after that is "
        "overwritten. Read from one buffer and write to another; a barrier does not help across "
        "groups.",
        argument.name);
  }
  return fmt::format(
      "two work-items write the same element of `{}`, as when an index has the wrong row length, "
      "or one reads what another writes. A barrier does not help across groups: use two launches.",
      argument.name);
}

}  // namespace computectl::check
