// The steps in reading a table: its cells, its lines, its heading and its columns.
#pragma once

#include <optional>
#include <span>

#include "formats/base/text.hpp"
#include "formats/text/table.hpp"

namespace computectl {

using Cells = std::vector<std::string_view>;

// The separator ' ' stands for any run of spaces and tabs. Quotes and brackets keep a cell whole,
// as does the sign in Julia's 1.0 + 2.0im. Cells come without their quotes.
Cells split_cells(std::string_view line, char separator);

// Of lines that are not comments, of which there must be one. Refuses a table that reads well both
// with commas between cells and with decimal commas. `mark` is the declared decimal mark, or 0.
char find_separator(std::span<const Line> lines, char mark, Want want, const std::string& name);

// What lines such as decimal=, above the table state.
struct Stated {
  char separator = 0;
  char mark = 0;
  std::optional<size_t> header;  // In lines, below any title.
  std::optional<size_t> labels;
};

struct TableLines {
  // Refuses a text without any. `name` starts each message. Line breaks inside the cells of
  // `text` become spaces.
  TableLines(std::string& text, Want want, const std::string& name);

  [[nodiscard]] Cells cells_of(const Line& line) const { return split_cells(line.text, separator); }

  const std::string& name;
  Want want;
  Stated stated;
  char separator;
  size_t width = 0;         // Of a row, less a separator at its end.
  std::vector<Line> lines;  // Titles, headings and rows, without their comments.
  std::vector<Line> comments;
  std::optional<Line> bare_end;  // The first of the empty rows below the table.
};

// What a spreadsheet saves for an empty row.
bool is_bare(const Line& line);
// Up to the last cell that is not empty.
size_t filled_width(const Cells& cells);
// With any separator, since a damaged table may change it from row to row.
Cells words_of(std::string_view line);

struct Heading {
  std::span<const Line> rows;
  Cells names;  // Empty if no line names the columns. They may be fewer than those.
  Line line{};
  std::vector<Cells> full_lines;  // The headings that are as wide as the rows, and no comments.
};

// Refuses a table in which a row could be a heading.
// A line that has the name `wanted` is the last heading, unless the table states how many it has.
Heading find_heading(const TableLines& table, std::string_view wanted);

// The cells of these rows in one column.
Cells column_of(const TableLines& table, std::span<const Line> rows, size_t column);
// The columns that are headed x, y or z, perhaps with a unit or a prefix: "X (m)", "pos_x".
// On a map, longitude and easting are x too, and latitude and northing are y.
std::vector<size_t> axis_columns(const Cells& names, std::string_view axis, Want want);
// False unless points are wanted.
bool has_coordinate(const Cells& names, Want want);

// What pandas, R and people call a column that only tells the rows apart.
bool is_label_name(std::string_view name);
// A word or a date, and so not a number that was damaged.
bool is_label(std::string_view cell);
bool count_up(std::span<const std::string_view> cells, int64_t from);
// Whether a name is there twice, as that of a group of columns is.
bool has_twins(const Cells& names);
size_t leading_empties(const Cells& cells);

struct Columns {
  Cells names;               // The heading's, with an empty one for each label that it leaves out.
  size_t labels = 0;         // At the left.
  std::vector<size_t> read;  // In order.
  bool by_name = false;      // Whether those were picked by their headings, among any others.
};

// Refuses a table in which a column could be either. A `wanted` heading picks one column.
Columns find_columns(const TableLines& table, const Heading& heading, std::string_view wanted);

}  // namespace computectl
