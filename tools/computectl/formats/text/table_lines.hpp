// The lines of a text table that hold cells, told from comments and from the lines that settle how
// to read it.
#pragma once

#include <optional>

#include "formats/text/table_layout.hpp"

namespace computectl {

// What lines such as decimal=, above the table state.
struct Stated {
  char separator = 0;
  char mark = 0;
  std::optional<size_t> header;  // In lines, below any title.
  std::optional<size_t> labels;
};

struct TableLines {
  // Refuses a text without any. `name` starts each message.
  TableLines(std::string_view text, Want want, const std::string& name);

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

}  // namespace computectl
