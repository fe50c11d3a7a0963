// The files that a command reads and writes. Every reader and writer enters its own, so these rules
// hold in whatever order files are named: only the main output may replace an input, no two outputs
// are one file, and an input that changes before the end is an error.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>
#include <vector>

namespace computectl {

enum class OutputRole { main, side };

// Without one in scope, its functions do nothing.
class Ledger {
 public:
  Ledger() { current = this; }
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  ~Ledger() { current = nullptr; }

  // Before it is read. `dataset` is the file that the user named, of which this one may be a part.
  static void enter_input(const std::string& path, const std::string& dataset);
  // `target` is the path with symbolic links followed.
  static void enter_output(const std::string& path, const std::filesystem::path& target,
                           OutputRole role);

  // Whether the command uses this file, other than as a part of `dataset`.
  static bool uses_apart_from(const std::filesystem::path& path, const std::string& dataset);
  static void require_unchanged_inputs();

 private:
  struct Input {
    std::string path;
    std::string dataset;
    struct stat status;
  };
  struct Output {
    std::string path;
    std::filesystem::path target;
    OutputRole role;
  };

  static void require_apart(const Input& input, const Output& output);

  static inline Ledger* current = nullptr;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
};

// The message for such an input.
std::string changed_input(const std::string& path);

}  // namespace computectl
