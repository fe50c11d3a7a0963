// The cells of ESRI ASCII grids. GDAL reads their georeferencing, but it takes a damaged cell for 0
// and writes a grid's corner with 12 decimals, so the digits are handled here.
#pragma once

#include "files/metadata.hpp"

namespace computectl {

bool starts_like_ascii_grid(std::string_view start);

// Integers give int32, unless a cell or `nodata` does not fit it.
libcompute::Array read_ascii_cells(std::string bytes, const libcompute::Shape& shape,
                                   std::optional<double> nodata, const std::string& name);

}  // namespace computectl
