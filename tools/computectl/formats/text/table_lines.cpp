// The lines of a text table that hold cells, told from comments and from the lines that settle how
// to read it.
#include <cctype>
#include <utility>

#include "common/errors.hpp"
#include "formats/base/numbers.hpp"
#include "formats/text/table_parts.hpp"
#include "formats/text/text_number.hpp"

namespace computectl {
namespace {

bool opens_comment(std::string_view text) {
  return text.find_first_of("#%!") == 0 || text.starts_with("//") || text.starts_with("```");
}

// As "#N/A,2.5" and "#### 7", which start as comments do.
bool is_cells_with_error(std::string_view text) {
  const Cells words = words_of(text);
  return is_error_cell(words[0]) && std::ranges::all_of(words, [](std::string_view word) {
           return parse_text_number(word) || is_missing_word(word);
         });
}

std::string_view without_comment(std::string_view line) {
  if (line.find_first_of("#!") == npos) return line;
  bool quoted = false;
  for (size_t at = 1; at < line.size(); ++at) {
    quoted ^= line[at - 1] == '"';
    if (quoted || !is_blank(line[at - 1]) || (line[at] != '#' && line[at] != '!')) continue;
    const Cells before = words_of(line.substr(0, at));
    const Cells after = words_of(line.substr(at));
    // As in "plot #3,1.5".
    const bool in_label = !before.empty() && !parse_text_number(before.back()) &&
                          after[0].size() > 1 && parse_text_number(after.back());
    if (!in_label && !is_cells_with_error(line.substr(at))) return line.substr(0, at);
  }
  return line;
}

bool has_odd_quotes(std::string_view text) { return std::ranges::count(text, '"') % 2 != 0; }

// A quote inside a word, as for inches, opens no cell.
bool ends_in_quoted_cell(std::string_view line) {
  if (!has_odd_quotes(line) || opens_comment(trimmed(line))) return false;
  line = without_comment(line);
  const size_t at = line.rfind('"');
  return has_odd_quotes(line) && (at == 0 || !std::isalnum(static_cast<uint8_t>(line[at - 1])));
}

// A quoted cell may hold line breaks, and then its row is one Line.
std::vector<Line> rows_of(std::string_view text) {
  std::vector<Line> lines = lines_of(text, true);
  auto row = lines.begin();
  for (auto line = lines.begin(); line != lines.end(); ++line, ++row) {
    *row = *line;
    if (!ends_in_quoted_cell(row->text)) continue;
    const auto last = std::ranges::find_if(line + 1, lines.end(), has_odd_quotes, &Line::text);
    if (last == lines.end()) continue;
    row->text = {row->text.begin(), last->text.end()};
    line = last;
  }
  lines.erase(row, lines.end());
  return lines;
}

// Makes a row's line breaks spaces. Two stray quotes, such as ditto marks, would swallow the rows
// between them.
void unbreak(const Line& row, const TableLines& table, std::string& text) {
  if (row.text.find('\n') == npos && row.text.find('\r') == npos) return;
  const auto could_be_row = [&](const Line& line) {
    return std::ranges::any_of(line.text, is_digit) &&
           std::cmp_greater_equal(std::ranges::count(line.text, table.separator) + 1, table.width);
  };
  if (std::ranges::count_if(lines_of(row.text), could_be_row) > 1) {
    reject(
        "{}, line {}: a quoted cell runs over several lines that could be rows; remove its line "
        "breaks, or the quotes if they are stray",
        table.name, row.number);
  }
  std::ranges::replace_if(
      std::span(text).subspan(row.text.data() - text.data(), row.text.size()),
      [](char c) { return c == '\n' || c == '\r'; }, ' ');
}

// sep= is Excel's.
bool take_statement(std::string_view line, Stated& stated) {
  const std::string text = lower_case(line);
  if (text.starts_with("sep=") && text.size() == 5) return (stated.separator = text[4]) != 0;
  const std::string_view plain = trimmed(text);
  const std::string_view value = plain.substr(plain.find('=') + 1);
  const auto count = parse_unsigned(value == "yes" ? "1" : value == "no" ? "0" : value);
  if (count && plain.starts_with("labels=")) {
    stated.labels = count;
  } else if (count && plain.starts_with("header=")) {
    stated.header = count;
  } else if (plain == "decimal=," || plain == "decimal=.") {
    stated.mark = plain.back();
  } else {
    return false;
  }
  return true;
}

// The heading that pandas and R give a table starts with the separator.
char separator_in_corner(std::string_view line) {
  if (line.starts_with("\"\"")) line.remove_prefix(2);
  return line.find_first_of(",;") == 0 ? line[0] : '\0';
}

}  // namespace

bool is_bare(const Line& line) {
  // Two quotes are how pandas writes a missing value in a single column.
  return line.text.find_first_not_of(",; \t\"") == npos && line.text != "\"\"";
}

size_t filled_width(const Cells& cells) {
  size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

Cells words_of(std::string_view line) {
  Cells words;
  for (const std::string_view field : split_cells(line, ';')) {
    for (const std::string_view part : split_cells(field, ',')) {
      std::ranges::copy(split_cells(part, ' '), std::back_inserter(words));
    }
  }
  return words;
}

TableLines::TableLines(std::string& text, Want want, const std::string& name)
    : name(name), want(want) {
  std::vector<Line> doubtful;
  std::vector<Line> tabs;
  for (const Line& line : rows_of(text)) {
    const std::string_view start = trimmed(line.text);
    if (start.empty()) {
      tabs.push_back(line);
    } else if (opens_comment(start)) {
      (is_cells_with_error(start) ? doubtful : comments).push_back(line);
    } else if (!lines.empty() || !take_statement(line.text, stated)) {
      lines.push_back({line.number, without_comment(line.text)});
    }
  }
  for (; !lines.empty() && is_bare(lines.back()); lines.pop_back()) bare_end = lines.back();
  if (lines.empty()) reject("{} is empty: it has no rows of numbers", name);
  separator = stated.separator != 0 ? stated.separator : separator_in_corner(lines[0].text);
  if (separator == 0) separator = find_separator(lines, stated.mark, want, name);

  // A last row may end in missing values.
  const Cells last = cells_of(lines.back());
  width = std::max<size_t>(filled_width(last), 1);
  for (auto line = lines.begin(); line != lines.end() && width < last.size(); ++line) {
    const Cells cells = cells_of(*line);
    if (cells.size() == last.size()) width = std::max(width, filled_width(cells));
  }
  for (const Line& line : lines) unbreak(line, *this, text);

  const int64_t end = lines.back().number;
  // A line of hashes is a rule, unless it could be a row and touches no comment.
  for (const Line& line : doubtful) {
    const auto touches = [&](const Line& other) {
      return std::abs(other.number - line.number) == 1;
    };
    const bool is_rule = trimmed(line.text).find_first_not_of('#') == npos &&
                         (width > 1 || std::ranges::any_of(comments, touches));
    const Cells cells = cells_of(line);
    const bool is_remark =
        separator == ' ' && cells.size() != width && std::ranges::any_of(cells, is_number);
    if (!is_rule && !is_remark) lines.push_back(line);
  }
  // Between tabs, an empty row is nothing but white space.
  for (const Line& line : tabs) {
    if (separator != '\t' || cells_of(line).size() != width || line.number < lines[0].number)
      continue;
    if (line.number < end) lines.push_back(line);
    if (line.number > end) bare_end = bare_end.value_or(line);
  }
  if (!doubtful.empty() || !tabs.empty()) std::ranges::sort(lines, {}, &Line::number);
}

}  // namespace computectl
