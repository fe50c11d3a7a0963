// Arrays as text. Every number has the fewest digits that read back as the same float64, and floats
// always have a point or an exponent, so that they stay floats.
#pragma once

#include "formats/raster/metadata.hpp"

namespace computectl {

// Of up to two dimensions; one dimension makes a column. Complex numbers are written 1.0+2.0j.
std::string csv_text(const Array& array);

// Of a real 2-D grid that is north-up, or has no transform.
std::string ascii_grid_text(const Array& array, const Metadata& metadata);

}  // namespace computectl
