#include "check/launch/recorded.hpp"

#include <CL/cl.h>
#include <fmt/ranges.h>

namespace computectl::check {
namespace {

// A launch's global offset. It is in the source so that the watcher has it too.
constexpr const char* offset_prelude = R"(
size_t computectl_offset(uint axis) {{ return axis == 0 ? {}UL : axis == 1 ? {}UL : axis == 2 ? {}UL : 0; }}
size_t computectl_shifted_id(uint axis) {{ return get_global_id(axis) + computectl_offset(axis); }}
#undef get_global_id
#undef get_global_offset
#define get_global_id computectl_shifted_id
#define get_global_offset computectl_offset
)";

// Each #include then names one of our files, or else fails.
std::string with_own_includes(const std::string& text, const RecordedFile& file, size_t source) {
  std::string changed;
  const char* from = text.data();
  for (const std::string_view spelling : includes_in(text)) {
    const auto found = file.includes.find(std::string(spelling));
    changed.append(from, spelling.data());
    changed += found != file.includes.end() ? fmt::format("\"{}-{}.h\"", source, found->second)
                                            : "\"not-in-the-record\"";
    from = spelling.data() + spelling.size();
  }
  return changed.append(from, text.data() + text.size());
}

Source recorded_source(const ProgramRecord& record, const RecordedLaunch& recorded,
                       const std::string& scratch) {
  const auto entry = record.sources.find(recorded.source);
  const size_t place = std::distance(record.sources.begin(), entry);
  const std::vector<RecordedFile>& files = entry->second.files;
  Source source =
      source_of(files[0].name, with_own_includes(record.data(files[0].text), files[0], place), {},
                {}, entry->second.options);
  // The others are one vendor's own, or only concern warnings.
  std::erase_if(source.flags, [](const std::string& flag) {
    return !flag.starts_with("-cl-") || Token{flag}.is_one_of("-cl-nv-* -cl-intel-* -cl-amd-*");
  });
  source.folders.assign(files.size() > 1 ? 1 : 0, scratch + "/included");
  source.included.emplace();
  for (size_t index = 1; index < files.size(); ++index) {
    std::string name = files[index].name;
    const std::string text = record.data(files[index].text);
    write_file(fmt::format("{}/included/{}-{}.h", scratch, place, index),
               under_name(name, with_own_includes(text, files[index], place)));
    (*source.included)[name] = text;
  }
  std::array<uint64_t, 3> offset{};
  std::ranges::copy(recorded.offset, offset.begin());
  if (offset != std::array<uint64_t, 3>{})
    source.text.insert(0, fmt::format(offset_prelude, offset[0], offset[1], offset[2]));
  return source;
}

Array bytes_of(const std::string& text) {
  return array_of_bytes(std::as_bytes(std::span(text)), COMPUTE_UINT8);
}

void retype(Argument& argument, compute_dtype dtype) {
  for (Array* array : {&argument.array, &argument.after})
    *array = array_of_bytes(array->memory(), dtype);
}

void type_pixels(Argument& argument) {
  const std::map<uint32_t, std::pair<compute_dtype, bool>> channels{
      {CL_SNORM_INT8, {COMPUTE_INT8, true}},       {CL_SNORM_INT16, {COMPUTE_INT16, true}},
      {CL_UNORM_INT8, {COMPUTE_UINT8, true}},      {CL_UNORM_INT16, {COMPUTE_UINT16, true}},
      {CL_HALF_FLOAT, {COMPUTE_UINT16, true}},     {CL_FLOAT, {COMPUTE_FLOAT32, false}},
      {CL_SIGNED_INT8, {COMPUTE_INT8, false}},     {CL_SIGNED_INT16, {COMPUTE_INT16, false}},
      {CL_SIGNED_INT32, {COMPUTE_INT32, false}},   {CL_UNSIGNED_INT16, {COMPUTE_UINT16, false}},
      {CL_UNSIGNED_INT32, {COMPUTE_UINT32, false}}};
  if (const auto found = channels.find(argument.image.channel); found != channels.end()) {
    retype(argument, found->second.first);
    argument.is_fixed_point = found->second.second;
  }
}

}  // namespace

