// Where a table's rows start, and which of its columns are data and not labels.
#pragma once

#include "files/table_lines.hpp"

namespace computectl {

struct Heading {
  std::span<const Line> rows;
  Cells names;  // Empty if no line names the columns.
  int64_t line = 0;
  // Whether the table is a data frame's, in which an empty cell or NA is a missing value.
  bool is_frame = false;
  std::vector<size_t> columns;  // Those to read, in order.
  bool by_name = false;         // Whether they are x, y and z, among any others.
};

// Refuses a table in which a row could be a heading, or a column could be labels.
Heading find_heading(const TableLines& table, Want want, const std::string& name);

}  // namespace computectl
