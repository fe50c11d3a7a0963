#include "files/table_heading.hpp"

#include <set>

#include "errors.hpp"
#include "files/numbers.hpp"
#include "files/text_number.hpp"

namespace computectl {
namespace {

// What pandas, R and people call a column that only tells the rows apart.
bool is_label_name(std::string_view name) {
  const std::set<std::string> names{"#",   "id",      "fid",       "index", "idx",
                                    "row", "rowname", "row.names", "...1"};
  const std::string lower = lower_case(name);
  return names.contains(lower) || lower.starts_with("unnamed: ") || lower.starts_with("level_");
}

bool is_number(std::string_view cell) { return parse_text_number(cell).has_value(); }

// A word or a date, and so not a number that was damaged.
bool is_label(std::string_view cell) {
  if (cell.empty() || parse_text_number(cell) || is_missing_word(cell)) return false;
  const bool is_date = cell.size() >= 10 && cell[4] == '-' && cell[7] == '-';
  return is_date || (static_cast<uint8_t>(cell[0]) >= 'A' && !starts_like_number(cell));
}

bool count_up(std::span<const std::string_view> cells, int64_t from) {
  return std::ranges::all_of(cells,
                             [&](std::string_view cell) { return cell == std::to_string(from++); });
}

size_t leading_empties(const Cells& cells) {
  return std::ranges::find_if_not(cells, &std::string_view::empty) - cells.begin();
}

// The columns with this name or, if there are none, with it and a unit: "X (m)", "x_mm".
std::vector<size_t> columns_named(const Cells& names, std::string_view axis) {
  std::vector<size_t> found;
  for (const char* ends : {"", " _([/"}) {
    for (size_t n = 0; n < names.size(); ++n) {
      if (lower_case(names[n].substr(0, names[n].find_first_of(ends))) == axis) found.push_back(n);
    }
    if (!found.empty()) break;
  }
  return found;
}

class HeadingFinder {
 public:
  HeadingFinder(const TableLines& table, Want want, const std::string& name)
      : table_(table), want_(want), name_(name), width_(table.width), rows_(table.lines) {
    take_headings();
    if (names_.empty()) take_comment();
    if (headings_.empty() && !table.stated.header) require_unnumbered();
  }

  [[nodiscard]] Heading heading() const {
    Heading found{rows_, names_, names_line_.number, !headings_.empty()};
    const size_t labels = table_.stated.labels ? *table_.stated.labels : label_columns();
    if (labels >= width_) reject("{} has {} columns, and all of them are labels", name_, width_);
    // R leaves out the name of its labels.
    if (labels > 0 && names_.size() + labels == width_)
      found.names.insert(found.names.begin(), labels, "");
    found.is_frame |= labels > 0;
    if (want_ == Want::points) found.columns = coordinate_columns(found.names);
    found.by_name = !found.columns.empty();
    for (size_t n = labels; n < width_ && !found.by_name; ++n) found.columns.push_back(n);
    if (labels > 0 || found.columns.size() < width_) require_plain_comments();
    return found;
  }

 private:
  [[nodiscard]] Cells column(size_t n, size_t first_row = 0) const {
    Cells all;
    for (const Line& row : rows_.subspan(first_row)) {
      const Cells cells = table_.cells_of(row);
      all.push_back(n < cells.size() ? cells[n] : "");
    }
    return all;
  }

  // Between spaces, a unit stands apart from its name.
  [[nodiscard]] Cells names_in(const Line& line) const {
    Cells names = table_.cells_of(line);
    if (table_.separator == ' ') {
      std::erase_if(names, [](std::string_view n) { return n.find_first_of("([") == 0; });
    }
    return names;
  }

  // Names that are numbers, as pandas and R write them.
  [[nodiscard]] bool has_numbers_as_names(const Line& line, const Cells& cells) const {
    if (!headings_.empty() || rows_.size() < 2 || filled_width(cells) + 1 < width_) return false;
    if (table_.stated.header) return *table_.stated.header;
    const auto is_quoted = [](const Line& row) {
      return row.text.starts_with('"') && row.text.ends_with('"');
    };
    const auto has_comma = [](std::string_view cell) { return cell.find(',') != npos; };
    if (is_quoted(line) && !is_quoted(rows_[1]) && std::ranges::none_of(cells, has_comma))
      return true;
    if (is_label_name(cells[0]) && filled_width(cells) == width_) return true;
    const size_t corner = leading_empties(cells);
    if (corner == 0 || filled_width(cells) != width_) return false;
    const Cells below = column(0, 1);
    return count_up(std::span(cells).subspan(corner, width_ - corner), 0) ||
           (below.size() > 1 && count_up(below, 0)) || std::ranges::all_of(below, is_label);
  }

  // A damaged first row must not pass for a heading, so doubt counts as a row, and is refused.
  [[nodiscard]] bool is_heading(const Line& line) const {
    if (is_bare(line)) return &line != table_.lines.data() && headings_.empty();
    const Cells cells = table_.cells_of(line);
    if (has_numbers_as_names(line, cells)) return true;
    if (std::ranges::all_of(words_of(line.text), is_number)) return false;
    // A label whose values are all missing. Below two headings, it is the name of pandas' labels.
    if (headings_.size() == 1 && width_ > 1 && cells.size() >= width_ && filled_width(cells) == 1)
      return false;
    // Above one column, the damage may be a word before the number.
    const Cells words = width_ == 1 ? split_cells(line.text, ' ') : cells;
    size_t numbers = 0;
    size_t doubtful = 0;
    for (const std::string_view word : words) {
      numbers += parse_text_number(word) ? 1 : 0;
      doubtful += starts_like_number(word) || is_missing_word(word) ? 1 : 0;
    }
    if (numbers + doubtful == 0 || (is_label_name(cells[0]) && numbers == 0)) return true;
    if (2 * numbers > filled_width(words) || (width_ > 1 && !headings_.empty())) return false;
    if (width_ == 1) return names_.empty() && words.size() > 2 && !starts_like_number(words[0]);
    return filled_width(cells) != width_;
  }

