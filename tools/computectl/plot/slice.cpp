#include "plot/slice.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "formats/base/cells.hpp"

namespace computectl {
namespace {

template <class T>
double shown_value(const void* cells, int64_t at) {
  const T cell = static_cast<const T*>(cells)[at];
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<double>(cell);
  } else {
    return std::norm(std::complex<double>(cell));
  }
}

}  // namespace

Slice::Slice(const Array& array, const PlotOptions& options)
    : array_(array),
      nodata_(options.nodata ? as_cell(*options.nodata, array.dtype()) : std::nullopt),
      value_(visit_cells(array, []<class T>(std::span<T>) { return &shown_value<T>; })) {
  if (array.count() == 0) {
    columns = 0;
    return;
  }
  const Shape shape = array.shape();
  const Shape steps = steps_of(array);
  std::vector<size_t> kept;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) kept.push_back(axis);
  }
  const bool is_cut = kept.size() > 2;
  if (is_cut && !options.batch_is_last) kept.erase(kept.begin(), kept.end() - 2);
  if (is_cut) kept.resize(2);

  std::vector<std::string> indices(shape.size(), ":");
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (std::ranges::count(kept, axis) > 0) continue;
    first_ += shape[axis] / 2 * steps[axis];
    indices[axis] = std::to_string(shape[axis] / 2);
  }
  if (is_cut) index = fmt::format("[{}]", fmt::join(indices, ", "));
  if (!kept.empty())
    std::tie(columns, column_step_) = std::pair(shape[kept.back()], steps[kept.back()]);
  if (kept.size() == 2) std::tie(rows, row_step_) = std::pair(shape[kept[0]], steps[kept[0]]);
}

double Slice::at(int64_t row, int64_t column) const {
  const double value = value_(array_.raw().data, first_ + row * row_step_ + column * column_step_);
  return value == nodata_ ? NAN : value;
}

}  // namespace computectl
