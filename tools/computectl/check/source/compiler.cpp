#include "check/source/compiler.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "formats/base/temporary.hpp"
#include "formats/base/text.hpp"

namespace computectl::check {
namespace {

std::optional<Compiler> identify(const std::string& program) {
  const Printed macros = run_program({program, "-dM", "-E", "-x", "c++", "/dev/null"});
  for (const std::string_view macro : {"__clang_major__ ", "__GNUC__ "}) {
    if (const size_t at = macros.text.find(macro); macros.succeeded && at != npos)
      return Compiler{program, macro[2] == 'c', std::atoi(&macros.text[at + macro.size()])};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Compiler> find_compiler() {
  for (const char* program : {static_cast<const char*>(std::getenv("CXX")), "g++", "c++"}) {
    if (auto found = program != nullptr ? identify(program) : std::nullopt) return found;
  }
  return find_clang();
}

std::optional<Compiler> find_clang() {
  std::optional<Compiler> found = identify("clang");
  for (int version = 30; !found && version >= 13; --version)
    found = identify(fmt::format("clang-{}", version));
  return found;
}

void write_file(const std::string& path, std::string_view text) {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << text << std::flush)) reject_output(path, errno);
}

std::string read_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace computectl::check
