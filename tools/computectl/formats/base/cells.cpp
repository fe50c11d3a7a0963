#include "formats/base/cells.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace computectl {

Shape steps_of(const Array& array) {
  const Shape shape = array.shape();
  Shape steps(shape.size());
  int64_t step = 1;
  for (size_t n = 0; n < shape.size(); ++n) {
    const size_t axis = array.order() == libcompute::Order::fortran ? n : shape.size() - 1 - n;
    steps[axis] = step;
    step *= shape[axis];
  }
  return steps;
}

std::optional<double> as_cell(double number, compute_dtype dtype) {
  if (dtype == COMPUTE_FLOAT32 || dtype == COMPUTE_COMPLEX64) {
    const auto narrow = static_cast<float>(number);
    if (std::isinf(narrow) && !std::isinf(number)) return std::nullopt;
    return narrow;
  }
  if (!is_integer(dtype)) return number;
  const bool is_signed = compute_dtype_name(dtype)[0] == 'i';
  const double end = std::ldexp(is_signed ? 0.5 : 1, 8 * compute_dtype_size(dtype));
  const bool fits =
      number == std::trunc(number) && number < end && number >= (is_signed ? -end : 0);
  return fits ? std::optional(number) : std::nullopt;
}

std::optional<Shape> find_cell(const Array& array, double marker) {
  const std::optional<double> value = as_cell(marker, array.dtype());
  if (!value) return std::nullopt;
  const int64_t at = visit_cells(array, [&]<class T>(std::span<T> cells) {
    const auto wanted = static_cast<T>(*value);
    const auto matches = [&](T cell) {
      return std::isnan(marker) ? std::isnan(std::real(cell)) : cell == wanted;
    };
    return std::find_if(cells.begin(), cells.end(), matches) - cells.begin();
  });
  if (at == array.count()) return std::nullopt;
  Shape index = array.shape();
  const Shape steps = steps_of(array);
  for (size_t axis = 0; axis < index.size(); ++axis) index[axis] = at / steps[axis] % index[axis];
  return index;
}

std::string shape_text(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

}  // namespace computectl
