// One number of a text file, as C, Fortran, Julia, MATLAB, NumPy and spreadsheets print it.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace computectl {

struct TextNumber {
  std::complex<double> value;
  bool is_complex = false;
  std::optional<int64_t> integer;  // If written with digits alone.
  char mark = 0;                   // The decimal point or comma, if it has one.
  bool may_be_grouped = false;     // As in 1,234 or 1.234, where the mark may part thousands.
};

std::optional<TextNumber> parse_text_number(std::string_view text);
inline bool is_number(std::string_view text) { return parse_text_number(text).has_value(); }

// Why parse_text_number refused the text, and the remedy.
std::string why_not_a_number(std::string_view text);

// A spreadsheet's #DIV/0!, #NV or #####, which are cells although they start as comments do.
bool is_error_cell(std::string_view text);
// Those, and words such as NA and null.
bool is_missing_word(std::string_view text);
// As 12 m and (4.5): a number or a damaged one, and so no heading.
bool starts_like_number(std::string_view text);

}  // namespace computectl
