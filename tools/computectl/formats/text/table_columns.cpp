// Which of a table's columns are data, and which are labels.
#include <regex>
#include <set>

#include "common/errors.hpp"
#include "formats/base/numbers.hpp"
#include "formats/text/table_parts.hpp"
#include "formats/text/text_number.hpp"

namespace computectl {
namespace {

class ColumnFinder {
 public:
  ColumnFinder(const TableLines& table, const Heading& heading)
      : table_(table), heading_(heading), names_(heading.names), width_(table.width) {}

  [[nodiscard]] Columns columns(std::string_view wanted) const {
    Columns found{names_, table_.stated.labels ? *table_.stated.labels : label_columns()};
    if (found.labels >= width_)
      reject("{} has {} columns, and all of them are labels", table_.name, width_);
    if (names_.size() + found.labels == width_)
      found.names.insert(found.names.begin(), found.labels, "");
    if (!wanted.empty()) {
      found.read = {column_headed(wanted, found.names)};
    } else if (table_.want >= Want::points) {
      if (table_.want == Want::components) require_no_imaginary_parts(found.names);
      found.read = coordinate_columns(found.names);
    } else if (table_.want == Want::weights) {
      found.read = values_at_points(found);
    }
    found.by_name = !found.read.empty();
    for (size_t n = found.labels; n < width_ && !found.by_name; ++n) found.read.push_back(n);
    if (!found.by_name && table_.want >= Want::points) order_by_axis(found);
    if (found.read.size() < width_) require_plain_comments();
    return found;
  }

 private:
  [[nodiscard]] Cells column(size_t n) const { return column_of(table_, heading_.rows, n); }

  [[noreturn]] void reject_labels(size_t surely, size_t perhaps) const {
    reject(
        "{}, line {}: column {} may label the rows; add a first line labels={} if it does, or "
        "labels={} if it is data",
        table_.name, heading_.line.number, perhaps, perhaps, surely);
  }

  // R quotes its labels, and no numbers.
  [[nodiscard]] bool has_quoted_labels() const {
    const auto starts_quoted = [](const Line& row) {
      return row.text.starts_with('"') && !row.text.ends_with('"');
    };
    return std::ranges::all_of(heading_.rows, starts_quoted) &&
           (heading_.line.text.starts_with('"') || count_up(column(0), 1));
  }

  [[nodiscard]] size_t label_columns() const {
    if (width_ < 2) return 0;
    if (filled_width(names_) != width_) return has_quoted_labels() ? 1 : unnamed_labels();
    size_t labels = blank_corner();
    if (has_coordinate(names_, table_.want)) return labels;
    while (labels + 1 < width_ && holds_labels(labels)) ++labels;
    // A word among numbers heads the other axis of a pivot table.
    if (labels == 0 && !heading_.full_lines.empty() && !is_number(names_[0]) &&
        std::ranges::all_of(std::span(names_).subspan(1, width_ - 1), is_number))
      reject_labels(0, 1);
    return labels;
  }

  // The columns that the heading leaves blank. Below that, a second line may give one a name after
  // all, or it may be pandas' name for that line's level.
  [[nodiscard]] size_t blank_corner() const {
    const std::vector<Cells>& lines = heading_.full_lines;
    const size_t blank = leading_empties(lines.empty() ? names_ : lines[0]);
    if (lines.size() < 2) return blank;
    if (std::ranges::any_of(lines[1], is_number) && is_label(lines[1][0]))
      return std::max<size_t>(blank, 1);
    if (leading_empties(lines[1]) >= blank) return blank;
    if (has_twins(lines[0])) reject_labels(leading_empties(lines[1]), blank);
    return leading_empties(lines[1]);
  }

