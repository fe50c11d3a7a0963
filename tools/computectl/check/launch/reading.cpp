#include "check/launch/reading.hpp"

#include <fmt/format.h>

#include <random>

#include "check/launch/build.hpp"
#include "check/source/declarations.hpp"
#include "formats/base/text.hpp"

namespace computectl::check {
namespace {

// The source, and each file that the preprocessor's `output` says it entered.
std::string all_files(const Source& source, const Printed& output) {
  std::string text = source.text;
  for (const Line& line : lines_of(output.text)) {
    if (line.text.starts_with("# 1 \"") && line.text.ends_with("\" 1"))
      text += '\n' + read_file(std::string(line.text.substr(5, line.text.size() - 8)));
  }
  return text;
}

// A -D for each macro that the device defines, among the reserved names in the conditions of
// `text`.
std::vector<std::string> device_macros(const libcompute::Device& device, Launch probe,
                                       const std::string& text) {
  std::set<std::string_view> names;
  for (const Line& line : lines_of(text)) {
    const Tokens tokens = trimmed(line.text).starts_with('#') ? tokens_in(line.text) : Tokens();
    if (tokens.size() < 3 || !tokens[1].is_one_of("if* elif")) continue;
    for (const Token& token : tokens) {
      if (token.is_one_of("__* cl_* CL_* FP_*") && !token.is_one_of("__has* __LINE__ __STDC*"))
        names.insert(token);
    }
  }
  if (names.empty()) return {};
  probe.kernel = "macros";
  probe.source.text = "#line 1 \"macros\"\n__kernel void macros(__global int* out) {\n";
  for (const std::string_view name : names) {
    probe.source.text +=
        fmt::format("#ifdef {}\n*out = {};\n#endif\n++out;\n", name,
                    name.find("VERSION") != npos && name != "__VERSION__" ? name : "1");
  }
  probe.source.text += "}\n";
  std::vector<std::string> flags;
  for (auto name = names.begin(); const int32_t value : ask_kernel(device, probe, names.size())) {
    if (value != 0) flags.push_back(fmt::format("-D{}={}", *name, value));
    ++name;
  }
  return flags;
}

}  // namespace

std::string read_opencl(const libcompute::Device& device, Launch& launch) {
  const std::optional<Compiler> clang = find_clang();
  const std::optional<Compiler> compiler = clang ? clang : find_compiler();
  const auto expand = [&](std::vector<std::string> flags) {
    flags.insert(flags.end(), {"-E", "-x", "c", "-undef", "-nostdinc"});
    return compiler ? preprocess(*compiler, launch.source, launch.scratch, flags) : Printed();
  };
  Printed output = expand({});
  const std::vector<std::string> macros =
      device_macros(device, launch, all_files(launch.source, output));
  if (!macros.empty()) output = expand(macros);

  if (!output.succeeded) {
    const Tokens tokens = tokens_in(launch.source.text);
    launch.traits = opencl_traits(tokens);
    if (first_of(tokens, "include") != nullptr) {
      // The other files may use anything, and may have changed.
      launch.traits.sees_groups = launch.traits.open_loops = launch.traits.may_wait = true;
      launch.version = std::to_string(std::random_device()());
    }
    return launch.source.text;
  }
  launch.version = std::to_string(std::hash<std::string>()(all_files(launch.source, output)));
  launch.compiler = clang.value_or(Compiler());
  const Tokens file = tokens_in(output.text);
  const Tokens reached = reached_from(file, tokens_in(launch.kernel), false);
  const Phrase code = first_of(reached, launch.kernel) != nullptr ? reached : file;
  launch.traits = opencl_traits(code);
  return text_of(code);
}

}  // namespace computectl::check
