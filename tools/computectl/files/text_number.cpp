#include "files/text_number.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "files/numbers.hpp"
#include "files/text.hpp"

namespace computectl {
namespace {

// Room for every digit of a float64 in fixed notation. It also bounds the search in parse_sum.
constexpr size_t longest_number = 2500;

bool is_sign(char c) { return c == '+' || c == '-'; }
bool all_digits(std::string_view text) { return std::all_of(text.begin(), text.end(), is_digit); }

bool may_be_grouped(std::string_view text) {
  if (is_sign(text[0])) text.remove_prefix(1);
  const size_t mark = text.find_first_of(".,");
  return mark >= 1 && mark <= 3 && text[0] != '0' && text.size() == mark + 4 &&
         all_digits(text.substr(mark + 1));
}

// Respells a decimal comma, and the exponents of Fortran (1.0D+00, 1.0+100) and Julia (1.0f0).
std::optional<double> parse_respelled(std::string_view text) {
  std::string plain(text);
  for (size_t at = 0; at < plain.size(); ++at) {
    const bool after_digits = at > 0 && (is_digit(plain[at - 1]) || plain[at - 1] == '.');
    if (plain[at] == ',') plain[at] = '.';
    if (after_digits && std::string_view("dDqQf").find(plain[at]) != npos) plain[at] = 'e';
  }
  const size_t sign = plain.size() - 4;
  if (plain.size() > 6 && is_sign(plain[sign]) && is_digit(plain[sign - 1]) &&
      plain[sign + 1] != '0' && plain.find('.') <= 2) {
    plain.insert(sign, "e");
  }
  return parse_real(plain);
}

std::optional<TextNumber> parse_part(std::string_view text) {
  text = trimmed(text);
  std::optional<double> value = parse_real(text);
  if (!value) value = parse_respelled(text);
  if (!value) return std::nullopt;
  TextNumber number{.value = *value};
  const auto mark =
      std::find_if(text.begin(), text.end(), [](char c) { return c == '.' || c == ','; });
  if (mark != text.end()) {
    number.mark = *mark;
    number.may_be_grouped = may_be_grouped(text);
  } else if (*value != 0 || !std::signbit(*value)) {
    number.integer = parse_integer(text);
  }
  return number;
}

std::optional<TextNumber> joined(const std::optional<TextNumber>& real,
                                 const std::optional<TextNumber>& imaginary, bool negate) {
  if (!real || !imaginary) return std::nullopt;
  if (real->mark != 0 && imaginary->mark != 0 && real->mark != imaginary->mark) return std::nullopt;
  const double height = imaginary->value.real();
  return TextNumber{.value = {real->value.real(), negate ? -height : height},
                    .is_complex = true,
                    .mark = std::max(real->mark, imaginary->mark)};
}

// 1+2j, 1+-2j, 1.0 - 2.0im, NaN + NaN*im or 2i.
std::optional<TextNumber> parse_sum(std::string_view text) {
  const size_t unit = text.ends_with("*im")                        ? 3
                      : text.ends_with("im")                       ? 2
                      : text.ends_with('i') || text.ends_with('j') ? 1
                                                                   : 0;
  if (unit == 0) return std::nullopt;
  text.remove_suffix(unit);
  for (size_t at = 1; at < text.size(); ++at) {
    if (!is_sign(text[at])) continue;
    auto sum =
        joined(parse_part(text.substr(0, at)), parse_part(text.substr(at + 1)), text[at] == '-');
    if (sum) return sum;
  }
  return joined(TextNumber{}, parse_part(text), false);
}

// Fortran's (1.0,2.0), or (1,0;2,0) with decimal commas.
std::optional<TextNumber> parse_pair(std::string_view text) {
  const size_t at = text.find(text.find(';') == npos ? ',' : ';');
  if (at == npos) return std::nullopt;
  const auto real = parse_part(text.substr(0, at));
  const auto imaginary = parse_part(text.substr(at + 1));
  // Fortran always prints a mark, and (4,75) is how accountants write -4.75.
  if (real && imaginary && real->integer && imaginary->integer) return std::nullopt;
  return joined(real, imaginary, false);
}

}  // namespace

std::optional<TextNumber> parse_text_number(std::string_view text) {
  if (text.empty() || text.size() > longest_number) return std::nullopt;
  if (text.starts_with('(') && text.ends_with(')')) {
    text = trimmed(text.substr(1, text.size() - 2));
    const auto sum = parse_sum(text);
    return sum ? sum : parse_pair(text);
  }
  const auto real = parse_part(text);
  return real ? real : parse_sum(text);
}

std::string why_not_a_number(std::string_view text) {
  if (text.empty()) return "the cell is empty; write nan for a missing value";
  const auto has = [&](std::string_view part) { return text.find(part) != npos; };
  const auto is_mark = [](char c) { return c == '.' || c == ','; };
  const char* cause = "is not a number";
  if (is_missing_word(text)) {
    cause = "is not a number; write nan for a missing value";
  } else if (text.starts_with("**")) {
    cause = "is a number that overflowed its Fortran format; print it with a wider one";
  } else if (!starts_like_number(text)) {
    cause = "is not a number; a table must hold only numbers below its heading";
  } else if (static_cast<uint8_t>(text[0]) > 127) {
    cause = "is not written in the digits 0 to 9";
  } else if (text.starts_with('(') || text.ends_with('-')) {
    cause = "is not a number; write a negative one as -1.5, and a complex one as (1.0,2.0) or 1+2j";
  } else if (std::count_if(text.begin(), text.end(), is_mark) > 1 || has(" ") || has("'") ||
             has("\xA0") || has("\xE2\x80\xAF")) {
    cause = "is not one number; save the table without thousands separators or units";
  } else if (text.find_first_not_of("0123456789+-.eEdD") == npos && is_digit(text.back()) &&
             text.find_first_of("eEdD") != npos) {
    cause = "is not a number within the range of float64";
  }
  return excerpt(text) + " " + cause;
}

bool starts_with_spreadsheet_error(std::string_view text) {
  if (!text.starts_with('#')) return false;
  const std::string_view word = text.substr(0, text.find_first_of(",; \t"));
  const bool shouted = word.size() > 3 && (word.ends_with('!') || word.ends_with('?')) &&
                       word.find_first_of("abcdefghijklmnopqrstuvwxyz") == npos;
  return shouted || word == "#NV" || (word.size() == 4 && word.starts_with("#N/"));
}

bool is_missing_word(std::string_view text) {
  constexpr std::array words{"na", "n/a", "<na>", "null", "none", "missing", "?"};
  return starts_with_spreadsheet_error(text) ||
         std::find(words.begin(), words.end(), lower_case(text)) != words.end();
}

bool starts_like_number(std::string_view text) {
  const size_t at = text.find_first_not_of("+-.([<>~");
  if (at == npos) return false;
  // Full-width and Arabic-Indic digits, in UTF-8.
  const std::string_view wide = text.substr(at, 3);
  return is_digit(text[at]) || (wide >= "\uFF10" && wide <= "\uFF19") ||
         (wide >= "\u0660" && wide < "\u066A");
}

}  // namespace computectl
