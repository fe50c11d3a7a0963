// `computectl check`: its command line. docs/check.md describes the command.
#pragma once

#include "common/commands.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own name.
class App;
}

namespace computectl::check {

struct Options {
  std::string file, kernel;
  std::optional<std::string> global, local, grid, block, save;
  std::optional<int64_t> shared, launch;
  std::vector<std::string> arguments, symbols, defines, folders, expectations;
  std::string build_options;
  std::string deadline = "30s";
  std::optional<double> rtol, atol;
  bool no_watcher = false;
  bool no_rehearsal = false;
};

extern const char* const example;
void add_options(CLI::App& command, Common& common, Options& options);

ExitStatus run(const Common& common, const Options& options);

}  // namespace computectl::check
