// C and C++ as a list of tokens, each of which knows its place in the user's files.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace computectl::check {

// A word, a number, a literal, a whole #pragma, `::`, or one other character.
struct Token : std::string_view {
  std::string_view file;
  int64_t line = 0;
  bool spaced = true;  // Something stood between it and the one before.

  [[nodiscard]] bool is_name() const;
  // `words` have spaces between them. One that ends in `*` stands for all that start so.
  [[nodiscard]] bool is_one_of(std::string_view words) const;
};
using Tokens = std::vector<Token>;
using Phrase = std::span<const Token>;

// Follows a preprocessor's line markers, and leaves out comments and the system's headers.
Tokens tokens_in(std::string_view text);
// Source that a compiler reads as these tokens, on their own lines.
std::string text_of(Phrase tokens);

// The index of the partner of the bracket at `open`; the number of tokens if there is none.
size_t closing_bracket(Phrase tokens, size_t open);
// The first that is one of `words`; null if none is.
const Token* first_of(Phrase tokens, std::string_view words);

}  // namespace computectl::check
