#include "job/request.hpp"

#include <fmt/ranges.h>
#include <xxhash.h>

#include <array>

namespace libcompute::core {
namespace {

// The length of a list of indices in an options struct.
constexpr int64_t max_indices = 3;

int32_t position_of(const Item& item, std::string_view word) {
  const std::vector<std::string> words = split(item.words, ' ');
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) {
    const char* quote = item.type == COMPUTE_TYPE_WORD ? "'" : "";
    reject("{0} is {1}{2}{1}; it must be one of: {3}", item.name, quote, word,
           fmt::join(words, ", "));
  }
  return static_cast<int32_t>(found - words.begin());
}

// A marker would match the wrong cells of a 64-bit integer grid if it were rounded.
void require_exact(const Argument& number) {
  const Array given = number.host().as(number.layout.dtype);
  visit_dtype(given.dtype(), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      const T value = given.values<const T>()[0];
      const auto rounded = static_cast<double>(value);
      if (rounded >= std::ldexp(1.0, std::numeric_limits<T>::digits) ||
          static_cast<T>(rounded) != value) {
        reject("{} is {}, which float64 does not hold exactly", number.name, value);
      }
    }
  });
}

}  // namespace

Value::Value(const char* key, std::complex<double> number)
    : name(key), array(Layout::dense(COMPUTE_COMPLEX128, {})) {
  array.values<std::complex<double>>()[0] = number;
}

Value::Value(const char* key, const Shape& integers)
    : name(key), array(Layout::dense(COMPUTE_INT64, {std::ssize(integers)})) {
  std::ranges::copy(integers, array.values<int64_t>().begin());
}

Request::Request(const Workload& workload, const Values& values) : Request(workload) {
  for (const Value& value : values)
    value.word != nullptr ? set(value.name, value.word)
                          : set(Argument::of(value.name, value.array));
}

const Item& Request::take(const std::string& name) {
  if (!given_.insert(name).second) reject("{} is given twice", name);
  std::vector<const char*> names;
  for (const Item& known : workload_.items) {
    if (known.role == COMPUTE_ROLE_FIGURE) continue;
    if (known.name == name || (known.type == COMPUTE_TYPE_NAMED && name != "out")) return known;
    names.push_back(known.name);
  }
  reject("{} takes no '{}'; it takes {}", workload_.name, name, fmt::join(names, ", "));
}

void Request::set(const std::string& name, std::string_view word) {
  const Item& known = take(name);
  if (known.type == COMPUTE_TYPE_TEXT || known.type == COMPUTE_TYPE_NAMED) {
    words_.emplace(name, word);
    return;
  }
  if (known.type != COMPUTE_TYPE_WORD) {
    reject("{} is the word '{}'; it must be {}", name, word,
           known.is_array() ? "an array" : "a number");
  }
  store(known.member.offset, position_of(known, word));
}

void Request::set(Argument argument) {
  const Item& known = take(argument.name);
  if (known.is_array()) {
    const std::string name = argument.name;
    arrays_.emplace(name, std::move(argument));
  } else if (known.type == COMPUTE_TYPE_TEXT) {
    reject("{} must be text", known.name);
  } else if (known.type == COMPUTE_TYPE_WORD) {
    reject("{} must be a word: {}", known.name, fmt::join(split(known.words, ' '), ", "));
  } else if (known.type == COMPUTE_TYPE_INDICES || known.type == COMPUTE_TYPE_SIDES) {
    store_list(known, argument);
  } else {
    store_number(known, argument);
  }
}

void Request::replace(Argument argument) {
  const char* replaceable = workload_.replaceable;
  if (replaceable == nullptr || argument.name != replaceable) {
    reject("a plan of {} cannot replace '{}'{}", workload_.name, argument.name,
           replaceable != nullptr ? fmt::format("; it can replace {}", replaceable) : "");
  }
  Argument& old = arrays_.at(argument.name);
  if (argument.layout.shape != old.layout.shape)
    argument.reject_shape("the plan is for the shape " + shape_text(old.layout.shape));
  if (argument.layout.dtype != old.layout.dtype) {
    reject("{} has type {}; the plan is for {}", argument.title(),
           dtype_name(argument.layout.dtype), dtype_name(old.layout.dtype));
  }
  old = std::move(argument);
}