  // Of several headings, the names are the first that has a coordinate, and else the last.
  void take_headings() {
    for (; !rows_.empty() && is_heading(rows_[0]); rows_ = rows_.subspan(1)) {
      if (is_bare(rows_[0])) continue;
      const Cells names = names_in(rows_[0]);
      const bool is_full = filled_width(names) == width_;
      const bool has_names = !headings_.empty() && (!is_full || has_coordinate(names_));
      if (is_full) headings_.push_back(names);
      if (!has_names) std::tie(names_, names_line_) = std::pair(names, rows_[0]);
    }
    if (!rows_.empty()) return;
    reject("{} has no rows of numbers; its last line, {}, is {}", name_, table_.lines.back().number,
           excerpt(table_.lines.back().text));
  }

  // numpy.savetxt writes the names as a comment.
  void take_comment() {
    for (const Line& comment : table_.comments) {
      if (comment.number > rows_[0].number || !comment.text.starts_with('#')) continue;
      const Line line{comment.number, comment.text.substr(1)};
      const Cells names = names_in(line);
      if (filled_width(names) == width_) std::tie(names_, names_line_) = std::pair(names, line);
    }
  }

  // Two whole numbers are too common as a row, unless the others have fractions.
  void require_unnumbered() const {
    if (width_ < 2 || rows_.size() < 2) return;
    const Cells first = table_.cells_of(rows_[0]);
    if (filled_width(first) != width_ || !count_up(std::span(first).first(width_), 0)) return;
    if (width_ == 2 && rows_[1].text.find('.') == npos) return;
    reject(
        "{}, line {} may number the columns, as pandas does; add a first line header=yes if it "
        "does, or header=no if it is data",
        name_, rows_[0].number);
  }

  [[nodiscard]] size_t label_columns() const {
    if (names_.empty() || width_ < 2) return 0;
    if (names_.size() + 1 == width_) return has_unnamed_labels() ? 1 : 0;
    if (filled_width(names_) != width_) return 0;
    size_t labels = leading_empties(names_);
    for (const Cells& heading : headings_) labels = std::min(labels, leading_empties(heading));
    const auto is_name_or_number = [](std::string_view cell) {
      return is_label(cell) || parse_integer(cell);
    };
    for (; labels + 1 < width_; ++labels) {
      const Cells cells = column(labels);
      const bool holds_labels = is_label_name(names_[labels])
                                    ? std::ranges::all_of(cells, is_name_or_number)
                                    : !headings_.empty() && std::ranges::all_of(cells, is_label);
      if (!holds_labels) break;
    }
    return labels;
  }

  // Under a heading that lacks one name, as R's write.table gives it. It could also be a title.
  [[nodiscard]] bool has_unnamed_labels() const {
    const Cells first = column(0);
    const auto is_quoted = [](const Line& line) { return line.text.starts_with('"'); };
    if (is_quoted(names_line_) && is_quoted(rows_[0]) && !rows_[0].text.ends_with('"')) return true;
    const bool counts = first.size() > 1 && (count_up(first, 0) || count_up(first, 1));
    if (!counts && !std::ranges::all_of(first, is_label)) return false;
    if (width_ > 2 && (!counts || table_.separator == '\t')) return true;
    reject(
        "{}, line {}: the first column has no name, and may label the rows; add a first line "
        "labels=1 if it does, or labels=0 if it is data",
        name_, names_line_.number);
  }

  [[nodiscard]] bool has_coordinate(const Cells& names) const {
    const auto is_there = [&](const char* axis) { return !columns_named(names, axis).empty(); };
    return want_ == Want::points && std::ranges::any_of(std::array{"x", "y", "z"}, is_there);
  }

  [[nodiscard]] std::vector<size_t> coordinate_columns(const Cells& names) const {
    std::vector<size_t> columns;
    const bool is_title =
        filled_width(names) != width_ && (table_.separator == ' ' || filled_width(names) < 2);
    if (is_title || !has_coordinate(names)) return columns;
    for (const char* axis : {"x", "y", "z"}) {
      const std::vector<size_t> found = columns_named(names, axis);
      if (found.size() != 1) {
        reject("{}, line {}: there is {} column {}; points need one each of x, y and z", name_,
               names_line_.number, found.empty() ? "no" : "more than one", axis);
      }
      columns.push_back(found[0]);
    }
    return columns;
  }

  // Where rows have labels, one may start as a comment does.
  void require_plain_comments() const {
    for (const Line& line : table_.comments) {
      const Cells cells = table_.cells_of(line);
      const bool is_spaced = line.text.size() < 2 || is_blank(line.text[1]);
      if (line.number <= names_line_.number || is_spaced || cells.size() != width_) continue;
      if (std::ranges::none_of(cells, is_number)) continue;
      reject("{}, line {} may be a row; if it is, put {} in quotes, and if not, start it with '# '",
             name_, line.number, excerpt(cells[0]));
    }
  }

  const TableLines& table_;
  Want want_;
  const std::string& name_;
  size_t width_;
  std::span<const Line> rows_;
  std::vector<Cells> headings_;  // Those as wide as the rows.
  Cells names_;
  Line names_line_{};
};

}  // namespace

Heading find_heading(const TableLines& table, Want want, const std::string& name) {
  return HeadingFinder(table, want, name).heading();
}

}  // namespace computectl
