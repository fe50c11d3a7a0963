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
  launch.source.text += "\n__kernel void computectl_members(__global int* computectl_out) {\n";
  for (const std::string_view name : names) {
    launch.source.text += fmt::format(
        "*computectl_out++ = __builtin_offsetof({0}, {1});\n"
        "*computectl_out++ = sizeof((({0}*)0)->{1});\n",
        type, name);
  }
  launch.source.text += "}\n";
  const std::vector<int32_t> answers = ask_kernel(device, launch, 2 * names.size());
  std::vector<Member> members;
  for (size_t at = 0; at < answers.size(); at += 2)
    members.push_back({std::string(names[at / 2]), answers[at], answers[at + 1]});
  return members;
}

}  // namespace computectl::check
