#include "check/launch/launch.hpp"

#include <fmt/ranges.h>

#include <numeric>

namespace computectl::check {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Traits, sees_groups, sees_lanes, local_memory, barriers, atomics,
                                   open_loops, may_wait, built_ins, rough_built_ins, casts_pointers,
                                   copy_lines, names_infinity, names_nan, prints, tested,
                                   inexact_calls)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Member, name, offset, bytes, floats)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Argument, role, spec, random, is_symbol, name, passed_as,
                                   parameter, offset, item_bytes, record, padding, members,
                                   sum_error, owner, view_start, view_bytes, is_recorded,
                                   is_sampler, is_fixed_point, image, unset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Compiler, program, is_clang, version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, name, folders, flags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reading, traits, compiler, version, shared, dynamic)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, is_cuda, source, scratch, kernel, global, local,
                                   dynamic_bytes, arguments, parameter_bytes)

Json reading_json(const Reading& reading) { return nlohmann::json(reading); }
Reading reading_in(const Json& json) { return nlohmann::json(json).get<Reading>(); }

int64_t Launch::items() const { return product_of(global); }

std::vector<size_t> Launch::buffers() const {
  std::vector<size_t> indices;
  for (size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index].is_buffer()) indices.push_back(index);
  }
  return indices;
}

bool Launch::is_rough() const {
  constexpr uint32_t linear_filter = 0x1141;
  const auto interpolates = [](const Argument& argument) {
    return argument.is_sampler && argument.array.values<uint32_t>()[2] == linear_filter;
  };
  return traits.rough_built_ins || std::ranges::any_of(arguments, interpolates) ||
         std::ranges::any_of(source.flags, [](const std::string& flag) {
           return flag == "-cl-fast-relaxed-math" || flag == "-cl-unsafe-math-optimizations" ||
                  flag.ends_with("-use_fast_math");
         });
}

Shape Launch::groups() const {
  Shape counts = global;
  for (size_t axis = 0; axis < local.size(); ++axis) counts[axis] /= local[axis];
  return counts;
}

std::vector<std::vector<std::byte>> Launch::packed(
    const std::function<uint64_t(size_t)>& address_of) const {
  std::vector<std::vector<std::byte>> parameters;
  for (const int64_t bytes : parameter_bytes) parameters.emplace_back(bytes);
  for (size_t index = 0; index < arguments.size(); ++index) {
    const Argument& argument = arguments[index];
    if (argument.is_symbol) continue;
    const uint64_t address =
        argument.role == Role::value
            ? 0
            : address_of(argument.role == Role::alias ? argument.owner : index) +
                  argument.view_start;
    std::ranges::copy(argument.role == Role::value ? argument.array.memory()
                                                   : std::as_bytes(std::span(&address, 1)),
                      &parameters[argument.parameter][argument.offset]);
  }
  return parameters;
}

int64_t product_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

std::string sizes_text(const Shape& sizes) { return fmt::format("{}", fmt::join(sizes, ",")); }

Array zeros_like(const Array& array) {
  Array zeros(array.dtype(), array.shape(), array.order());
  std::fill_n(zeros.memory().data(), zeros.bytes(), std::byte{0});
  return zeros;
}

void clear_padding(const Argument& argument, const Array& array) {
  const std::span<std::byte> bytes = array.memory();
  for (const int64_t offset : argument.padding) {
    for (int64_t at = offset; at < std::ssize(bytes); at += argument.item_bytes) bytes[at] = {};
  }
}

SharedLaunch::SharedLaunch(const Launch& launch) {
  write_shared(source_.descriptor(), 0, std::as_bytes(std::span(launch.source.text)));
}

void SharedLaunch::send_arrays(const Launch& launch) {
  has_arrays_ = true;
  int64_t offset = 0;
  for (const Argument& argument : launch.arguments) {
    if (argument.has_values()) write_shared(arrays_.descriptor(), offset, argument.array.memory());
    offset += argument.array.bytes();
  }
}

Json SharedLaunch::describe(const Launch& launch) const {
  Json layouts = Json::array();
  for (const Argument& argument : launch.arguments) {
    if (!has_arrays_) break;
    const Array& array = argument.array;
    layouts.push_back(
        {{"dtype", array.dtype()}, {"shape", array.shape()}, {"order", array.order()}});
  }
  return {{"launch", Json(nlohmann::json(launch))},
          {"reading", reading_json(launch)},
          {"layouts", layouts},
          {"source", source_.descriptor()},
          {"arrays", arrays_.descriptor()}};
}

Launch receive_launch(const Json& description) {
  auto launch = nlohmann::json(description["launch"]).get<Launch>();
  static_cast<Reading&>(launch) = reading_in(description["reading"]);
  launch.source.text = read_shared_text(description["source"]);
  int64_t offset = 0;
  for (size_t index = 0; const Json& layout : description["layouts"]) {
    Argument& argument = launch.arguments[index++];
    argument.array = Array(layout["dtype"], layout["shape"].get<Shape>(), layout["order"]);
    if (argument.has_values()) read_shared(description["arrays"], offset, argument.array.memory());
    offset += argument.array.bytes();
  }
  return launch;
}

void send_contents(int descriptor, const Launch& launch, const Contents& contents) {
  int64_t offset = 0;
  for (const size_t index : launch.buffers()) {
    write_shared(descriptor, offset, contents[index].memory());
    offset += contents[index].bytes();
  }
}

Contents receive_contents(int descriptor, const Launch& launch) {
  Contents contents;
  int64_t offset = 0;
  for (const Argument& argument : launch.arguments) {
    contents.push_back(argument.is_buffer() ? zeros_like(argument.array) : argument.array);
    if (!argument.is_buffer()) continue;
    read_shared(descriptor, offset, contents.back().memory());
    offset += argument.array.bytes();
  }
  return contents;
}

}  // namespace computectl::check
