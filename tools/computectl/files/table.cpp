#include "files/table.hpp"

#include "errors.hpp"
#include "files/table_layout.hpp"
#include "files/text_cells.hpp"

namespace computectl {
namespace {

std::string_view without_comment(std::string_view line) {
  const std::string_view start = trimmed(line);
  for (const char* opener : {"%", "//", "```"}) {
    if (start.starts_with(opener)) return {};
  }
  for (size_t at = 0; at < line.size(); ++at) {
    const bool opens = (line[at] == '#' || line[at] == '!') && (at == 0 || is_blank(line[at - 1]));
    if (opens && !starts_with_spreadsheet_error(line.substr(at))) return line.substr(0, at);
  }
  return line;
}

// What a spreadsheet saves for an empty row.
bool is_bare(const Line& line) { return line.text.find_first_not_of(",; \t\"") == npos; }

// With any separator, since a table may change it from row to row.
bool is_all_numbers(std::string_view line) {
  std::string spaced(line);
  std::replace_if(
      spaced.begin(), spaced.end(), [](char c) { return c == ',' || c == ';'; }, ' ');
  const Cells words = split_cells(spaced, ' ');
  return std::all_of(words.begin(), words.end(), parse_text_number);
}

size_t filled_width(const Cells& cells) {
  size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

// Where the names x, y and z are, perhaps with units: "X (m)", "x_mm". Empty unless each is there
// once.
std::vector<size_t> coordinate_columns(const Cells& names) {
  std::vector<size_t> columns;
  for (const std::string_view axis : {"x", "y", "z"}) {
    const auto is_axis = [&](std::string_view name) {
      return lower_case(name.substr(0, name.find_first_of(" _([/"))) == axis;
    };
    if (std::count_if(names.begin(), names.end(), is_axis) != 1) return {};
    columns.push_back(std::find_if(names.begin(), names.end(), is_axis) - names.begin());
  }
  return columns;
}

class Table {
 public:
  Table(std::string_view text, const std::string& name, Want want) : name_(name), want_(want) {
    for (const Line& whole : lines_of(text)) {
      const Line line{whole.number, without_comment(whole.text)};
      if (lines_.empty() && whole.text.starts_with('#')) {
        last_comment_ = {whole.number, whole.text.substr(1)};
      }
      if (!trimmed(line.text).empty() && !take_directive(line)) lines_.push_back(line);
    }
    while (!lines_.empty() && is_bare(lines_.back())) lines_.pop_back();
    if (lines_.empty()) reject("{} is empty: it has no rows of numbers", name_);
    if (separator_ == 0) separator_ = find_separator(lines_, mark_, want_, name_);
    take_headings();
  }

  libcompute::Array read() {
    const Cells first = cells_of(lines_[0]);
    const size_t width = picked_.empty() ? filled_width(first) : picked_.size();
    // Otherwise a first row with another separator would be reported as one bad number.
    if (width == 1) require_width(lines_.back(), cells_of(lines_.back()), width);
    TextCells numbers(name_, mark_);
    for (const Line& line : lines_) {
      const Cells cells = cells_of(line);
      if (picked_.empty()) require_width(line, cells, width);
      if (!picked_.empty()) require_named_width(line, cells);
      for (size_t n = 0; n < width; ++n) {
        const size_t column = picked_.empty() ? n : picked_[n];
        const bool is_first = &line == lines_.data() && names_.empty();
        numbers.add(cells[column], line.number, static_cast<int64_t>(column) + 1,
                    is_first ? " (if this line is a heading, start it with #)" : "");
        require_whole_cell(line, cells, column);
      }
    }
    numbers.require_clear_mark(separator_);
    if (picked_.empty()) {
      require_no_labels(first, width);
      require_names_fit(width);
    }
    const bool flat = want_ == Want::vector && (width == 1 || lines_.size() == 1);
    return numbers.array(flat ? libcompute::Shape{numbers.count()}
                              : libcompute::Shape{std::ssize(lines_), static_cast<int64_t>(width)});
  }

 private:
  [[nodiscard]] Cells cells_of(const Line& line) const {
    return split_cells(line.text, separator_);
  }

  // Excel's sep=; and our decimal=, settle what the numbers cannot.
  bool take_directive(const Line& line) {
    if (!lines_.empty()) return false;
    const std::string text = lower_case(line.text);
    if (text.starts_with("sep=") && text.size() == 5) {
      separator_ = text[4];
      stated_separator_ = true;
      return true;
    }
    if (trimmed(text) != "decimal=," && trimmed(text) != "decimal=.") return false;
    mark_ = trimmed(text).back();
    return true;
  }

  // A damaged first row must not pass for a heading, so doubt counts as a row, and is refused.
  [[nodiscard]] bool is_heading(const Line& line, size_t width) const {
    if (is_bare(line)) return &line != lines_.data();
    if (is_all_numbers(line.text)) return false;
    const Cells cells = cells_of(line);
    // Above one column, the damage may be a word before the number.
    const Cells words = width == 1 ? split_cells(line.text, ' ') : cells;
    size_t numbers = 0;
    size_t doubtful = 0;
    for (const std::string_view word : words) {
      numbers += parse_text_number(word) ? 1 : 0;
      doubtful +=
          starts_like_number(word) || is_missing_word(word) || word.starts_with("***") ? 1 : 0;
    }
    if (numbers + doubtful == 0) return true;
    if (2 * numbers > filled_width(words) || !picked_.empty()) return false;
    if (width == 1) return names_.empty() && words.size() > 2 && !starts_like_number(words[0]);
    return filled_width(cells) != width;
  }

  void take_headings() {
    const size_t width = filled_width(cells_of(lines_.back()));
    auto line = lines_.begin();
    for (; line != lines_.end() && is_heading(*line, width); ++line) {
      if (is_bare(*line)) continue;
      if (!picked_.empty()) continue;  // A row of units.
      names_ = cells_of(*line);
      names_line_ = line->number;
      if (want_ != Want::points) continue;
      // Between spaces, a unit stands apart from its name.
      if (separator_ == ' ') {
        std::erase_if(names_, [](std::string_view n) { return n.find_first_of("([") == 0; });
      }
      if (separator_ != ' ' || names_.size() == width) picked_ = coordinate_columns(names_);
    }
    if (line == lines_.end()) {
      reject("{} has no rows of numbers; its last line, {}, is {}", name_, lines_.back().number,
             excerpt(lines_.back().text));
    }
    // Right below the names, an empty row stands for missing values.
    if (line != lines_.begin() && filled_width(names_) == width && is_bare(line[-1])) --line;
    lines_.erase(lines_.begin(), line);
    if (want_ != Want::points || !names_.empty()) return;
    // numpy.savetxt writes the names as a comment.
    const Cells names = split_cells(last_comment_.text, separator_);
    if (names.size() != width || coordinate_columns(names).empty()) return;
    names_ = names;
    names_line_ = last_comment_.number;
    picked_ = coordinate_columns(names);
  }

  void require_width(const Line& line, const Cells& cells, size_t width) const {
    if (is_bare(line)) {
      reject("{}, line {}: the row is empty; delete it, or write nan for its values", name_,
             line.number);
    }
    if (cells.size() >= width && filled_width(cells) <= width) return;
    reject(
        "{}, line {} has {} cells, and line {} has {}; rows need the same length and separator, "
        "and notes a # before them",
        name_, line.number, filled_width(cells), lines_[0].number, width);
  }

  void require_named_width(const Line& line, const Cells& cells) const {
    const size_t needed = *std::max_element(picked_.begin(), picked_.end()) + 1;
    if (cells.size() >= needed && filled_width(cells) <= filled_width(names_)) return;
    reject("{}, line {} has {} cells, and the heading in line {} has {}; give each column one name",
           name_, line.number, filled_width(cells), names_line_, filled_width(names_));
  }

  // Refuses what may be the second half of the number before it.
  void require_whole_cell(const Line& line, const Cells& cells, size_t column) const {
    if (column == 0 || stated_separator_) return;
    const std::string_view cell = cells[column];
    const bool padded = separator_ == ',' && cell.size() > 1 && cell[0] == '0' && is_digit(cell[1]);
    const bool imaginary = separator_ == ' ' && cell.find_first_of("+-") == 0 &&
                           cell.find_last_of("ijm") == cell.size() - 1 &&
                           cells[column - 1].find_first_of("ijm(") == npos;
    if (!padded && !imaginary) return;
    reject(
        "{}, line {}, column {}: {} may belong to the number before it; if it does, part the cells "
        "with semicolons, and if not, add a first line 'sep={}'",
        name_, line.number, column + 1, excerpt(cell), separator_);
  }

  // pandas and R number the rows and columns unless told not to.
  void require_no_labels(const Cells& first, size_t width) const {
    if (width < 2 || lines_.size() < 2) return;
    const Cells second = cells_of(lines_[1]);
    const bool unnamed = !names_.empty() &&
                         (names_[0].empty() ||
                          (names_.size() + 1 == width && trimmed(lines_[0].text).starts_with('"')));
    const bool counts =
        (first[0] == "0" && second[0] == "1") || (first[0] == "1" && second[0] == "2");
    if (unnamed && counts) {
      reject(
          "{}, line {}: the first column has no name and counts the rows; save the table without "
          "it",
          name_, names_line_);
    }
    bool numbered = names_.empty() && !stated_separator_;
    for (size_t n = 0; numbered && n < width; ++n) {
      numbered = first[n] == std::to_string(n) && second[n].find('.') != npos;
    }
    if (!numbered) return;
    reject(
        "{}, line {} may number the columns; if it does, delete it, and if not, write its 0 as 0.0",
        name_, lines_[0].number);
  }

  // More or fewer names than columns means lost values, or decimal commas between commas.
  void require_names_fit(size_t width) const {
    const size_t names = filled_width(names_);
    if (separator_ == ' ' || names < 2 || names == width) return;
    reject(
        "{}, line {} has {} cells, and the heading in line {} has {}; give each column one name, "
        "or "
        "start a title with #",
        name_, lines_[0].number, width, names_line_, names);
  }

  const std::string& name_;
  Want want_;
  std::vector<Line> lines_;
  Line last_comment_{};  // Above the table.
  char separator_ = 0;
  bool stated_separator_ = false;
  char mark_ = 0;
  Cells names_;  // Of the last heading, or of the one that names x, y and z.
  int64_t names_line_ = 0;
  std::vector<size_t> picked_;  // Empty if every column is read.
};

}  // namespace

libcompute::Array read_table(std::string bytes, const std::string& name, Want want) {
  const std::string text = decode_text(std::move(bytes), name);
  return Table(text, name, want).read();
}

}  // namespace computectl
