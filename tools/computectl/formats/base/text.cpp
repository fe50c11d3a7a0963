#include "formats/base/text.hpp"

#include <iconv.h>

#include "common/errors.hpp"

namespace computectl {
namespace {

bool has_utf16_mark(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

}  // namespace

bool is_text(std::string_view start) {
  const auto is_control = [](char c) { return static_cast<uint8_t>(c) < '\t'; };
  return has_utf16_mark(start) || std::ranges::none_of(start, is_control);
}

std::string decode_text(std::string bytes, const std::string& name) {
  if (has_utf16_mark(bytes)) {
    const std::unique_ptr<void, decltype(&iconv_close)> converter(iconv_open("UTF-8", "UTF-16"),
                                                                  iconv_close);
    std::string text(2 * bytes.size(), '\0');
    char* from = bytes.data();
    char* to = text.data();
    size_t left = bytes.size();
    size_t room = text.size();
    iconv(converter.get(), &from, &left, &to, &room);
    if (left > 0) reject("{} is truncated or damaged: it is not UTF-16 to its end", name);
    bytes = text.substr(0, text.size() - room);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  if (!is_text(bytes)) reject("{} is not text in UTF-8 or UTF-16", name);
  return bytes;
}

std::vector<Line> lines_of(std::string_view text, bool keeps_tabs) {
  if (text.ends_with('\x1A')) text.remove_suffix(1);  // DOS's end of file.
  std::vector<Line> lines;
  for (int64_t number = 1; !text.empty(); ++number) {
    const auto is_end = [](char c) { return c == '\n' || c == '\r'; };
    const std::string_view line(text.begin(), std::find_if(text.begin(), text.end(), is_end));
    if (!trimmed(line).empty() || (keeps_tabs && line.find('\t') != npos))
      lines.push_back({number, line});
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  }
  return lines;
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::vector<std::string> parts_of(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) c == separator ? void(parts.emplace_back()) : parts.back().push_back(c);
  return parts;
}

std::string excerpt(std::string_view text) {
  constexpr size_t longest = 40;
  std::string shown = "'";
  for (const char c : text.substr(0, longest)) {
    const bool plain = c >= ' ' && c <= '~';
    shown += plain ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<uint8_t>(c));
  }
  return shown + (text.size() > longest ? "...'" : "'");
}

}  // namespace computectl
