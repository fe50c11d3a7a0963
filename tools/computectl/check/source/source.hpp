// The user's file, as compilers get it and as a report quotes it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "check/source/compiler.hpp"

namespace computectl::check {

struct Source {
  std::string name;  // As messages give it.
  // A #define for each -D, a #line, and then the file's own bytes.
  std::string text;
  std::vector<std::string> folders;  // For #include. The file's own comes first.
  std::vector<std::string> flags;    // The words of --build-options.

  // The included files of a recorded source, by name. No other file is then read for a line.
  std::optional<std::map<std::string, std::string>> included;

  // Without its indentation. Empty if there is none such.
  [[nodiscard]] std::string line(const std::string& file, int64_t number) const;
};

// `defines` are as NAME or NAME=VALUE. A -D or -I among the `options` counts as one of ours.
Source read_source(const std::string& path, std::vector<std::string> defines,
                   std::vector<std::string> folders, const std::string& options);

// The same for text that has no file. It gets no folders but those given.
Source source_of(std::string name, std::string_view bytes, std::vector<std::string> defines,
                 std::vector<std::string> folders, const std::string& options);
// A #line, and then the bytes. `name` loses what a #line cannot hold.
std::string under_name(std::string& name, std::string_view bytes);

// Runs the compiler's preprocessor, whose `flags` say how far to go. The text is its result, or
// else its complaint.
Printed preprocess(const Compiler& compiler, const Source& source, const std::string& scratch,
                   std::vector<std::string> flags);

}  // namespace computectl::check
