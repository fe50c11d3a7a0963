#include "formats/text/text_number.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/base/numbers.hpp"
#include "formats/base/text.hpp"

namespace computectl {
namespace {

// Room for every digit of a float64 in fixed notation. It also bounds the search in parse_sum.
constexpr size_t longest_number = 2500;

constexpr std::string_view minus = "\u2212";

bool is_sign(char c) { return c == '+' || c == '-'; }
bool all_digits(std::string_view text) { return std::ranges::all_of(text, is_digit); }

bool may_be_grouped(std::string_view text) {
  text.remove_prefix(text.starts_with(minus) ? minus.size() : is_sign(text[0]) ? 1 : 0);
  const size_t mark = text.find_first_of(".,");
  return mark >= 1 && mark <= 3 && text[0] != '0' && text.size() == mark + 4 &&
         all_digits(text.substr(mark + 1));
}

// Respells a decimal comma, a typographic minus, and the exponents of Fortran (1.0D+00, 1.0+100)
// and Julia (1.0f0).
std::optional<double> parse_respelled(std::string_view text) {
  std::string plain(text);
  for (size_t at = 0; (at = plain.find(minus)) != npos;) plain.replace(at, minus.size(), 1, '-');
  for (size_t at = 0; at < plain.size(); ++at) {
    const bool after_digits = at > 0 && (is_digit(plain[at - 1]) || plain[at - 1] == '.');
    if (plain[at] == ',') plain[at] = '.';
    if (after_digits && std::string_view("dDqQf").find(plain[at]) != npos) plain[at] = 'e';
  }
  const size_t sign = plain.size() - 4;
  if (plain.size() > 6 && is_sign(plain[sign]) && is_digit(plain[sign - 1]) &&
      plain[sign + 1] != '0' && plain.find('.') <= 2) {
    plain.insert(sign, 1, 'e');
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
  if (real) return real;
  // As pandas and R write a mask.
  if (text == "True" || text == "TRUE") return parse_part("1");
  return text == "False" || text == "FALSE" ? parse_part("0") : parse_sum(text);
}

std::string why_not_a_number(std::string_view text) {
  if (text.empty()) return "the cell is empty; write nan for a missing value";
  if (text.starts_with("##") || text.starts_with("**")) {
    return excerpt(text) +
           " is a number that was too wide for its column; save it with a wider one";
  }
  return excerpt(text) +
         (starts_like_number(text)
              ? " is not a number in the range of float64; write one as -1234.5 or 1+2j, without "
                "thousands separators or units"
              : " is not a number; write nan for a missing value");
}

// Every language has its own words, so they are told by their form.
bool is_error_cell(std::string_view text) {
  if (!text.starts_with('#') || text.size() < 2) return false;
  const std::string_view word = text.substr(std::min(text.find_first_not_of('#'), text.size()));
  const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto is_letter = [](char c) {
    return (c >= 'A' && c <= 'Z') || static_cast<uint8_t>(c) > 127;
  };
  if (word.empty() || word == "Error") return true;
  return word.size() > 1 && is_letter(word[0]) && word.find('=') == npos &&
         (word.ends_with('!') || word.ends_with('?') || std::ranges::none_of(word, is_small));
}

bool is_missing_word(std::string_view text) {
  constexpr std::array words{"na", "n/a", "n.a.", "<na>", "null", "none", "missing", "?"};
  // LibreOffice's Err:502, with the word in any language.
  const bool is_code = text.size() > 5 && text.substr(text.size() - 4, 2) == ":5" &&
                       !is_digit(text[0]) && all_digits(text.substr(text.size() - 3));
  return is_error_cell(text) || is_code || text.starts_with("***") ||
         std::find(words.begin(), words.end(), lower_case(text)) != words.end();
}

bool starts_like_number(std::string_view text) {
  for (const std::string_view sign : {"$", "\u00A3", "\u00A5", "\u20AC"}) {
    if (text.starts_with(sign)) text.remove_prefix(sign.size());
  }
  const size_t at = text.find_first_not_of("+-.([<>~");
  if (at == npos) return false;
  // Full-width and Arabic-Indic digits, in UTF-8.
  const std::string_view wide = text.substr(at, 3);
  return is_digit(text[at]) || wide == minus || (wide >= "\uFF10" && wide <= "\uFF19") ||
         (wide >= "\u0660" && wide < "\u066A");
}

}  // namespace computectl
