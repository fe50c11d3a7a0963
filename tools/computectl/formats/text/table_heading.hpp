// Where a table's rows start, and what its columns are called.
#pragma once

#include "formats/text/table_lines.hpp"

namespace computectl {

struct Heading {
  std::span<const Line> rows;
  Cells names;  // Empty if no line names the columns. They may be fewer than those.
  Line line{};
  std::vector<Cells> full_lines;  // The headings that are as wide as the rows, and no comments.
};

// Refuses a table in which a row could be a heading.
Heading find_heading(const TableLines& table);

// The cells of these rows in one column.
Cells column_of(const TableLines& table, std::span<const Line> rows, size_t column);
// The columns that are headed x, y or z, perhaps with a unit or a prefix: "X (m)", "pos_x".
std::vector<size_t> columns_named(const Cells& names, std::string_view axis);
bool has_coordinate(const Cells& names);

// What pandas, R and people call a column that only tells the rows apart.
bool is_label_name(std::string_view name);
// A word or a date, and so not a number that was damaged.
bool is_label(std::string_view cell);
bool count_up(std::span<const std::string_view> cells, int64_t from);
// Whether a name is there twice, as that of a group of columns is.
bool has_twins(const Cells& names);
size_t leading_empties(const Cells& cells);

}  // namespace computectl
