#include "check/launch/launch.hpp"

#include <fmt/format.h>

#include <numeric>

namespace computectl::check {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Traits, sees_groups, sees_lanes, local_memory, barriers, atomics,
                                   open_loops, may_wait, built_ins, rough_built_ins, names_infinity,
                                   names_nan, prints, tested)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Member, name, offset, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Argument, role, random, name, item_bytes, record, padding,
                                   members, sum_error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, kernel, options, global, local, arguments, traits)

int64_t Launch::items() const { return product_of(global); }

std::vector<size_t> Launch::buffers() const {
  std::vector<size_t> indices;
  for (size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index].is_buffer()) indices.push_back(index);
  }
  return indices;
}

bool Launch::is_rough() const {
  return traits.rough_built_ins || options.find("-cl-fast-relaxed-math") != std::string::npos ||
         options.find("-cl-unsafe-math-optimizations") != std::string::npos;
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

SharedLaunch::SharedLaunch(const Launch& launch) {
  write_shared(source_.descriptor(), 0, std::as_bytes(std::span(launch.source)));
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
          {"layouts", layouts},
          {"source", source_.descriptor()},
          {"arrays", arrays_.descriptor()}};
}

Launch receive_launch(const Json& description) {
  auto launch = nlohmann::json(description["launch"]).get<Launch>();
  launch.source = read_shared_text(description["source"]);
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