  [[nodiscard]] bool holds_labels(size_t n) const {
    const std::string_view name = names_[n];
    if (is_label_name(name)) {
      return std::ranges::all_of(
          column(n), [](std::string_view cell) { return is_label(cell) || parse_integer(cell); });
    }
    // What R calls the labels of a table that it has read and saved again.
    const bool is_from_r =
        heading_.line.text.starts_with('"') && (name == "X" || name.starts_with("X."));
    if (is_from_r && count_up(column(n), 1)) reject_labels(n, n + 1);
    if (heading_.full_lines.empty() || !is_label(column_of(table_, heading_.rows.first(1), n)[0]))
      return false;
    // Two words that repeat may stand for true and false.
    const Cells cells = column(n);
    const std::set<std::string_view> words(cells.begin(), cells.end());
    return std::ranges::all_of(words, is_label) &&
           (words.size() > 2 || words.size() == cells.size());
  }

  // Under a heading that lacks their names, as R's write.table gives it. It could also be a title.
  [[nodiscard]] size_t unnamed_labels() const {
    if (names_.empty() || names_.size() >= width_) return 0;
    const size_t lacking = width_ - names_.size();
    // Between spaces, pandas leaves room for them.
    if (is_blank(heading_.line.text[0]) && !is_blank(heading_.rows[0].text[0]))
      reject_labels(0, lacking);
    if (lacking > 1) return 0;
    const Cells first = column(0);
    const bool counts = first.size() > 1 && (count_up(first, 0) || count_up(first, 1));
    if (!counts && !std::ranges::all_of(first, is_label)) return 0;
    if (width_ == 2 || (counts && table_.separator != '\t')) reject_labels(0, 1);
    return 1;
  }

  [[nodiscard]] size_t column_headed(std::string_view wanted, const Cells& names) const {
    const auto count = std::ranges::count(names, wanted);
    if (count == 1) return std::ranges::find(names, wanted) - names.begin();
    if (count > 1) reject("{}: more than one column is headed {}", table_.name, excerpt(wanted));
    if (filled_width(names) == 0)
      reject("{}: the table has no heading to pick a column by", table_.name);
    std::string headings;
    for (const std::string_view name : std::span(names).first(std::min<size_t>(names.size(), 20)))
      headings += name.empty() ? "" : (headings.empty() ? "" : ", ") + excerpt(name);
    reject("{}: no column is headed {}; the table has {}", table_.name, excerpt(wanted), headings);
  }

  [[nodiscard]] std::vector<size_t> coordinate_columns(const Cells& names) const {
    std::vector<size_t> columns;
    const bool is_title =
        filled_width(names) != width_ && (table_.separator == ' ' || filled_width(names) < 2);
    if (is_title || !has_coordinate(names, table_.want)) return columns;
    const bool on_map = table_.want == Want::map_points;
    for (const char* axis : {"x", "y", "z"}) {
      if (on_map && *axis == 'z') break;
      const std::vector<size_t> found = axis_columns(names, axis, table_.want);
      if (found.size() != 1) {
        const bool has_d = table_.want == Want::components;
        reject("{}, line {}: there is {} column {}{}; {}", table_.name, heading_.line.number,
               found.empty() ? "no" : "more than one", has_d ? "d" : "", axis,
               has_d    ? "components need one each of dx, dy and dz"
               : on_map ? "points need one each of x and y"
                        : "points need one each of x, y and z");
      }
      columns.push_back(found[0]);
    }
    return columns;
  }

  // A table of points and more has one value for each point, and not a value in each column.
  [[nodiscard]] std::vector<size_t> values_at_points(const Columns& found) const {
    const auto named = [&](const char* name) {
      return axis_columns(found.names, name, Want::points);
    };
    if (width_ <= found.labels + 3 || named("x").empty() || named("y").empty() ||
        named("z").empty())
      return {};
    for (const auto& [real, imaginary] : {std::pair{"re", "im"}, {"real", "imag"}}) {
      const std::vector parts{named(real), named(imaginary)};
      if (parts[0].size() == 1 && parts[1].size() == 1) return {parts[0][0], parts[1][0]};
    }
    reject("{0} has the columns x, y and z among others; name the one to read, as {0}:HEADING",
           table_.name);
  }

