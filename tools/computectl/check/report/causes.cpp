#include "check/report/causes.hpp"

#include <fmt/ranges.h>

#include "formats/base/cells.hpp"
#include "formats/base/text.hpp"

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
  const bool has_axes = launch.global.size() > 1;
  if (launch.is_cuda) {
    return fmt::format("the grid of {}{}", counted(launch.global[axis], "thread"),
                       has_axes ? fmt::format(" along {}", "xyz"[axis]) : "");
  }
  return fmt::format("the global size {}{}", launch.global[axis],
                     has_axes ? fmt::format(" on axis {}", axis) : "");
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
  const std::vector<Size> sizes = integer_arguments(launch);
  for (const Size& size : sizes) {
    const auto gives = [&](int64_t n) { return size.value == n || size.value * lanes == n; };
    // Then the kernel was told of the whole extent, and stopped short of it.
    if (gives(extent) && !names_a_pitch(size)) return "";
    if (!launch.traits.tested.contains(size.name)) continue;
    const auto completes = [&](const Size& other) {
      return &other != &size && launch.traits.tested.contains(other.name) && gives(written) &&
             written * other.value == extent;
    };
    if (std::ranges::any_of(sizes, completes)) return "";
    // Where the launch ends there too, it may be what is short, unless nothing was rounded.
    const bool exact_launch = launch.global.size() == 1 && launch.local.empty();
    if (gives(written) && (exact_launch || std::ranges::count(launch.global, size.value) == 0))
      name = size.name;
  }
  return name;
}

// The outputs that are one integer, by name.
std::vector<Size> counters_in(const Launch& launch, const Contents& contents) {
  std::vector<Size> counters;
  for (const size_t index : launch.buffers()) {
    const auto value = single_integer(contents[index]);
    if (value && launch.arguments[index].is_output())
      counters.push_back({launch.arguments[index].name, *value});
  }
  return counters;
}

// An argument may count the numbers in an array, while an index steps by whole vectors.
std::string counted_in_lanes(const Launch& launch, const Argument& argument, int64_t reach) {
  const int64_t lanes = argument.array.count() / items_in(argument);
  for (const Size& size : integer_arguments(launch)) {
    if (size.value != argument.array.count() || lanes < 2 || launch.items() < size.value ||
        reach < argument.array.bytes()) {
      continue;
    }
    return fmt::format(
        "`{}` counts the {} elements of `{}`, but each index into it takes {} of them.", size.name,
        size.value, argument.name, lanes);
  }
  return "";
}

std::string unset_members(const Argument& argument, const Marks& unwritten) {
  const int64_t size = compute_dtype_size(argument.array.dtype());
  std::vector<std::string> names;
  for (const Member& member : argument.members) {
    int64_t at = member.offset;
    while (at < argument.array.bytes() && unwritten.has(at / size)) at += argument.item_bytes;
    if (at >= argument.array.bytes()) names.push_back(member.name);
  }
  if (names.empty()) return "";
  return fmt::format("no struct of `{}` has its `{}` set.", argument.name,
                     fmt::join(names, "` or `"));
}

// The axes along which the launch ends where the written elements do, short of some size.
std::string short_launch(const Launch& launch, const Argument& argument, const Marks& unwritten) {
  const int64_t count = argument.array.count();
  const Shape shape = argument.array.shape();
  const std::optional<Shape> corner = written_corner(argument.array, unwritten);
  int64_t first_gap = 0;
  while (!unwritten.has(first_gap)) ++first_gap;
  std::vector<std::string> shortfalls;
  Shape enough = launch.global;
  for (size_t axis = 0; axis < launch.global.size(); ++axis) {
    const int64_t launched = launch.global[axis];
    const int64_t group = launch.local.empty() ? 1 : launch.local[axis];
    // A launch that is too small still writes an element for each work-item before the first gap.
    if (shortfalls.empty() && first_gap < launched) continue;
    for (const Size& size : sizes_of(launch, argument)) {
      bool cut_here = count / size.value * launched == count - unwritten.count();
      for (size_t along = 0; corner && along < shape.size(); ++along)
        cut_here |= (*corner)[along] == launched && shape[along] == size.value;
      // A flat array shows no corner.
      cut_here |= !corner && launch.global.size() > 1 && size.value / group * group == launched;
      if (size.value <= launched || !cut_here) continue;
      shortfalls.push_back(
          fmt::format("{} covers fewer than {}", global_text(launch, axis), size.text()));
      enough[axis] = (size.value + group - 1) / group * group;
      break;
    }
  }
  if (shortfalls.empty()) return "";
  if (shape.size() == 2 && launch.global.size() == 2 &&
      std::ranges::min(launch.global) >= std::ranges::min(shape) &&
      std::ranges::max(launch.global) >= std::ranges::max(shape)) {
    return fmt::format(
        "{}, but the launch would cover `{}` with its two axes exchanged. They are swapped, in the "
        "launch or in an index.",
        shortfalls[0], argument.name);
  }
  return fmt::format(
      "{}. Round it up, to {}, and not down.", fmt::join(shortfalls, ", and "),
      launch.is_cuda
          ? "--grid " + sizes_text(Launch{.global = enough, .local = launch.local}.groups())
          : sizes_text(enough));
}

}  // namespace

