// The user's OpenCL C, as one text with its included files in place. Drivers disagree about -I
// folders with spaces, and some keep a cached program after an included file has changed.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace computectl::check {

class Source {
 public:
  // `defines` are as NAME or NAME=VALUE.
  Source(const std::string& path, const std::vector<std::string>& defines,
         std::vector<std::string> folders);

  // #line directives keep the files' own names and numbers in compilers' messages.
  [[nodiscard]] const std::string& text() const { return text_; }
  // Whether an #include was left for the compiler, so that the text may be incomplete.
  [[nodiscard]] bool has_unseen_includes() const { return has_unseen_includes_; }
  // The lines of each file, by the name that messages give it.
  [[nodiscard]] const std::map<std::string, std::vector<std::string>>& files() const {
    return files_;
  }
  // Without its indentation. Empty if there is none such.
  [[nodiscard]] std::string line(const std::string& file, int64_t number) const;

 private:
  void append(const std::filesystem::path& path);
  [[nodiscard]] std::filesystem::path find(std::string_view operand,
                                           const std::filesystem::path& beside) const;

  std::vector<std::string> folders_;
  std::vector<std::filesystem::path> open_;  // The files that are being appended.
  std::map<std::filesystem::path, size_t> numbers_;
  std::map<std::string, std::vector<std::string>> files_;
  std::string text_;
  bool has_unseen_includes_ = false;
};

// NVIDIA's compiler ignores #line in its messages, and counts the lines of the whole `text`. This
// gives such a log the files' own names and numbers.
std::string with_own_lines(std::string log, std::string_view text);

// Comments, and with `strings` the insides of literals, become spaces. Line ends stay.
std::string without_comments(std::string text, bool strings);

// Words, and each other character that is not white space.
using Tokens = std::vector<std::string_view>;
Tokens tokens_in(std::string_view code);
// The index of the partner of the ( or { at `open`; the number of tokens if there is none.
size_t closing_bracket(std::span<const std::string_view> tokens, size_t open);

constexpr bool is_word_character(char c) {
  return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

}  // namespace computectl::check
