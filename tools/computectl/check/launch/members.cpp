#include "check/launch/members.hpp"

#include <fmt/format.h>

#include <regex>

#include "check/launch/build.hpp"
#include "check/source/declarations.hpp"

namespace computectl::check {
namespace {

// The names declared in the struct that `type` is a tag or a typedef of.
Tokens member_names(Phrase code, std::string_view type) {
  while (!code.empty()) {
    const Declaration declaration =
        first_declaration(code.subspan(code[0].starts_with('#') ? 1 : 0));
    const Phrase tokens = declaration.tokens;
    code = {tokens.data() + tokens.size(), code.data() + code.size()};
    if (declaration.is_function || declaration.body == 0 ||
        first_of(declaration.names, type) == nullptr)
      continue;
    Tokens names;
    const size_t close = closing_bracket(tokens, declaration.body);
    for (size_t at = declaration.body + 1; at < close;) {
      const Declaration member = first_declaration(tokens.subspan(at, close - at));
      if (member.names.empty()) return {};  // One without a name, whose bytes are no padding.
      const size_t tags = member.body > 0 && member.names.size() > 1 ? 1 : 0;
      names.insert(names.end(), member.names.begin() + tags, member.names.end());
      at += member.tokens.size();
    }
    return names;
  }
  return {};
}

// What `type` is another name for, as far as a typedef without a body says.
std::string_view aliased(Phrase code, std::string_view type) {
  for (size_t at = 2; at + 1 < code.size(); ++at) {
    if (code[at] == type && code[at + 1] == ";" && code[at - 1] != type && code[at - 1].is_name() &&
        code[at - 2].is_one_of("typedef struct"))
      return aliased(code.first(at), code[at - 1]);
  }
  return type;
}

// A condition: whether the expression is a vector of three lanes, whose fourth is padding.
std::string has_three_lanes(const std::string& expression, bool has_double) {
  std::string text = "0";
  for (const char* lane : {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
                           "float", has_double ? "double" : "float"})
    text += fmt::format(" || __builtin_types_compatible_p(__typeof__({}), {}3)", expression, lane);
  return text;
}

// A condition: whether the expression is a scalar or a vector of that type, or an array of those.
std::string holds_lanes(const std::string& expression, const char* lane) {
  std::string text = "0";
  for (const char* count : {"", "2", "3", "4", "8", "16"}) {
    for (const char* array : {"", "[]"})
      text += fmt::format(" || __builtin_types_compatible_p(__typeof__({}), {}{}{})", expression,
                          lane, count, array);
  }
  return text;
}

}  // namespace

bool is_padding(std::string_view member) {
  static const std::regex name("_*(pad|padding|unused|dummy|reserved)_*[0-9]*_*",
                               std::regex::icase);
  return std::regex_match(member.begin(), member.end(), name);
}

std::vector<Member> members_of(const libcompute::Device& device, Launch launch, Phrase code,
                               const std::string& type) {
  Tokens names =
      member_names(code, aliased(code, std::string_view(type).substr(type.rfind(' ') + 1)));
  std::erase_if(names, is_padding);
  if (names.empty()) return {};

  launch.kernel = "computectl_members";
  const bool has_double = device.info().has_float64 != 0;
  launch.source.text += has_double ? "\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable" : "";
  launch.source.text += "\n__kernel void computectl_members(__global int* computectl_out) {\n";
  for (const std::string_view name : names) {
    const std::string member = fmt::format("(({}*)0)->{}", type, name);
    launch.source.text += fmt::format(
        "*computectl_out++ = __builtin_offsetof({}, {});\n*computectl_out++ = sizeof({}) * ({} ? 3 "
        ": 4) / 4;\n"
        "*computectl_out++ = {} ? {} : {} ? {} : 0;\n",
        type, name, member, has_three_lanes(member, has_double), holds_lanes(member, "float"),
        int{COMPUTE_FLOAT32}, has_double ? holds_lanes(member, "double") : "0",
        int{COMPUTE_FLOAT64});
  }
  launch.source.text += "}\n";
  const std::vector<int32_t> answers = ask_kernel(device, launch, 3 * names.size());
  std::vector<Member> members;
  for (size_t at = 0; at < answers.size(); at += 3)
    members.push_back({std::string(names[at / 3]), answers[at], answers[at + 1], answers[at + 2]});
  return members;
}

}  // namespace computectl::check
