#include "formats/base/missing.hpp"

#include "common/errors.hpp"

namespace computectl {
namespace {

// Of a complex cell, the real part counts.
template <class T>
auto marked_part(T cell) {
  if constexpr (std::is_arithmetic_v<T>) {
    return cell;
  } else {
    return cell.real();
  }
}

template <class T>
using Part = decltype(marked_part(T{}));

}  // namespace

Validity validity_of(const Array& array, std::optional<double> marker) {
  if (marker) marker = as_cell(*marker, array.dtype());
  Validity valid(array.count());
  visit_cells(array, [&]<class T>(std::span<T> cells) {
    const auto value = static_cast<Part<T>>(marker.value_or(0));
    std::ranges::transform(cells, valid.begin(), [value, marked = marker.has_value()](T cell) {
      return !std::isnan(marked_part(cell)) && !(marked && marked_part(cell) == value);
    });
  });
  return valid;
}

bool can_mark(const Array& array, double marker, const Validity& valid) {
  if (!as_cell(marker, array.dtype())) return false;
  return visit_cells(array, [&]<class T>(std::span<T> cells) {
    const auto value = static_cast<Part<T>>(marker);
    for (size_t i = 0; i < cells.size(); ++i) {
      const Part<T> cell = marked_part(cells[i]);
      // Readers that narrow to float32 lose the smallest numbers.
      const bool underflows = value == 0 && std::abs(static_cast<double>(cell)) < 0x1p-126;
      if ((underflows || passes_for(cell, value)) && (valid.empty() || valid[i] != 0)) return false;
    }
    return true;
  });
}

void set_missing(const Array& array, const Validity& valid, double value) {
  visit_cells(array, [&]<class T>(std::span<T> cells) {
    for (size_t i = 0; i < cells.size(); ++i) {
      if (valid[i] == 0) cells[i] = static_cast<Part<T>>(value);
    }
  });
}

double mark_missing(Array& array, const Validity& valid, std::vector<double> wanted,
                    const std::string& name) {
  visit_cells(array, [&]<class T>(std::span<T>) {
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      if (Limits::is_signed) wanted.push_back(static_cast<double>(Limits::lowest()));
      wanted.insert(wanted.end(), {std::min(static_cast<double>(Limits::max()), 0x1p53), 0});
    }
  });
  const auto found =
      std::ranges::find_if(wanted, [&](double marker) { return can_mark(array, marker, valid); });
  if (found == wanted.end() && is_integer(array.dtype())) array = widened(array, valid, name);
  const double marker = found != wanted.end() ? *as_cell(*found, array.dtype()) : NAN;
  set_missing(array, valid, marker);
  return marker;
}

Array widened(const Array& array, const Validity& valid, const std::string& name) {
  return visit_cells(array, [&]<class T>(std::span<T> cells) {
    using Wide = std::conditional_t<std::is_arithmetic_v<T>, double, std::complex<double>>;
    Array wide(libcompute::dtype_of<Wide>(), array.shape(), array.order());
    const std::span<Wide> values = wide.values<Wide>();
    for (size_t i = 0; i < cells.size(); ++i) {
      values[i] = static_cast<Wide>(cells[i]);
      if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
        if (valid[i] == 0 || static_cast<long double>(cells[i]) == values[i]) continue;
        reject("{} must become float64 here, which would round its cell of {}; keep it as a .tif",
               name, cells[i]);
      }
    }
    return wide;
  });
}

}  // namespace computectl