std::string stray_cause(const Launch& launch, size_t index, bool before, int64_t reach,
                        const Shape& culprit) {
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
  if (std::string lanes = counted_in_lanes(launch, argument, reach); !lanes.empty()) return lanes;
  std::vector<Size> sizes = sizes_of(launch, argument);
  std::ranges::stable_sort(sizes, std::greater<>(), &Size::value);
  for (size_t axis = 0; axis < launch.global.size(); ++axis) {
    for (const Size& size : sizes) {
      const int64_t surplus = launch.global[axis] - size.value;
      const bool rounded_up = !launch.local.empty() && surplus < launch.local[axis];
      if (surplus <= 0 ||
          !(!culprit.empty() || rounded_up || surplus * (bytes / size.value) == reach))
        continue;
      // Without a culprit, a kernel that tests the size may well stop them.
      const bool is_tested = std::ranges::any_of(integer_arguments(launch), [&](const Size& other) {
        return other.value == size.value && launch.traits.tested.contains(other.name);
      });
      if (culprit.empty() ? is_tested : culprit[axis] != size.value) continue;
      return fmt::format(
          "{} is more than {}, and the work-items beyond them are not stopped. Check the index "
          "against the bound, with >=, before using it.",
          global_text(launch, axis), size.text());
    }
  }
  if (culprit.empty() || reach != argument.item_bytes) return "";
  return fmt::format(
      "an index into `{}` goes exactly one element too far, as with <= in a bound, or a look at "
      "the "
      "next element from the last.",
      argument.name);
}

std::string array_stray_cause(const Launch& launch, const ArrayStray& stray, int64_t group_size) {
  const int64_t items = stray.bytes / stray.item_bytes;
  if (stray.before || !stray.is_local) return "";
  if (!stray.stores_past_end) {
    return fmt::format(
        "an index into `{}` lacks its bound. It reads past the end, where nothing is ever stored, "
        "so "
        "a larger array would not help. Test the index before using it.",
        stray.name);
  }
  if (items >= group_size) return "";
  const bool is_sized_at_launch =
      stray.name == launch.dynamic ||
      std::ranges::count(launch.arguments, stray.name, &Argument::name) > 0;
  return fmt::format(
      "`{}` has room for {}, and a work-group has {} work-items.{}", stray.name,
      counted(items, "element"), group_size,
      is_sized_at_launch ? " The launch gives its size in bytes, not in elements." : "");
}

Shape row_lengths(const Launch& launch, const Argument& argument) {
  Shape lengths;
  for (const Size& size : sizes_of(launch, argument)) lengths.push_back(size.value);
  return lengths;
}

std::string unwritten_cause(const Launch& launch, size_t index, const Marks& unwritten,
                            const Contents& contents) {
  const Argument& argument = launch.arguments[index];
  const int64_t written = argument.array.count() - unwritten.count();
  if (written == 0) {
    const std::vector<Size> counters = counters_in(launch, contents);
    const auto zero = std::ranges::find(counters, 0, &Size::value);
    return fmt::format(
        "no work-item reaches a store to `{}`. Check the order of the arguments, and the sizes "
        "that its conditions test.{}",
        argument.name,
        zero == counters.end() ? ""
                               : fmt::format(" If `{}` is 0 because nothing was selected, choose "
                                             "inputs that select something.",
                                             zero->name));
  }
  const int64_t bytes = written * compute_dtype_size(argument.array.dtype());
  for (std::string cause :
       {swapped_spectrum(launch, argument, bytes), unset_members(argument, unwritten),
        short_launch(launch, argument, unwritten)}) {
    if (!cause.empty()) return cause;
  }
  const std::string pattern = unwritten.pattern();
  if (pattern != "edges") return "";
  return "the kernel skips the border, which keeps whatever the memory held. If that is meant, the "
         "host must set it: say so with inout:zeros: in place of out:.";
}

std::string unwritten_excuse(const Launch& launch, size_t index, const Marks& unwritten,
                             const Contents& contents) {
  const Argument& argument = launch.arguments[index];
  const Shape shape = argument.array.shape();
  const std::optional<Shape> corner = written_corner(argument.array, unwritten);
  if (!corner || product_of(*corner) == 0) return "";
  const int64_t size = compute_dtype_size(argument.array.dtype());
  const int64_t written = product_of(*corner) * size / argument.item_bytes;
  for (const auto& [counter, value] : counters_in(launch, contents)) {
    // A count of all the work-items says nothing against a launch that is too small.
    if (value <= 0 || value == launch.items()) continue;
    // Each place that an atomic hands out may hold a few items, as in a list of pairs.
    const int64_t each = written / value;
    const bool in_records = launch.traits.atomics && shape.size() == 1 && each <= 16 &&
                            each * value == written && written != launch.items();
    if (value == written || in_records || (value == corner->front() && value < shape.front()))
      return fmt::format("The kernel counts the rest in `{}`", counter);
  }
  std::string name;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if ((*corner)[axis] == shape[axis]) continue;
    name = limiting_parameter(launch, (*corner)[axis], shape[axis], argument.item_bytes / size);
    if (name.empty()) return "";
  }
  return fmt::format("They lie beyond `{}`, so the array seems to be padded on purpose", name);
}

}  // namespace computectl::check
