// Pictures of magnitudes, for the HTML report.
#pragma once

#include "formats/base/cells.hpp"

namespace computectl {

// A <figure> of |a - b|, with a colour scale. Each pixel shows the largest value among the
// elements that it covers, so that one wrong element in millions stays visible.
std::string heat_map(const Array& a, const libcompute::View& b, const std::string& caption);

// The same of |a|.
std::string heat_map(const Array& a, const std::string& caption);

}  // namespace computectl
