// The part of a result that a plot shows, as real numbers in rows and columns.
#pragma once

#include "plot/plot.hpp"

namespace computectl {

// Axes of one cell are dropped. Of the rest, two are kept, and the others are cut at their middle.
class Slice {
 public:
  Slice(const libcompute::Array& array, const PlotOptions& options);

  // One row if fewer than two axes are left.
  [[nodiscard]] int64_t rows() const { return rows_; }
  [[nodiscard]] int64_t columns() const { return columns_; }
  // As "[25, :, :]", or empty if nothing was cut off.
  [[nodiscard]] const std::string& index() const { return index_; }

  // The intensity of a complex cell, and NaN for a missing one.
  [[nodiscard]] double at(int64_t row, int64_t column) const;

 private:
  libcompute::Array array_;
  std::optional<double> nodata_;
  int64_t rows_ = 1;
  int64_t columns_ = 1;
  int64_t first_ = 0;
  int64_t row_step_ = 0;
  int64_t column_step_ = 0;
  std::string index_;
  double (*value_)(const void* cells, int64_t at);
};

}  // namespace computectl
