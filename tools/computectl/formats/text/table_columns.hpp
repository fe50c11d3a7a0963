// Which of a table's columns are data, and which are labels.
#pragma once

#include "formats/text/table_heading.hpp"

namespace computectl {

struct Columns {
  Cells names;               // The heading's, with an empty one for each label that it leaves out.
  size_t labels = 0;         // At the left.
  std::vector<size_t> read;  // In order.
  bool by_name = false;      // Whether those are x, y and z, among any others.
};

// Refuses a table in which a column could be either.
Columns find_columns(const TableLines& table, const Heading& heading);

}  // namespace computectl
