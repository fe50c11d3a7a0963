// The types of OpenCL C, in the terms of arrays.
#include <fmt/format.h>

#include "check/launch/build.hpp"
#include "check/launch/signature.hpp"

namespace computectl::check {
namespace {

// No array type is a half, so its bits are passed as uint16.
const std::map<std::string, Type>& built_in_types() {
  static const auto types = [] {
    const std::map<std::string, compute_dtype> lanes{
        {"char", COMPUTE_INT8},     {"uchar", COMPUTE_UINT8},   {"short", COMPUTE_INT16},
        {"ushort", COMPUTE_UINT16}, {"int", COMPUTE_INT32},     {"uint", COMPUTE_UINT32},
        {"long", COMPUTE_INT64},    {"ulong", COMPUTE_UINT64},  {"half", COMPUTE_UINT16},
        {"float", COMPUTE_FLOAT32}, {"double", COMPUTE_FLOAT64}};
    std::map<std::string, Type> all{{"void", {.bytes = 1}}};
    for (const auto& [name, dtype] : lanes) {
      for (const int64_t count : {1, 2, 3, 4, 8, 16}) {
        all[count == 1 ? name : name + std::to_string(count)] = {
            dtype, count, (count == 3 ? 4 : count) * compute_dtype_size(dtype)};
      }
    }
    return all;
  }();
  return types;
}

// A kernel that writes, for each name, its size and the place of its equal in built_in_types().
std::string type_probe(const std::vector<std::string>& names, bool has_double) {
  std::string text = has_double ? "\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable" : "";
  text += "\n__kernel void computectl_types(__global int* computectl_out) {\n";
  for (size_t index = 0; index < names.size(); ++index) {
    text += fmt::format("computectl_out[{}] = sizeof({});\ncomputectl_out[{}] =", 2 * index,
                        names[index], 2 * index + 1);
    for (int place = 0; const auto& [name, type] : built_in_types()) {
      if (!name.starts_with("half") && (has_double || type.dtype != COMPUTE_FLOAT64)) {
        text +=
            fmt::format(" __builtin_types_compatible_p({}, {}) ? {} :", names[index], name, place);
      }
      ++place;
    }
    text += " -1;\n";
  }
  return text + "}\n";
}

}  // namespace

std::map<std::string, Type> resolve_types(const libcompute::Device& device, Launch launch,
                                          std::vector<std::string> names) {
  std::map<std::string, Type> types = built_in_types();
  std::erase_if(names, [&](const std::string& name) { return types.contains(name); });
  if (names.empty()) return types;
  launch.source.text += type_probe(names, device.info().has_float64 != 0);
  launch.kernel = "computectl_types";
  // There may be none, such as for a pointer to a struct that is never defined.
  const std::vector<int32_t> answers = ask_kernel(device, launch, 2 * names.size());
  for (size_t at = 0; at < answers.size(); at += 2) {
    const int32_t place = answers[at + 1];
    types[names[at / 2]] =
        place < 0 ? Type{.bytes = answers[at]} : std::next(built_in_types().begin(), place)->second;
  }
  return types;
}

}  // namespace computectl::check
