// Tables of numbers in text. docs/tables.md has the rules.
#pragma once

#include "formats/base/cells.hpp"

namespace computectl {

// What a command needs from a table. Other formats state their own shape.
enum class Want {
  grid,        // (rows, columns), even with only one of either.
  vector,      // The same, except that one row or one column gives (N).
  weights,     // The same, except that a table which also has points gives its columns re and im.
  points,      // As grid, except that columns headed x, y and z are picked by name.
  components,  // The same for dx, dy and dz.
  map_points,  // The same for x and y alone, which may also be headed as longitude and latitude.
};

constexpr bool is_vector(Want want) { return want == Want::vector || want == Want::weights; }

// `bytes` is the whole file. `name` starts each message. A `heading` picks one column.
Array read_table(std::string bytes, const std::string& name, Want want,
                 const std::string& heading = "");

}  // namespace computectl
