// How the lines of a text table divide into cells.
#include "common/errors.hpp"
#include "formats/text/table_parts.hpp"
#include "formats/text/text_number.hpp"

namespace computectl {
namespace {

std::string_view unquoted(std::string_view cell) {
  cell = trimmed(cell);
  const bool quoted = cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"');
  return quoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

// As split_cells, but quotes stay and signs do not join.
Cells pieces(std::string_view line, char separator) {
  Cells found;
  size_t start = 0;
  char closer = 0;
  for (size_t at = 0; at <= line.size(); ++at) {
    if (at < line.size()) {
      const char c = line[at];
      if (closer != 0 || c == '"' || c == '(') {
        closer = c == closer || (c == ']' && closer == ')') ? '\0'
                 : closer != 0                              ? closer
                 : c == '('                                 ? ')'
                                                            : '"';
        continue;
      }
      if (separator == ' ' ? !is_blank(c) : c != separator) continue;
    }
    if (separator != ' ' || at > start) found.push_back(line.substr(start, at - start));
    start = at + 1;
  }
  return found;
}

bool divides(std::string_view line, char separator) {
  return line.find(separator) != npos && pieces(line, separator).size() > 1;
}

// Whether a comma stands outside quotes and brackets where no decimal comma could.
bool has_separating_comma(std::string_view line) {
  return std::ranges::any_of(pieces(line, ' '), [](std::string_view word) {
    if (!divides(word, ',')) return false;
    const size_t at = word.find(',');
    return at == 0 || word.ends_with(',') || !is_digit(word[at - 1]) || !is_digit(word[at + 1]) ||
           !parse_text_number(word);
  });
}

bool is_row(const Line& line) { return starts_like_number(trimmed(line.text)); }

// Lines such as 1,5 are one column with decimal commas, or two columns of whole numbers.
char settle_lone_commas(std::span<const Line> lines, Want want, const std::string& name) {
  const Line* first_with_comma = nullptr;
  const Line* heading = nullptr;
  bool some_without = false;
  bool leading_zero = false;
  for (const Line& line : lines) {
    const size_t at = line.text.find(',');
    if (!is_row(line)) {
      heading = &line;
    } else if (has_separating_comma(line.text)) {
      return ',';
    } else if (!divides(line.text, ',')) {
      some_without = true;
    } else {
      if (first_with_comma == nullptr) first_with_comma = &line;
      const std::string_view after = line.text.substr(at + 1);
      leading_zero = leading_zero || (after.size() > 1 && after[0] == '0' && is_digit(after[1]));
    }
  }
  if (first_with_comma == nullptr || leading_zero) return ' ';
  if (heading != nullptr && divides(heading->text, ',')) return ',';
  // Above a grid, one word may be a title or the name of its only column.
  const bool has_one_name = heading != nullptr && !divides(trimmed(heading->text), ' ');
  if (!is_vector(want) && !has_one_name) return ',';
  if (some_without || (is_vector(want) && heading != nullptr)) return ' ';
  reject(
      "{}, line {}: {} is ambiguous; add a first line decimal=, if it is one number, or a first "
      "line sep=, if it is two",
      name, first_with_comma->number, excerpt(trimmed(first_with_comma->text)));
}

}  // namespace

Cells split_cells(std::string_view line, char separator) {
  const Cells parts = pieces(line, separator);
  Cells cells;
  cells.reserve(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    std::string_view cell = parts[i];
    if (separator == ' ' && i + 2 < parts.size() && (parts[i + 1] == "+" || parts[i + 1] == "-")) {
      cell = {cell.data(), parts[i + 2].data() + parts[i + 2].size()};
      i += 2;
    }
    cells.push_back(unquoted(cell));
  }
  return cells;
}

char find_separator(std::span<const Line> lines, char mark, Want want, const std::string& name) {
  // Titles and headings can hold anything, so the last row decides.
  const auto last_row = std::find_if(lines.rbegin(), lines.rend(), [](const Line& line) {
    return std::ranges::any_of(line.text, is_digit);
  });
  const std::string_view row = last_row == lines.rend() ? lines.back().text : last_row->text;
  if (divides(row, ';')) return ';';
  if (divides(trimmed(row), '\t') && row.find(",\t") == npos) return '\t';
  if (has_separating_comma(row)) return ',';
  if (mark == ',' || split_cells(row, ' ').size() > 1) return ' ';
  return mark == '.' ? ',' : settle_lone_commas(lines, want, name);
}

}  // namespace computectl
