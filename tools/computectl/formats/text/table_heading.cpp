// Where a table's rows start, and what its columns are called.
#include <set>

#include "common/errors.hpp"
#include "formats/text/table_parts.hpp"
#include "formats/text/text_number.hpp"

namespace computectl {
namespace {

class HeadingFinder {
 public:
  HeadingFinder(const TableLines& table, std::string_view wanted)
      : table_(table), wanted_(wanted), width_(table.width), found_{table.lines} {
    while (!rows().empty() && is_heading(rows()[0])) take_line();
    if (!rows().empty() && !table.stated.header && !has_wanted(found_.names)) take_further_levels();
    if (rows().empty()) {
      reject("{} has no rows of numbers; its last line, {}, is {}", table_.name,
             table_.lines.back().number, excerpt(table_.lines.back().text));
    }
    if (found_.names.empty()) take_comment();
    if (found_.full_lines.empty() && !table.stated.header) require_unnumbered();
  }

  [[nodiscard]] Heading heading() && { return std::move(found_); }

 private:
  [[nodiscard]] std::span<const Line> rows() const { return found_.rows; }

  [[nodiscard]] bool has_wanted(const Cells& names) const {
    return !wanted_.empty() && std::ranges::count(names, wanted_) > 0;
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
    if (!found_.full_lines.empty() || rows().size() < 2 || filled_width(cells) == 0) return false;
    const bool is_indented = is_blank(line.text[0]) && !is_blank(rows()[1].text[0]);
    if (cells.size() < width_ && is_indented && count_up(cells, 0)) return true;
    if (filled_width(cells) + 1 < width_) return false;
    const auto is_quoted = [](const Line& row) {
      return row.text.starts_with('"') && row.text.ends_with('"');
    };
    const auto has_comma = [](std::string_view cell) { return cell.find(',') != npos; };
    if (is_quoted(line) && !is_quoted(rows()[1]) && std::ranges::none_of(cells, has_comma))
      return true;
    if (filled_width(cells) != width_) return false;
    if (is_label_name(cells[0])) return true;
    const size_t corner = leading_empties(cells);
    if (corner == 0) return false;
    const Cells below = column_of(table_, rows().subspan(1), 0);
    return count_up(std::span(cells).subspan(corner, width_ - corner), 0) ||
           (below.size() > 1 && count_up(below, 0)) || std::ranges::all_of(below, is_label);
  }

  // A damaged first row must not pass for a heading, so doubt counts as a row, and is refused.
  [[nodiscard]] bool is_heading(const Line& line) const {
    const std::vector<Cells>& above = found_.full_lines;
    if (is_bare(line)) return &line != table_.lines.data() && above.empty();
    const Cells cells = table_.cells_of(line);
    if (has_wanted(found_.names)) return taken_ < table_.stated.header.value_or(0);
    if (has_wanted(cells) && !table_.stated.header) return true;
    if (table_.stated.header ? taken_ < *table_.stated.header : has_numbers_as_names(line, cells))
      return true;
    if (filled_width(cells) == 0 || std::ranges::all_of(words_of(line.text), is_number))
      return false;
    // A label whose values are all missing. Below two headings, it is the name of pandas' labels.
    if (above.size() == 1 && width_ > 1 && cells.size() >= width_ && filled_width(cells) == 1)
      return false;
    // Above one column, the damage may be a word before the number.
    const Cells words = width_ == 1 ? split_cells(line.text, ' ') : cells;
    size_t numbers = 0;
    size_t doubtful = 0;
    for (const std::string_view word : words) {
      numbers += is_number(word) ? 1 : 0;
      doubtful += starts_like_number(word) || is_missing_word(word) ? 1 : 0;
    }
    if (numbers + doubtful == 0 || (is_label_name(cells[0]) && numbers == 0)) return true;
    if (2 * numbers > filled_width(words) || (width_ > 1 && !above.empty())) return false;
    if (width_ == 1)
      return found_.names.empty() && words.size() > 2 && !starts_like_number(words[0]);
    return filled_width(cells) != width_;
  }

  // Of several headings, the names are the first that has a coordinate, and else the last.
  void take_line() {
    const Line& line = rows()[0];
    found_.rows = rows().subspan(1);
    if (is_bare(line)) return;
    const Cells names = names_in(line);
    const bool is_full = filled_width(names) == width_;
    const bool has_names =
        has_wanted(found_.names) || (!has_wanted(names) && !found_.full_lines.empty() &&
                                     (!is_full || has_coordinate(found_.names, table_.want)));
    if (is_full) found_.full_lines.push_back(names);
    if (!has_names) std::tie(found_.names, found_.line) = std::pair(names, line);
    // A title does not count towards header=N.
    if (!found_.full_lines.empty() || has_wanted(found_.names) ||
        (names.size() + table_.stated.labels.value_or(1) == width_ &&
         is_number(table_.cells_of(line)[0])))
      ++taken_;
  }

