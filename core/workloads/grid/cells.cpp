#include "workloads/grid/cells.hpp"

namespace libcompute::core {

Cells::Cells(const Argument& grid, int32_t precision, std::optional<double> nodata, bool floating) {
  grid.require_real();

  const Dtype given = grid.layout.dtype;
  const bool converts = floating || precision != COMPUTE_PRECISION_OF_INPUT;
  const Order order = grid.layout.rank() <= 3 ? grid.layout.order() : Order::c;
  dense =
      Layout::dense(converts ? compute_type(precision, {given}) : given, grid.layout.shape, order);
  Shape sides = dense.shape;
  if (order == Order::fortran) std::ranges::reverse(sides);
  sides.insert(sides.begin(), 2, 1);
  described.rows = sides.end()[-2];
  described.columns = sides.back();
  if (!nodata || std::isnan(*nodata)) return;

  // A float32 grid's marker is a float32, also once the grid is widened.
  const auto narrow = static_cast<float>(*nodata);
  nodata_ = given == COMPUTE_FLOAT32 && std::isfinite(narrow) ? narrow : *nodata;
  described.has_nodata = 1;
  described.nodata_bits = bits_of(nodata_, "nodata");
}

// A float32 grid takes the nearest value, since people write its lowest as -3.4028235e38.
uint64_t Cells::bits_of(double number, std::string_view name) const {
  uint64_t bits = 0;
  visit_cell_type(dense.dtype, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    const bool fits = Limits::is_integer
                          ? number == std::trunc(number) &&
                                number >= static_cast<double>(Limits::lowest()) &&
                                number < std::ldexp(1.0, Limits::digits)
                          : !std::isfinite(number) || std::isfinite(static_cast<T>(number));
    if (!fits)
      reject("{} is {}, which the {} cells of the grid cannot hold", name, number,
             dtype_name(dense.dtype));
    const auto cell = static_cast<T>(number);
    std::memcpy(&bits, &cell, sizeof cell);
  });
  return bits;
}

std::vector<uint8_t> Cells::mask_of(const Argument& mask) const {
  mask.require_real();
  const Array values =
      mask.host().as(Layout::dense(mask.layout.dtype, mask.layout.shape, dense.order()));
  mask.require_finite(values);
  std::vector<uint8_t> flags(values.count());
  visit_cell_type(values.dtype(), [&]<class T>(T zero) {
    const auto cells = values.values<const T>();
    std::transform(cells.begin(), cells.end(), flags.begin(), [&](T cell) { return cell != zero; });
  });
  return flags;
}

void Cells::check_narrowing(const Argument& grid, const Array& cells) const {
  if (dense.dtype != COMPUTE_FLOAT32 || grid.layout.dtype == COMPUTE_FLOAT32) return;
  const Array wide = grid.host().as(cells.layout().retyped(COMPUTE_FLOAT64));
  const auto before = wide.values<const double>();
  const auto after = cells.values<const float>();
  for (int64_t i = 0; i < std::ssize(before); ++i) {
    if (std::isinf(after[i]) && !std::isinf(before[i]))
      grid.reject_value(cells, i, "use double precision");
    if (described.has_nodata != 0 && after[i] == static_cast<float>(nodata_) &&
        before[i] != nodata_) {
      grid.reject_value(cells, i, "that is the nodata value, so use double precision");
    }
  }
}

}  // namespace libcompute::core
