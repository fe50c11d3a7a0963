// Text as editors and spreadsheets save it: encodings and line ends. Nothing here uses the locale.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace computectl {

inline constexpr size_t npos = std::string_view::npos;

struct Line {
  int64_t number;  // From 1, as an editor counts.
  std::string_view text;
};

// Of the start of a file.
bool is_text(std::string_view start);

// As UTF-8, without a byte-order mark.
std::string decode_text(std::string bytes, const std::string& name);

// Ended by LF, CRLF or CR. Lines of white space alone are left out, unless `keeps_tabs` and
// they have one.
std::vector<Line> lines_of(std::string_view text, bool keeps_tabs = false);

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
// The parts between separators, empty ones too.
std::vector<std::string> parts_of(std::string_view text, char separator);

// For a message: in quotes, shortened, and with bytes that are not plain ASCII escaped.
std::string excerpt(std::string_view text);

}  // namespace computectl
