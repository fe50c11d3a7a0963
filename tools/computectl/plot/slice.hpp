// The part of a result that a plot shows, as real numbers in rows and columns.
#pragma once

#include "plot/plot.hpp"

namespace computectl {

// Axes of one cell are dropped. Of the rest, two are kept, and the others are cut at their middle.
class Slice {
 public:
  Slice(const Array& array, const PlotOptions& options);

  int64_t rows = 1;  // One if fewer than two axes are left.
  int64_t columns = 1;
  std::string index;  // As "[25, :, :]", or empty if nothing was cut off.

  // The intensity of a complex cell, and NaN for a missing one.
  [[nodiscard]] double at(int64_t row, int64_t column) const;

 private:
  Array array_;
  std::optional<double> nodata_;
  int64_t first_ = 0;
  int64_t row_step_ = 0;
  int64_t column_step_ = 0;
  double (*value_)(const void* cells, int64_t at);
};

}  // namespace computectl