  // pandas gives columns with several levels a line for each, which may hold numbers. Each starts
  // with its level's name or with nothing, and a last line may name the labels.
  void take_further_levels() {
    const bool has_corner = !found_.full_lines.empty() && found_.full_lines[0][0].empty();
    if (width_ < 2 || rows().size() < 2 ||
        (!has_corner && table_.stated.labels.value_or(0) == 0 && found_.full_lines.empty()))
      return;
    const auto label_in = [&](size_t row) { return table_.cells_of(rows()[row])[0]; };
    size_t levels = 0;
    while (levels + 1 < rows().size() && levels < 4 && !is_bare(rows()[levels]) &&
           (label_in(levels).empty() ? has_corner : is_label(label_in(levels))))
      ++levels;
    if (levels == 0 || label_in(levels).empty()) return;
    // Where the labels are words too, only a line with nothing else ends the heading.
    const auto ends = [&](size_t count) {
      return count > 1 && filled_width(table_.cells_of(rows()[count - 1])) == 1;
    };
    const bool twins = !found_.full_lines.empty() && has_twins(found_.full_lines[0]);
    const bool words_follow = !is_number(label_in(levels));
    if (words_follow) {
      while (levels > 0 && !ends(levels) && !label_in(levels - 1).empty()) --levels;
      if (!twins || levels == 0) return;
    }
    if (!(twins && has_corner) && !ends(levels)) {
      reject(
          "{}, line {} may be a heading; add a first line header={} if it is, or header={} if it "
          "is data",
          table_.name, rows()[levels - 1].number, taken_ + levels, taken_);
    }
    for (; levels > 0; --levels) take_line();
  }

  // numpy.savetxt writes the names as a comment.
  void take_comment() {
    for (const Line& comment : table_.comments) {
      if (comment.number > rows()[0].number || !comment.text.starts_with('#')) continue;
      const Line line{comment.number, comment.text.substr(1)};
      const Cells names = names_in(line);
      if (filled_width(names) != width_) continue;
      std::tie(found_.names, found_.line) = std::pair(names, line);
      if (names[0].empty()) found_.names[0] = "#";
    }
  }

  // Fewer than three numbers are too common as a row, unless the next is written as pandas would.
  void require_unnumbered() const {
    if (rows().size() < 2) return;
    const Cells first = table_.cells_of(rows()[0]);
    if (filled_width(first) != width_ || !count_up(std::span(first).first(width_), 0)) return;
    if (width_ == 2 && rows()[1].text.find('.') == npos) return;
    const auto has_bare_point = [](const Line& row) { return row.text.ends_with(".0"); };
    if (width_ == 1 && std::ranges::none_of(rows(), has_bare_point)) return;
    reject(
        "{}, line {} may number the columns, as pandas does; add a first line header=yes if it "
        "does, or header=no if it is data",
        table_.name, rows()[0].number);
  }

  const TableLines& table_;
  std::string_view wanted_;
  size_t width_;
  Heading found_;
  size_t taken_ = 0;
};

std::vector<size_t> columns_named(const Cells& names, std::string_view axis) {
  std::array<std::vector<size_t>, 3> by_closeness;
  for (size_t n = 0; n < names.size(); ++n) {
    const std::string name = lower_case(names[n]);
    const std::array parts{name, name.substr(0, name.find_first_of(" _([/")),
                           name.substr(name.find_last_of("_. ") + 1)};
    const auto closeness = std::ranges::find(parts, axis) - parts.begin();
    if (closeness < 3) by_closeness[closeness].push_back(n);
  }
  const auto found = std::ranges::find_if_not(by_closeness, &std::vector<size_t>::empty);
  return found != by_closeness.end() ? *found : std::vector<size_t>();
}

}  // namespace

Heading find_heading(const TableLines& table, std::string_view wanted) {
  return HeadingFinder(table, wanted).heading();
}

Cells column_of(const TableLines& table, std::span<const Line> rows, size_t column) {
  Cells all;
  for (const Line& row : rows) {
    const Cells cells = table.cells_of(row);
    all.push_back(column < cells.size() ? cells[column] : "");
  }
  return all;
}

std::vector<size_t> axis_columns(const Cells& names, std::string_view axis, Want want) {
  std::vector<size_t> found =
      columns_named(names, (want == Want::components ? "d" : "") + std::string(axis));
  if (want != Want::map_points || axis == "z") return found;
  for (const char* other : axis == "x" ? std::vector{"lon", "lng", "long", "longitude", "easting"}
                                       : std::vector{"lat", "latitude", "northing"})
    if (found.empty()) found = columns_named(names, other);
  return found;
}

bool has_coordinate(const Cells& names, Want want) {
  const auto is_there = [&](const char* axis) { return !axis_columns(names, axis, want).empty(); };
  return want >= Want::points && std::ranges::any_of(std::array{"x", "y", "z"}, is_there);
}

bool is_label_name(std::string_view name) {
  const std::set<std::string> names{"#",   "id",      "fid",       "index", "idx",
                                    "row", "rowname", "row.names", "...1"};
  const std::string lower = lower_case(name);
  return names.contains(lower) || lower.starts_with("unnamed: ") || lower.starts_with("level_");
}

bool is_label(std::string_view cell) {
  if (cell.empty() || is_number(cell) || is_missing_word(cell)) return false;
  const bool is_date =
      cell.size() >= 7 && cell.find_first_not_of("0123456789") == 4 && cell[4] == '-';
  return is_date || (static_cast<uint8_t>(cell[0]) >= 'A' && !starts_like_number(cell));
}

bool count_up(std::span<const std::string_view> cells, int64_t from) {
  return std::ranges::all_of(cells,
                             [&](std::string_view cell) { return cell == std::to_string(from++); });
}

bool has_twins(const Cells& names) {
  std::set<std::string_view> seen;
  return std::ranges::any_of(
      names, [&](std::string_view name) { return !name.empty() && !seen.insert(name).second; });
}

size_t leading_empties(const Cells& cells) {
  return std::ranges::find_if_not(cells, &std::string_view::empty) - cells.begin();
}

}  // namespace computectl
