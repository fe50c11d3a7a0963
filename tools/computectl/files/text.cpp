#include "files/text.hpp"

#include "errors.hpp"

namespace computectl {
namespace {

using namespace std::string_view_literals;

bool is_utf16(std::string_view bytes) {
  return (bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFF\xFE\0\0"sv)) ||
         bytes.starts_with("\xFE\xFF");
}

// Surrogates are encoded one by one: they can only be in words, which are never interpreted.
std::string from_utf16(std::string_view bytes, const std::string& name) {
  if (bytes.size() % 2 != 0) reject("{} is truncated: it ends inside a UTF-16 character", name);
  const size_t high = bytes[0] == '\xFE' ? 0 : 1;
  std::string text;
  const auto put = [&](unsigned byte) { text.push_back(static_cast<char>(byte)); };
  for (size_t at = 2; at < bytes.size(); at += 2) {
    const unsigned unit =
        static_cast<uint8_t>(bytes[at + high]) << 8 | static_cast<uint8_t>(bytes[at + 1 - high]);
    if (unit >= 0x800) put(0xE0 | unit >> 12);
    if (unit >= 0x80) put(unit >= 0x800 ? 0x80 | (unit >> 6 & 63) : 0xC0 | unit >> 6);
    put(unit >= 0x80 ? 0x80 | (unit & 63) : unit);
  }
  return text;
}

}  // namespace

void require_text(std::string_view start, const std::string& name) {
  if (start.starts_with("PK\3\4") || start.starts_with("\x1F\x8B")) {
    reject("{} is an archive or a workbook; unpack it, or save the sheet as .csv", name);
  }
  const auto is_control = [](char c) { return static_cast<uint8_t>(c) < '\t'; };
  if (is_utf16(start) || std::none_of(start.begin(), start.end(), is_control)) return;
  reject(
      "{0} is not a .npy file, a GeoTIFF, or text in UTF-8 or in UTF-16 with a byte-order mark; "
      "for raw binary give the type and shape, as in '{0}:float32[51,51,51]'",
      name);
}

std::string decode_text(std::string bytes, const std::string& name) {
  if (is_utf16(bytes)) bytes = from_utf16(bytes, name);
  require_text(bytes, name);
  if (bytes.ends_with('\x1A')) bytes.pop_back();  // DOS's end of file.
  size_t kept = 0;
  for (std::string_view rest = bytes; !rest.empty();) {
    const bool mark = rest.starts_with("\xEF\xBB\xBF");
    const bool minus = rest.starts_with("\xE2\x88\x92");
    if (!mark) bytes[kept++] = minus ? '-' : rest[0];
    rest.remove_prefix(mark || minus ? 3 : 1);
  }
  bytes.resize(kept);
  return bytes;
}

std::vector<Line> lines_of(std::string_view text) {
  std::vector<Line> lines;
  for (int64_t number = 1; !text.empty(); ++number) {
    const auto is_end = [](char c) { return c == '\n' || c == '\r'; };
    const std::string_view line(text.begin(), std::find_if(text.begin(), text.end(), is_end));
    if (!trimmed(line).empty()) lines.push_back({number, line});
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