void Request::store_number(const Item& item, const Argument& number) {
  if (number.layout.rank() != 0) number.reject_shape("it must be one number");
  const std::complex<double> value = number.host().as(COMPUTE_COMPLEX128).value_at(0);
  const auto [offset, flag] = item.member;
  if (item.type == COMPUTE_TYPE_COMPLEX) return store(offset, value);
  if (value.imag() != 0) reject("{} must be real", item.name);
  const double real = value.real();
  if (flag != 0) store(flag, int32_t{1});
  if (item.type == COMPUTE_TYPE_FLAG) return store(offset, int32_t{real != 0});
  if (item.type == COMPUTE_TYPE_CELL) require_exact(number);
  if (item.type != COMPUTE_TYPE_INTEGER) return store(offset, real);
  if (item.words[0] != '\0') position_of(item, fmt::format("{}", real));
  if (real != std::trunc(real) || std::abs(real) > INT32_MAX)
    reject("{} is {}; it must be a 32-bit integer", item.name, real);
  store(offset, static_cast<int32_t>(real));
}

void Request::store_list(const Item& item, const Argument& list) {
  list.require_real();
  const int64_t count = list.layout.count();
  if (list.layout.rank() > 1 || count == 0 || count > COMPUTE_MAX_RANK)
    list.reject_shape("it must be a few integers");
  const Array numbers = list.host().as(COMPUTE_FLOAT64);
  const std::string text = fmt::format(fmt::runtime(count > 1 ? "({})" : "{}"),
                                       fmt::join(numbers.values<double>(), ", "));
  Shape values;
  for (const double number : numbers.values<double>()) {
    if (number != std::trunc(number) || std::abs(number) >= 0x1p53)
      reject("{} is {}; it must be integers below 2^53", item.name, text);
    values.push_back(static_cast<int64_t>(number));
  }
  if (item.type == COMPUTE_TYPE_SIDES) {
    if (count > 3 || std::ranges::min(values) < 1)
      reject("{} is {}; it must be one, two or three sides of 1 or more", item.name, text);
    if (count > 1) store(item.member.offset, std::array{values[count - 2], values[count - 1]});
    return store(item.member.extra,
                 std::array{count == 3 ? values[0] : 0, count == 1 ? values[0] : 0});
  }
  if (count > max_indices)
    reject("{} has {} indices; the most is {}", item.name, count, max_indices);
  store(item.member.extra, count);
  for (int64_t n = 0; n < count; ++n) store(item.member.offset + n * sizeof(int64_t), values[n]);
}

std::optional<Argument> Request::optional(const std::string& name) const {
  const auto found = arrays_.find(name);
  return found != arrays_.end() ? std::optional(found->second) : std::nullopt;
}

Argument Request::array(const std::string& name) const {
  if (!arrays_.contains(name)) reject("{} needs {}", workload_.name, name);
  return arrays_.at(name);
}

void Request::bind_outputs(Job& job) const {
  for (size_t n = 0; n < job.outputs.size(); ++n) {
    if (auto output = optional(job.outputs[n].given.name)) job.bind_output(*output, n);
  }
}

// An option's array is part of the job, so its values count, and not where it lies.
std::string Request::key() const {
  std::string key = workload_.name;
  const auto add = [&](const auto& values) {
    const std::span bytes = std::as_bytes(std::span(values));
    key += fmt::format("/{}:", bytes.size());
    key.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  add(options_);
  for (const auto& [name, word] : words_) add((name + '=').append(word));
  for (const auto& [name, array] : arrays_) {
    const auto item = std::ranges::find(workload_.items, std::string_view(name), &Item::name);
    const int32_t role = item != workload_.items.end() ? item->role : COMPUTE_ROLE_INPUT;
    if (role == COMPUTE_ROLE_OUTPUT) continue;
    add(name + dtype_name(array.layout.dtype));
    add(array.layout.shape);
    add(array.layout.strides);
    if (role != COMPUTE_ROLE_OPTION) continue;
    const Array values = array.host().as(
        Layout::dense(array.layout.dtype, array.layout.shape, array.layout.order()));
    const XXH128_hash_t hash = XXH3_128bits(values.data(), values.layout().bytes());
    add(std::array{hash.low64, hash.high64});
    add(array.label);
  }
  // An option can be refused for being given, whatever its value.
  for (const std::string& name : given_) {
    if (!arrays_.contains(name)) add(name);
  }
  return key;
}

int64_t Request::option_array_bytes() const {
  int64_t bytes = 0;
  for (const Item& item : workload_.items) {
    if (item.role == COMPUTE_ROLE_OPTION && arrays_.contains(item.name))
      bytes += arrays_.at(item.name).layout.bytes();
  }
  return bytes;
}

}  // namespace libcompute::core
