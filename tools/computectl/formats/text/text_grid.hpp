// ESRI, GRASS and Surfer grids in text. GDAL takes a damaged cell or header line of these for 0, so
// their text is read here, and GDAL gets a clean header from which to place them.
#pragma once

#include "formats/base/missing.hpp"

namespace computectl {

struct TextGrid {
  Array cells;  // Row 0 is the northernmost. Integers give int32 where they fit it.
  Validity valid;
  std::optional<double> nodata;
  double multiplier = 1;
  std::string header;  // Then one cell, in the form that GDAL reads.
};

// Whether text starts with such a header, or with part of one.
bool has_grid_header(std::string_view text);

// Refuses a header that it does not understand in full. `name` starts each message.
TextGrid read_text_grid(std::string_view text, const std::string& name);

}  // namespace computectl
