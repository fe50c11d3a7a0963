// A picture of a result: a map for two dimensions or more, and a curve for fewer.
#pragma once

#include "formats/base/cells.hpp"

namespace computectl {

struct PlotOptions {
  std::string title;
  std::optional<double> nodata;
  bool batch_is_last = false;  // Slice across the last axes instead of the first.
};

// The bytes of a PNG file.
std::string plot_png(const Array& array, const PlotOptions& options);

}  // namespace computectl
