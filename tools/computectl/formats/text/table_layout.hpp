// How the lines of a text table divide into cells.
#pragma once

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

}  // namespace computectl
