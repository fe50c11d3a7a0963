#include "check/launch/members.hpp"

#include <fmt/core.h>

#include "check/launch/build.hpp"
#include "check/source/source.hpp"
#include "formats/base/text.hpp"

namespace computectl::check {
namespace {

// The names declared in `struct TAG {...}` or in `typedef struct {...} TYPE;`.
Tokens member_names(const Tokens& tokens, const std::string& type) {
  for (size_t open = 2; open < tokens.size(); ++open) {
    const bool tagged = tokens[open - 2] == "struct";
    if (tokens[open] != "{" || (!tagged && tokens[open - 1] != "struct")) continue;
    Tokens names;
    size_t at = open + 1;
    for (int depth = 1; depth > 0 && at + 1 < tokens.size(); ++at) {
      const char first = tokens[at][0];
      const std::string_view next = tokens[at + 1];
      if (depth == 1 && is_word_character(first) && (next == "," || next == ";" || next == "["))
        names.push_back(tokens[at]);
      depth += first == '{' || first == '(' || first == '[' ? 1 : 0;
      depth -= first == '}' || first == ')' || first == ']' ? 1 : 0;
    }
    bool is_it = tagged && type == fmt::format("struct {}", tokens[open - 1]);
    for (; at < tokens.size() && tokens[at] != ";"; ++at) is_it |= tokens[at] == type;
    if (is_it) return names;
  }
  return {};
}

bool names_padding(std::string_view member) {
  const std::string name = lower_case(member);
  return name.starts_with('_') ||
         std::ranges::any_of(std::array{"pad", "unused", "dummy", "reserved", "spare", "align"},
                             [&](const char* word) { return name.find(word) != npos; });
}

}  // namespace

std::vector<Member> members_of(const libcompute::Device& device, Launch launch,
                               const std::string& type) {
  const std::string code = without_comments(launch.source, true);
  Tokens names = member_names(tokens_in(code), type);
  std::erase_if(names, names_padding);
  if (names.empty()) return {};

  launch.kernel = "computectl_members";
  launch.source += "\n__kernel void computectl_members(__global int* computectl_out) {\n";
  for (const std::string_view name : names) {
    launch.source += fmt::format(
        "*computectl_out++ = __builtin_offsetof({0}, {1});\n"
        "*computectl_out++ = sizeof((({0}*)0)->{1});\n",
        type, name);
  }
  launch.source += "}\n";
  const std::vector<int32_t> answers = ask_kernel(device, launch, 2 * names.size());
  std::vector<Member> members;
  for (size_t at = 0; at < answers.size(); at += 2)
    members.push_back({std::string(names[at / 2]), answers[at], answers[at + 1]});
  return members;
}

bool may_have_padding(const Argument& argument) {
  int64_t covered = 0;
  for (const Member& member : argument.members) {
    // It may be a vector of three, or a struct itself.
    if (member.bytes > 8) return true;
    covered += member.bytes;
  }
  return covered < argument.item_bytes;
}

}  // namespace computectl::check
