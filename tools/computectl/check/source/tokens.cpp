#include "check/source/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "formats/base/numbers.hpp"
#include "formats/base/text.hpp"

namespace computectl::check {
namespace {

constexpr bool is_word_character(char c) {
  return c == '_' || is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

size_t end_of(std::string_view text, std::string_view closing, size_t from) {
  return std::min(text.find(closing, from), text.size() - closing.size()) + closing.size();
}

// Of the token or comment with which `text` starts.
size_t length_of_first(std::string_view text) {
  if (text.starts_with("//") || text.starts_with("#pragma")) return text.find('\n');
  if (text.starts_with("/*")) return end_of(text, "*/", 2);
  if (text.starts_with("::")) return 2;
  if (const size_t open = text.starts_with("R\"") ? text.find('(') : npos; open != npos)
    return end_of(text, fmt::format("){}\"", text.substr(2, open - 2)), open);
  size_t end = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (end < text.size() && text[end] != text[0] && text[end] != '\n')
      end += text[end] == '\\' ? 2 : 1;
    return end + (end < text.size() && text[end] == '\n' ? 0 : 1);
  }
  const auto goes_on = [&](char c) {
    return is_word_character(c) || (is_digit(text[0]) && (c == '.' || c == '\''));
  };
  while (is_word_character(text[0]) && end < text.size() && goes_on(text[end])) ++end;
  return end;
}

}  // namespace

bool Token::is_name() const { return is_word_character(front()) && !is_digit(front()); }

bool Token::is_one_of(std::string_view words) const {
  for (size_t start = 0, end = 0; start < words.size(); start = end + 1) {
    end = std::min(words.find(' ', start), words.size());
    const std::string_view word = words.substr(start, end - start);
    if (word.size() > 1 && word.ends_with('*') ? starts_with(word.substr(0, word.size() - 1))
                                               : *this == word)
      return true;
  }
  return false;
}

Tokens tokens_in(std::string_view text) {
  Tokens tokens;
  std::set<std::string_view> system_files;
  Token next{.line = 1};
  for (bool is_own = true; !text.empty();) {
    size_t length = std::min(length_of_first(text), text.size());
    const size_t number = text.starts_with("#line ") ? 6 : text.starts_with("# ") ? 2 : npos;
    if (number < text.size() && is_digit(text[number])) {
      // As in: # 12 "name" 1 3, where 1 enters the file and 3 says that it is the system's.
      const std::string_view marker = text.substr(0, length = end_of(text, "\n", 0));
      const size_t open = marker.find('"');
      const size_t close = marker.rfind('"');
      if (open < close) next.file = marker.substr(open + 1, close - open - 1);
      if (marker.substr(close + 1).starts_with(" 1 3")) system_files.insert(next.file);
      is_own = !system_files.contains(next.file);
      next.line = parse_integer(trimmed(marker.substr(number, open - number))).value_or(1) - 1;
      next.spaced = true;
    } else if (text.find_first_not_of(" \t\r\n\f\v") != 0 || text.starts_with("//") ||
               text.starts_with("/*")) {
      next.spaced = true;
    } else if (is_own) {
      static_cast<std::string_view&>(next) = text.substr(0, length);
      tokens.push_back(next);
      next.spaced = false;
    }
    next.line += std::count(text.begin(), text.begin() + length, '\n');
    text.remove_prefix(length);
  }
  return tokens;
}

std::string text_of(Phrase tokens) {
  std::string text;
  const Token* last = nullptr;
  for (const Token& token : tokens) {
    if (last == nullptr || token.line != last->line || token.file != last->file ||
        token.starts_with('#') || last->starts_with('#')) {
      text += fmt::format("\n#line {} \"{}\"\n", token.line, token.file);
    } else if (token.spaced) {
      text += ' ';
    }
    text += *(last = &token);
  }
  return text + '\n';
}

size_t closing_bracket(Phrase tokens, size_t open) {
  if (open >= tokens.size() || !tokens[open].is_one_of("( { [ <")) return tokens.size();
  const std::string_view opening = tokens[open];
  const char* partner = opening == "(" ? ")" : opening == "{" ? "}" : opening == "[" ? "]" : ">";
  int depth = 0;
  for (size_t at = open; at < tokens.size(); ++at) {
    // Parentheses hide a comparison from a template's brackets.
    if (opening == "<" && tokens[at] == "(") at = closing_bracket(tokens, at);
    if (at == tokens.size() || (opening == "<" && tokens[at] == ";")) break;
    depth += tokens[at] == opening ? 1 : tokens[at] == partner ? -1 : 0;
    if (depth == 0) return at;
  }
  return tokens.size();
}

const Token* first_of(Phrase tokens, std::string_view words) {
  const auto found =
      std::ranges::find_if(tokens, [&](const Token& token) { return token.is_one_of(words); });
  return found == tokens.end() ? nullptr : &*found;
}

}  // namespace computectl::check
