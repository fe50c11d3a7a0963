#include "formats/base/numbers.hpp"

#include <charconv>
#include <cmath>
#include <map>

#include "common/errors.hpp"
#include "formats/base/text.hpp"

namespace computectl {
namespace {

template <class Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

}  // namespace

std::optional<double> parse_real(std::string_view text) { return parse_whole_text<double>(text); }

std::optional<int64_t> parse_integer(std::string_view text) {
  return parse_whole_text<int64_t>(text);
}

std::optional<uint64_t> parse_unsigned(std::string_view text) {
  return parse_whole_text<uint64_t>(text);
}

std::optional<std::complex<double>> parse_complex(std::string_view text) {
  if (const auto real = parse_real(text)) return *real;
  if (!text.ends_with('i') && !text.ends_with('j')) return std::nullopt;
  text.remove_suffix(1);
  if (const auto imaginary = parse_real(text)) return std::complex(0.0, *imaginary);
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] != '+' && text[at] != '-') continue;
    const auto real = parse_real(text.substr(0, at));
    const auto imaginary = parse_real(text.substr(at));
    if (real && imaginary) return std::complex(*real, *imaginary);
  }
  return std::nullopt;
}

double seconds_in(const std::string& text, const char* option) {
  const std::map<std::string, double> units{{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
  const size_t end = text.find_last_of("0123456789") + 1;
  const auto number = parse_real(text.substr(0, end));
  const auto unit = units.find(text.substr(end));
  if (!number || *number <= 0 || unit == units.end()) {
    reject("{} is '{}'; it must be a duration such as 90s, 10m or 2h", option, text);
  }
  return *number * unit->second;
}

int64_t bytes_in(const std::string& text, const char* option) {
  const size_t end = text.find_last_of("0123456789") + 1;
  const std::string unit = lower_case(trimmed(std::string_view(text).substr(end)));
  const size_t prefix = unit.empty() ? npos : std::string_view("kmgt").find(unit[0]);
  const std::string rest = unit.substr(prefix == npos ? 0 : 1);
  const bool known = rest.empty() || rest == "b" || (prefix != npos && rest == "ib");
  const double factor = prefix == npos ? 1 : std::pow(rest == "b" ? 1000 : 1024, prefix + 1);
  const double bytes =
      parse_real(trimmed(std::string_view(text).substr(0, end))).value_or(0) * factor;
  if (!known || !(bytes >= 1 && bytes < 0x1p62)) {
    reject("{} is '{}'; it must be a size such as 24MiB or 8GB", option, text);
  }
  return static_cast<int64_t>(bytes);
}

}  // namespace computectl
