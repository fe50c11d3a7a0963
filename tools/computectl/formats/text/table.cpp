#include "formats/text/table.hpp"

#include "common/errors.hpp"
#include "formats/base/missing.hpp"
#include "formats/text/table_parts.hpp"
#include "formats/text/text_cells.hpp"

namespace computectl {
namespace {

class Table {
 public:
  Table(std::string& text, const std::string& name, Want want, const std::string& heading)
      : name_(name),
        table_(text, want, name),
        heading_(find_heading(table_, heading)),
        columns_(find_columns(table_, heading_, heading)) {}

  [[nodiscard]] Array read() const {
    require_names_fit();
    TextCells numbers(name_, table_.stated.mark);
    // In a data frame's table, an empty cell or NA is a missing value.
    const bool is_frame = !heading_.full_lines.empty() || columns_.labels > 0;
    bool has_empty_cell = false;
    for (const Line& line : heading_.rows) {
      const Cells cells = table_.cells_of(line);
      require_width(line, cells);
      for (const size_t column : columns_.read) {
        const std::string_view cell = cells[column];
        const bool is_missing = is_frame && (cell.empty() || cell == "NA" || cell == "<NA>");
        has_empty_cell |= cell.empty();
        if (!numbers.try_add(is_missing ? "nan" : cell, line.number,
                             static_cast<int64_t>(column) + 1)) {
          numbers.reject_cell(cell, line.number, static_cast<int64_t>(column) + 1,
                              advice_for(line, column, cell));
        }
        require_whole_cell(line, cells, column);
      }
    }
    // Where empty cells are missing values, an empty row may be a row of them.
    if (has_empty_cell && table_.bare_end) require_width(*table_.bare_end, {});
    note_named_labels();
    numbers.require_clear_mark(table_.separator);
    const int64_t rows = std::ssize(heading_.rows);
    const int64_t width = std::ssize(columns_.read);
    const bool flat = is_vector(table_.want) && (width == 1 || rows == 1);
    const Array array = numbers.array(flat ? Shape{rows * width} : Shape{rows, width});
    return is_vector(table_.want) && has_complex_parts() ? joined_parts(array) : array;
  }

 private:
  [[nodiscard]] std::string advice_for(const Line& line, size_t column,
                                       std::string_view cell) const {
    if (is_error_cell(cell)) return "";
    std::string advice;
    if (&line == heading_.rows.data() && columns_.names.empty()) {
      advice = ". If this line is a heading, add a first line header=yes";
    }
    if (column != columns_.labels || column + 1 == table_.width) return advice;
    return fmt::format("{}. If this column labels the rows, {}add a first line labels={}", advice,
                       advice.empty() ? "" : "also ", column + 1);
  }

  void note_named_labels() const {
    if (columns_.read.size() == 1 && columns_.by_name) return;
    for (size_t n = 0; n < std::min(columns_.labels, columns_.names.size()); ++n) {
      if (columns_.names[n].empty() || table_.stated.labels) continue;
      fmt::print(stderr, "Note: the column {} of {} is left out, as labels\n",
                 excerpt(columns_.names[n]), name_);
    }
  }

  [[nodiscard]] bool has_complex_parts() const {
    if (columns_.read.size() != 2 || columns_.names.size() < table_.width) return false;
    if (columns_.by_name) return true;
    const std::string first = lower_case(columns_.names[columns_.read[0]]);
    const std::string second = lower_case(columns_.names[columns_.read[1]]);
    return (first == "re" || first == "real") && (second == "im" || second.starts_with("imag"));
  }

  [[nodiscard]] Array joined_parts(const Array& parts) const {
    if (is_complex(parts.dtype()))
      reject("{} has a complex number as a real or imaginary part", name_);
    const Array wide = widened(parts, Validity(parts.count(), 1), name_);
    Array joined(COMPUTE_COMPLEX128, {parts.count() / 2});
    std::ranges::copy(wide.memory(), joined.memory().begin());
    return joined;
  }

  void require_width(const Line& line, const Cells& cells) const {
    if (is_bare(line)) {
      reject("{}, line {}: the row is empty; delete it, or write nan for its values", name_,
             line.number);
    }
    const size_t needed = columns_.by_name ? std::ranges::max(columns_.read) + 1 : table_.width;
    const size_t most = columns_.by_name ? filled_width(columns_.names) : table_.width;
    if (cells.size() >= needed && filled_width(cells) <= most) return;
    if (columns_.by_name) reject_names(line, filled_width(cells));
    // The width is the last row's, so a first row that differs may be the sound one.
    const Line& last = heading_.rows.back();
    const bool is_first = &line == heading_.rows.data();
    reject(
        "{}, line {} has {} cells, and line {} has {}; rows need the same length and separator, "
        "and notes a # before them",
        name_, (is_first ? last : line).number, is_first ? table_.width : filled_width(cells),
        heading_.rows[0].number, is_first ? filled_width(cells) : table_.width);
  }

  // Refuses what may be the second half of the number before it.
  void require_whole_cell(const Line& line, const Cells& cells, size_t column) const {
    if (column == (columns_.by_name ? 0 : columns_.read[0]) || table_.stated.separator != 0) return;
    const char separator = table_.separator;
    const std::string_view cell = cells[column];
    const bool padded = separator == ',' && cell.size() > 1 && cell[0] == '0' && is_digit(cell[1]);
    const bool imaginary = separator == ' ' && cell.find_first_of("+-") == 0 &&
                           cell.find_last_of("ijm") == cell.size() - 1 &&
                           cells[column - 1].find_first_of("ijm(") == npos;
    if (!padded && !imaginary) return;
    reject(
        "{}, line {}, column {}: {} may belong to the number before it; if it does, {}, and if "
        "not, "
        "add a first line 'sep={}'",
        name_, line.number, column + 1, excerpt(cell),
        padded ? "save the table with semicolons between the cells, and no thousands separators"
               : "remove the space before it",
        separator);
  }

  // More or fewer names than columns means lost values, or decimal commas between commas.
  void require_names_fit() const {
    const size_t names = filled_width(columns_.names);
    if (table_.separator == ' ' || names < 2 || columns_.by_name) return;
    const Line& first = heading_.rows[0];
    const size_t cells = filled_width(table_.cells_of(first));
    if (names != table_.width && cells == table_.width) reject_names(first, cells);
  }

  [[noreturn]] void reject_names(const Line& line, size_t cells) const {
    reject(
        "{}, line {} has {} cells, and the heading in line {} has {}; give each column one name "
        "and "
        "each number a decimal point, or start a title with #",
        name_, line.number, cells, heading_.line.number, filled_width(columns_.names));
  }

  const std::string& name_;
  TableLines table_;
  Heading heading_;
  Columns columns_;
};

}  // namespace

Array read_table(std::string bytes, const std::string& name, Want want,
                 const std::string& heading) {
  std::string text = decode_text(std::move(bytes), name);
  return Table(text, name, want, heading).read();
}

}  // namespace computectl
