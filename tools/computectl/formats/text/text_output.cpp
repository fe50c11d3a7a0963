#include "formats/text/text_output.hpp"

#include <fmt/format.h>

#include "formats/base/cells.hpp"
#include "formats/base/numbers.hpp"

namespace computectl {
namespace {

std::string real_text(double value) {
  if (std::isnan(value)) return "nan";
  std::string text = fmt::to_string(value);
  if (text.find_first_of(".en") == std::string::npos) text += ".0";
  return text;
}

template <class T>
std::string cell_text(T cell) {
  if constexpr (std::is_integral_v<T>) {
    return fmt::to_string(+cell);
  } else if constexpr (std::is_floating_point_v<T>) {
    return real_text(cell);
  } else {
    const std::string imaginary = real_text(cell.imag());
    return real_text(cell.real()) + (imaginary[0] == '-' ? "" : "+") + imaginary + "j";
  }
}

void append_rows(std::string& text, const Array& array, char separator) {
  Shape shape = array.shape();
  Shape steps = steps_of(array);
  shape.resize(2, 1);
  steps.resize(2, 0);
  visit_cells(array, [&](auto cells) {
    for (int64_t row = 0; row < shape[0]; ++row) {
      for (int64_t column = 0; column < shape[1]; ++column) {
        text += cell_text(cells[row * steps[0] + column * steps[1]]);
        text += column + 1 < shape[1] ? separator : '\n';
      }
    }
  });
}

// Readers find an edge as (stated - inset) + length. This is the shortest number to state for which
// they find `edge` exactly.
std::optional<double> stated_for(double edge, double inset, double length) {
  for (int digits = 1; digits <= 17; ++digits) {
    const auto stated = parse_real(fmt::format("{:.{}g}", edge - length + inset, digits));
    if (stated && *stated - inset + length == edge) return stated;
  }
  return std::nullopt;
}

std::string corner_lines(const std::array<double, 6>& t, double height, bool centred) {
  const auto x = stated_for(t[0], t[1] / 2, 0);
  const auto y = stated_for(t[3], -t[5] / 2, height);
  if (centred && x && y) return fmt::format("xllcenter {}\nyllcenter {}\n", *x, *y);
  return fmt::format("xllcorner {}\nyllcorner {}\n", t[0],
                     stated_for(t[3], 0, height).value_or(t[3] - height));
}

}  // namespace

std::string csv_text(const Array& array) {
  std::string text;
  append_rows(text, array, ',');
  // With a sign, a first row of 0,1,2 cannot be taken for the numbers of the columns.
  if (text.starts_with("0,1,2")) text.insert(0, 1, '+');
  return text;
}

std::string ascii_grid_text(const Array& array, const Metadata& metadata) {
  const Shape shape = array.shape();
  const auto rows = static_cast<double>(shape[0]);
  const auto t = metadata.place.transform.value_or(std::array{0., 1., 0., rows, 0., -1.});
  std::string text = fmt::format("ncols {}\nnrows {}\n", shape[1], shape[0]);
  text += corner_lines(t, rows * -t[5], metadata.place.area_or_point == "Point");
  text += t[1] == -t[5] ? fmt::format("cellsize {}\n", t[1])
                        : fmt::format("dx {}\ndy {}\n", t[1], -t[5]);
  if (metadata.nodata) text += fmt::format("NODATA_value {}\n", *metadata.nodata);
  const size_t first_cell = text.size();
  append_rows(text, array, ' ');
  // GDAL takes a line that starts with a letter, as inf does, for a part of the header.
  if (text[first_cell] >= 'a') text.insert(first_cell, 1, ' ');
  return text;
}

}  // namespace computectl
