// The text of --arg, --global and --local.
#include <filesystem>
#include <random>

#include "check/launch/launch.hpp"
#include "common/errors.hpp"
#include "formats/base/cells.hpp"
#include "formats/base/limits.hpp"
#include "formats/base/numbers.hpp"
#include "formats/base/text.hpp"
#include "formats/dataset.hpp"
#include "formats/npy/npy.hpp"

namespace computectl::check {
namespace {

template <class T>
std::optional<T> parse_as(std::string_view text) {
  if constexpr (std::is_integral_v<T>) {
    if (const auto number = parse_unsigned(text); number && std::in_range<T>(*number)) {
      return static_cast<T>(*number);
    }
    const auto number = parse_integer(text);
    return number && std::in_range<T>(*number) ? std::optional(static_cast<T>(*number))
                                               : std::nullopt;
  } else if constexpr (std::is_floating_point_v<T>) {
    const auto number = parse_real(text);
    if (!number || std::isfinite(*number) != std::isfinite(static_cast<T>(*number))) return {};
    return static_cast<T>(*number);
  } else {
    const auto number = parse_complex(text);
    return number ? std::optional(T(*number)) : std::nullopt;
  }
}

Array parse_values(compute_dtype dtype, std::string_view text, const std::string& title) {
  const std::vector<std::string> words = parts_of(text, ',');
  Array array(dtype, {std::ssize(words)});
  visit_cells(array, [&]<class T>(std::span<T> values) {
    for (size_t index = 0; index < words.size(); ++index) {
      const std::optional<T> value = parse_as<T>(trimmed(words[index]));
      if (!value) {
        reject("{}: {} is no value of the type {}", title, excerpt(words[index]),
               compute_dtype_name(dtype));
      }
      values[index] = *value;
    }
  });
  return array;
}

Array array_for(const std::string& layout, const std::string& title) {
  if (layout.find('[') == npos) reject("{} needs a type and a shape, as float32[4,1500]", title);
  const NpyHeader header = parse_layout(layout, title);
  require_within_limits(header.shape, header.item_bytes, title);
  return {dtype_for(header.kind, header.item_bytes), header.shape, header.order};
}

// `text` is TYPE[SHAPE], or TYPE[SHAPE]:LOW:HIGH for values from LOW to below HIGH.
Array random_array(std::string_view text, size_t seed, const std::string& title) {
  const std::vector<std::string> parts = parts_of(text, ':');
  Array array = array_for(parts[0], title);
  const bool whole = is_integer(array.dtype());
  // These floats are safe to divide by, and to pass to log, sqrt and acos. Any type holds 99.
  std::optional<double> low = whole ? 0 : 0.125;
  std::optional<double> high = whole ? 100 : 1;
  if (parts.size() > 1) {
    low = parse_real(parts[1]);
    high = parts.size() == 3 ? parse_real(parts[2]) : std::nullopt;
  }
  if (!low || !high || !(*low < *high) || !std::isfinite(*high - *low) ||
      (whole && !(as_cell(*low, array.dtype()) && as_cell(*high - 1, array.dtype())))) {
    reject("{} must end in :LOW:HIGH, a range that {} can hold", title,
           compute_dtype_name(array.dtype()));
  }
  // The engine's sequence is the same in every standard library, and a distribution's is not.
  std::mt19937_64 bits(seed);
  const auto next = [&] {
    return *low + (*high - *low) * static_cast<double>(bits() >> 11) * 0x1p-53;
  };
  visit_cells(array, [&]<class T>(std::span<T> values) {
    for (T& value : values) {
      if constexpr (std::is_integral_v<T>) {
        value = static_cast<T>(std::min(std::floor(next()), *high - 1));
      } else if constexpr (std::is_floating_point_v<T>) {
        value = static_cast<T>(next());
      } else {
        value = T(std::complex<double>{next(), next()});
      }
    }
  });
  return array;
}

}  // namespace

Argument parse_argument(const std::string& spec, size_t index) {
  if (spec == "null") return {.array = zeros_like(Array(COMPUTE_UINT64, {1})), .spec = spec};
  const std::string title = "--arg " + spec;
  const size_t colon = spec.find(':');
  if (colon == npos || colon + 1 == spec.size()) {
    reject(
        "{} must be one of in:FILE, inout:FILE, out:TYPE[SHAPE], in:random:TYPE[SHAPE], "
        "inout:zeros:TYPE[SHAPE], local:BYTES, same:INDEX, null, or a value such as int32:1500",
        title);
  }
  const std::string head = spec.substr(0, colon);
  const std::string rest = spec.substr(colon + 1);
  Argument argument{.spec = spec};
  if (head == "out") {
    argument.role = Role::out;
    argument.array = array_for(rest, title);
  } else if (head == "in" || head == "inout") {
    argument.role = head == "in" ? Role::in : Role::inout;
    if (rest.ends_with(']') && rest.find(':') == npos && !std::filesystem::exists(rest))
      reject("{0} names no file; for made-up values write {1}:random:{2} or {1}:zeros:{2}", title,
             head, rest);
    argument.random = rest.starts_with("random:");
    const std::string made = rest.substr(rest.find(':') + 1);
    argument.array = argument.random              ? random_array(made, index, title)
                     : rest.starts_with("zeros:") ? zeros_like(array_for(made, title))
                                                  : read_dataset(rest, Want::vector).array;
  } else if (head == "same") {
    return {.role = Role::alias, .spec = spec, .owner = parse_unsigned(rest).value_or(SIZE_MAX)};
  } else if (head == "local") {
    const int64_t bytes = parse_integer(rest).value_or(0);
    if (bytes < 1 || bytes > 1 << 30)
      reject("{} must give a number of bytes, as local:1024", title);
    argument.role = Role::local;
    argument.array = Array(COMPUTE_UINT8, {bytes});
  } else {
    argument.array = parse_values(parse_dtype(head, title), rest, title);
  }
  if (argument.array.count() == 0) reject("{} is empty, and a buffer cannot be", title);
  return argument;
}

Shape parse_sizes(const std::string& text, const char* option) {
  Shape sizes;
  double items = 1;
  for (const std::string& word : parts_of(text, ',')) {
    sizes.push_back(parse_integer(trimmed(word)).value_or(0));
    items *= static_cast<double>(sizes.back());
    if (sizes.back() < 1 || sizes.size() > 3) {
      reject("{} is '{}'; write one to three positive whole numbers, as 1024,768", option, text);
    }
  }
  if (items > 0x1p40) reject("{} is {}, which is more than 2^40 work-items", option, text);
  return sizes;
}

}  // namespace computectl::check