Launch recorded_launch(const ProgramRecord& record, const RecordedLaunch& recorded,
                       const std::string& scratch) {
  Launch launch{.source = recorded_source(record, recorded, scratch),
                .scratch = scratch,
                .kernel = recorded.kernel,
                .global = recorded.global,
                .local = recorded.local,
                .recorded_on = recorded.finished ? recorded.device : ""};
  // A memory belongs to the first argument that can write to it, or else to the first of all.
  std::map<size_t, size_t> owners;
  for (const bool writable : {true, false}) {
    for (size_t index = 0; index < recorded.arguments.size(); ++index) {
      const RecordedArgument& given = recorded.arguments[index];
      if (given.kind == "memory" && given.writable == writable) owners.emplace(given.memory, index);
    }
  }
  for (const RecordedArgument& given : recorded.arguments) {
    const size_t index = launch.arguments.size();
    Argument& argument = launch.arguments.emplace_back(
        given.kind == "null" ? parse_argument("null", index)
                             : Argument{.spec = given.name, .is_recorded = true});
    if (given.kind == "local") {
      argument.role = Role::local;
      argument.array = Array(COMPUTE_UINT8, {given.bytes});
    } else if (given.kind == "memory") {
      const RecordedMemory& memory = recorded.memories[given.memory];
      argument.owner = owners.at(given.memory);
      argument.role = argument.owner != index ? Role::alias
                      : given.writable        ? Role::inout
                                              : Role::in;
      argument.view_start = given.offset;
      argument.view_bytes = given.bytes < memory.bytes ? given.bytes : 0;
      if (argument.role == Role::alias) continue;
      argument.array = bytes_of(record.data(memory.before));
      if (recorded.finished) argument.after = bytes_of(record.data(memory.after));
      argument.image = memory.image;
      argument.unset = memory.left_by == 0 ? memory.unset : Ranges();
    } else if (given.kind != "null") {
      argument.is_sampler = given.kind == "sampler";
      argument.array = array_of_bytes(std::as_bytes(std::span(given.value)),
                                      argument.is_sampler ? COMPUTE_UINT32 : COMPUTE_UINT8);
    }
  }
  return launch;
}

void give_type(Argument& argument, const Type& type, const std::string& type_name) {
  if (argument.image.type != 0) return type_pixels(argument);
  if (argument.is_sampler || argument.role == Role::local) return;
  compute_dtype dtype = type.dtype;
  if (const std::vector<Member>& members = argument.members; !members.empty()) {
    const bool alike =
        std::ranges::count(members, members[0].floats, &Member::floats) == std::ssize(members);
    dtype = alike && members[0].floats != 0 ? members[0].floats
            : type.bytes % 4 == 0           ? COMPUTE_UINT32
                                            : COMPUTE_UINT8;
    for (int64_t at = 0; at < type.bytes; ++at) {
      if (std::ranges::none_of(members, [&](const Member& one) {
            return at >= one.offset && at < one.offset + one.bytes;
          }))
        argument.padding.push_back(at);
    }
  }
  retype(argument, dtype);
  argument.is_fixed_point = type.dtype == COMPUTE_UINT16 && type_name.starts_with("half");
  clear_padding(argument, argument.after);
}

void give_shape(Argument& argument, const Shape& global) {
  const std::array<int64_t, 3>& region = argument.image.region;
  Shape shape = argument.image.type != 0 ? Shape(region.rbegin(), region.rend())
                                         : Shape(global.rbegin(), global.rend());
  std::erase(shape, 1);
  const int64_t items = product_of(shape);
  const int64_t lanes = argument.array.count() / items;
  if (shape.size() < 2 || lanes * items != argument.array.count() ||
      (argument.image.type == 0 && items * argument.item_bytes != argument.array.bytes()))
    return;
  if (lanes > 1) shape.push_back(lanes);
  for (Array* array : {&argument.array, &argument.after}) {
    if (array->count() == 0) continue;
    const Array flat = std::exchange(*array, Array(array->dtype(), shape));
    std::ranges::copy(flat.memory(), array->memory().begin());
  }
}

Contents recorded_contents(const Launch& launch) {
  Contents contents;
  for (const Argument& argument : launch.arguments)
    contents.push_back(argument.is_buffer() ? argument.after : argument.array);
  return contents;
}

}  // namespace computectl::check