  void require_no_imaginary_parts(const Cells& names) const {
    static const std::regex part("d[xyz][_. ]?i(m.*)?|im(ag)?[_. (]*d[xyz].*", std::regex::icase);
    for (const std::string_view name : names) {
      if (name.size() > 64 || !std::regex_match(name.begin(), name.end(), part)) continue;
      reject("{}: {} looks like an imaginary part; write each component in one cell, as 1+2j",
             table_.name, excerpt(name));
    }
  }

  // Headings such as pz, py and px first differ in a letter that names the axis.
  void order_by_axis(Columns& found) const {
    if (filled_width(found.names) != width_) return;
    if (found.read.size() > 3) {
      if (table_.want == Want::map_points) return;
      reject("{0} has {1} columns, and three are needed; head those {2}x, {2}y and {2}z",
             table_.name, found.read.size(), table_.want == Want::components ? "d" : "");
    }
    std::vector<std::pair<std::string, size_t>> names;
    for (const size_t column : found.read)
      names.emplace_back(lower_case(found.names[column]), column);
    std::ranges::sort(names);
    const std::string& first = names.front().first;
    const size_t at = std::ranges::mismatch(first, names.back().first).in1 - first.begin();
    for (size_t axis = 0; axis < names.size(); ++axis) {
      if (names[axis].first[at] != "xyz"[axis]) return require_no_axes_named(found);
    }
    for (size_t axis = 0; axis < names.size(); ++axis) found.read[axis] = names[axis].second;
    found.by_name = true;
  }

  // Columns are about to be taken in their order. Headings such as px, py and w, or x3, x2 and x1,
  // speak against that.
  void require_no_axes_named(const Columns& found) const {
    if (table_.want == Want::map_points) return;
    for (size_t right = 1; right < found.read.size(); ++right) {
      for (size_t left = 0; left < right; ++left) {
        const std::array pair{found.names[found.read[left]], found.names[found.read[right]]};
        const std::string a = lower_case(pair[0]);
        const std::string b = lower_case(pair[1]);
        const size_t at = std::ranges::mismatch(a, b).in1 - a.begin();
        if (a.size() != b.size() || at == a.size() || a.substr(at + 1) != b.substr(at + 1))
          continue;
        const auto [low, high] = std::minmax(a[at], b[at]);
        const bool are_axes = low >= 'x' && high <= 'z';
        const bool count_down = at > 0 && low >= '0' && high <= '3' && a[at] == high;
        if (!are_axes && !count_down) continue;
        reject(
            "{0}, line {1}: the headings {2} and {3} leave the axes in doubt; head the three "
            "columns {4}x, {4}y and {4}z",
            table_.name, heading_.line.number, excerpt(pair[0]), excerpt(pair[1]),
            table_.want == Want::components ? "d" : "");
      }
    }
  }

  // Where rows have labels, one may start as a comment does.
  void require_plain_comments() const {
    for (const Line& line : table_.comments) {
      const Cells cells = table_.cells_of(line);
      const bool is_spaced = line.text.size() < 2 || is_blank(line.text[1]);
      if (line.number <= heading_.line.number || is_spaced || cells.size() != width_) continue;
      if (std::ranges::none_of(cells, is_number)) continue;
      reject("{}, line {} may be a row; if it is, put {} in quotes, and if not, start it with '# '",
             table_.name, line.number, excerpt(cells[0]));
    }
  }

  const TableLines& table_;
  const Heading& heading_;
  const Cells& names_;
  size_t width_;
};

}  // namespace

Columns find_columns(const TableLines& table, const Heading& heading, std::string_view wanted) {
  return ColumnFinder(table, heading).columns(wanted);
}

}  // namespace computectl
