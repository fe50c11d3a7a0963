// The machine's own C and C++ compilers.
#pragma once

#include <optional>

#include "process/program.hpp"

namespace computectl::check {

struct Compiler {
  std::string program;
  bool is_clang = false;
  int64_t version = 0;
};

// $CXX, or else the first on the PATH.
std::optional<Compiler> find_compiler();
std::optional<Compiler> find_clang();

// For the files in a check's scratch folder.
void write_file(const std::string& path, std::string_view text);
std::string read_file(const std::string& path);

}  // namespace computectl::check
