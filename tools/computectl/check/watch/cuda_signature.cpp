#include "check/watch/cuda_signature.hpp"

#include <fmt/format.h>

#include "check/launch/members.hpp"
#include "common/errors.hpp"
#include "formats/base/cells.hpp"

namespace computectl::check {
namespace {

bool holds_pointers(const DebugInfo& types, DebugInfo::TypeId type) {
  return types.pointee(types.element_of(type)) ||
         std::ranges::any_of(types.members(type), [&](const DebugInfo::Named& member) {
           return holds_pointers(types, member.type);
         });
}

// The offsets in a struct that belong to no member.
Shape gaps_in(const DebugInfo& types, DebugInfo::TypeId type) {
  const std::vector<DebugInfo::Named> members = types.members(type);
  Shape gaps;
  for (int64_t at = 0; !members.empty() && at < types.bytes_of(type); ++at) {
    if (std::ranges::none_of(members, [&](const DebugInfo::Named& member) {
          return at >= member.offset && at < member.offset + types.bytes_of(member.type);
        }))
      gaps.push_back(at);
  }
  return gaps;
}

Json parameter_json(const DebugInfo& types, const DebugInfo::Named& given, size_t parameter) {
  const auto pointee = types.pointee(given.type);
  const DebugInfo::TypeId type = pointee ? types.element_of(*pointee) : given.type;
  const compute_dtype dtype = types.dtype_of(type);
  Json members = Json::array();
  for (const Member& member : members_in(types, type))
    members.push_back(Json::array({member.name, member.offset, member.bytes}));
  const std::string name = given.name.empty() ? fmt::format("parameter{}", parameter) : given.name;
  return {{"name", name},
          {"passed_as", ""},
          {"parameter", parameter},
          {"offset", given.offset},
          {"padding", gaps_in(types, type)},
          {"declaration", types.name_of(given.type) + ' ' + name},
          {"type", types.name_of(type)},
          {"kind", holds_pointers(types, type) ? COMPUTE_PARAMETER_OPAQUE
                   : pointee                   ? COMPUTE_PARAMETER_GLOBAL
                                               : COMPUTE_PARAMETER_VALUE},
          {"const", pointee && types.is_const(type)},
          {"dtype", dtype},
          {"lanes", dtype != 0 ? types.bytes_of(type) / compute_dtype_size(dtype) : 1},
          {"bytes", types.bytes_of(type)},
          {"members", members}};
}

}  // namespace

std::vector<Member> members_in(const DebugInfo& types, DebugInfo::TypeId type) {
  std::vector<Member> members;
  for (const DebugInfo::Named& member : types.members(type)) {
    if (!is_padding(member.name.substr(member.name.rfind('.') + 1)))
      members.push_back({member.name, member.offset, types.bytes_of(member.type, false)});
  }
  return members;
}

Json describe_cuda_kernel(const Launch& launch, const Library& library) {
  const DebugInfo& types = library.types;
  Json signature{{"parameters", Json::array()}, {"by_member", Json::array()},
                 {"variables", Json::array()},  {"parameter_bytes", Json::array()},
                 {"required_group", {0, 0, 0}}, {"log", ""}};
  for (size_t index = 0; const DebugInfo::Named& parameter : library.parameters()) {
    const Json whole = parameter_json(types, parameter, index);
    const bool is_struct = !types.pointee(parameter.type) && whole["dtype"] == 0;
    Json parts = is_struct ? Json::array() : Json::array({whole});
    for (DebugInfo::Named member : types.members(parameter.type)) {
      member.name = whole["name"].get<std::string>() + '.' + member.name;
      parts.push_back(parameter_json(types, member, index));
    }
    const bool is_split = is_struct && (parts.empty() || holds_pointers(types, parameter.type));
    for (const Json& part : parts) signature["by_member"].push_back(part);
    for (const Json& part : is_split ? parts : Json::array({whole}))
      signature["parameters"].push_back(part);
    signature["parameter_bytes"].push_back(types.bytes_of(parameter.type));
    ++index;
  }
  int64_t shared_bytes = 0;
  for (const DebugInfo::Named& variable : library.variables()) {
    if (launch.shared.contains(variable.name)) {
      shared_bytes = std::max(shared_bytes, types.bytes_of(variable.type));
    } else if (!library.is_constant(variable)) {
      signature["variables"].push_back(parameter_json(types, {variable.name, variable.type}, 0));
    }
  }
  if (shared_bytes > 48 << 10)
    reject("a __shared__ array has {} bytes, and CUDA allows 48 KiB; make it extern", shared_bytes);
  return signature;
}

}  // namespace computectl::check
