// The convolution on the host, and its error bound. It shares no arithmetic with the kernels: a
// direct sum where that is affordable, else a plain radix-2 transform, both in a wider type.
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "workloads/convolve/job.hpp"

namespace libcompute::core {
namespace {

using Axes = ConvolveJob::Axes;

template <class T>
struct Grid {
  Size size;
  std::vector<T> cells = std::vector<T>(cells_in(size));

  // The indices wrap.
  T* row(int64_t z, int64_t y) { return &cells[(z % size[0] * size[1] + y % size[1]) * size[2]]; }
};

// Adds each value onto the cell at its indices modulo `size`.
template <class T, class From>
Grid<T> folded(std::span<const From> values, const Size& own, const Size& size) {
  Grid<T> grid{size};
  for (int64_t line = 0; line < own[0] * own[1]; ++line) {
    T* row = grid.row(line / own[1], line % own[1]);
    for (int64_t x = 0; x < own[2]; ++x)
      row[x < size[2] ? x : x % size[2]] += values[line * own[2] + x];
  }
  return grid;
}

template <class Wide>
Grid<Wide> direct_sum(const Grid<Wide>& grid, const Grid<Wide>& kernel) {
  const Size& n = grid.size;
  const Size& k = kernel.size;
  Grid<Wide> full{size_by([&](int axis) { return n[axis] + k[axis] - 1; })};
  for (int64_t line = 0; line < n[0] * n[1]; ++line) {
    const Wide* cells = &grid.cells[line * n[2]];
    for (int64_t taps = 0; taps < k[0] * k[1]; ++taps) {
      Wide* row = full.row(line / n[1] + taps / k[1], line % n[1] + taps % k[1]);
      for (int64_t u = 0; u < k[2]; ++u) {
        const Wide tap = kernel.cells[taps * k[2] + u];
        for (int64_t x = 0; x < n[2]; ++x) row[x + u] += tap * cells[x];
      }
    }
  }
  return full;
}

template <class Wide>
std::complex<Wide> times(std::complex<Wide> a, std::complex<Wide> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// Transforms `length` groups of `width` adjacent values, leaving them in bit-reversed order; or,
// if `inverse`, takes them from that order back, unscaled.
template <class Wide>
void transform(std::span<std::complex<Wide>> data, int64_t length, int64_t width, bool inverse) {
  std::vector<std::complex<Wide>> roots;
  for (int64_t n = 0; n < length / 2; ++n) {
    const long double angle = 2 * std::numbers::pi_v<long double> * n / length;
    roots.emplace_back(std::polar(1.0L, inverse ? angle : -angle));
  }
  for (size_t line = 0; line < data.size(); line += length * width) {
    for (int64_t stage = 1; stage < length; stage *= 2) {
      const int64_t half = inverse ? stage : length / 2 / stage;
      const int64_t root_step = length / 2 / half;
      for (int64_t n = 0; n < length / 2; ++n) {
        const int64_t within = n & (half - 1);
        const std::complex<Wide> root = roots[within * root_step];
        std::complex<Wide>* a = &data[line + (2 * n - within) * width];
        std::complex<Wide>* b = a + half * width;
        for (int64_t i = 0; i < width; ++i) {
          const std::complex<Wide> other = inverse ? times(b[i], root) : b[i];
          b[i] = inverse ? a[i] - other : times(a[i] - other, root);
          a[i] += other;
        }
      }
    }
  }
}

template <class Wide>
Grid<Wide> cyclic_product(const Grid<Wide>& grid, const Grid<Wide>& kernel, const Size& size) {
  using Complex = std::complex<Wide>;
  const auto every_axis = [&](Grid<Complex>& data, bool inverse) {
    transform<Wide>(data.cells, size[2], 1, inverse);
    transform<Wide>(data.cells, size[1], size[2], inverse);
    transform<Wide>(data.cells, size[0], size[1] * size[2], inverse);
  };
  auto a = folded<Complex, Wide>(grid.cells, grid.size, size);
  auto b = folded<Complex, Wide>(kernel.cells, kernel.size, size);
  every_axis(a, false);
  every_axis(b, false);
  for (size_t i = 0; i < a.cells.size(); ++i) a.cells[i] = times(a.cells[i], b.cells[i]);
  every_axis(a, true);
  Grid<Wide> result{size};
  for (size_t i = 0; i < a.cells.size(); ++i) result.cells[i] = a.cells[i].real() / a.cells.size();
  return result;
}

// When the reference takes the direct sum.
enum class Summing { if_quicker, if_bearable, always };

// The full convolution, padded with zeros or, along a periodic axis, perhaps already wrapped.
template <class Wide>
Grid<Wide> full_convolution(const Grid<Wide>& grid, const Grid<Wide>& kernel, const Axes& axes,
                            Summing summing) {
  const Size size = size_by([&](int axis) {
    const auto extent = static_cast<uint64_t>(grid.size[axis]);
    return static_cast<int64_t>(axes[axis].periodic != 0 && std::has_single_bit(extent)
                                    ? extent
                                    : std::bit_ceil(extent + kernel.size[axis] - 1));
  });
  // Even the direct method gets transforms where its sum would take minutes.
  bool direct = summing == Summing::always ||
                (summing == Summing::if_bearable &&
                 cells_in(kernel.size) <= (int64_t{1} << 33) / cells_in(grid.size));
  // A transformed cell costs about as much as 200 terms of the sum.
  direct |= cells_in(kernel.size) <= 200 * cells_in(size) / cells_in(grid.size);
  return direct ? direct_sum(grid, kernel) : cyclic_product(grid, kernel, size);
}

// The outputs of one real grid and kernel. Beyond the grid there are zeros, unless it is periodic.
template <class Wide>
std::vector<Wide> real_sums(const Axes& axes, const Grid<Wide>& grid, const Grid<Wide>& kernel,
                            Summing summing) {
  const auto& [deep, down, across] = static_cast<const std::array<ConvolveAxis, 3>&>(axes);
  Grid<Wide> full = full_convolution(grid, kernel, axes, summing);
  const Size wrapped =
      size_by([&](int n) { return axes[n].periodic != 0 ? grid.size[n] : full.size[n]; });
  if (wrapped != full.size) full = folded<Wide, Wide>(full.cells, full.size, wrapped);
  std::vector<Wide> sums;
  sums.reserve(cells_in(axes.outputs()));
  for (int64_t line = 0; line < deep.outputs * down.outputs; ++line) {
    const Wide* row = full.row(line / down.outputs + deep.shift, line % down.outputs + down.shift);
    for (int64_t x = 0; x < across.outputs; ++x)
      sums.push_back(row[(x + across.shift) % full.size[2]]);
  }
  return sums;
}

// One item of the batch, with the cells beyond its edges written out where they are not zeros.
template <class Cell>
class OneGrid {
 public:
  using Wide = std::conditional_t<std::is_same_v<RealOf<Cell>, float>, double, long double>;

  OneGrid(const Axes& axes, const Cell* grid, const Cell* kernel, Summing summing)
      : posed_(axes), axes_(axes), grid_(grid), kernel_(kernel), summing_(summing) {
    for (size_t n = 0; n < 3; ++n) {
      ConvolveAxis& axis = axes_[n];
      if (!axis.is_edged()) continue;
      lead_[n] = axis.taps - 1 - axis.shift;
      axis.extent = axis.outputs + axis.taps - 1;
      axis.shift = axis.taps - 1;
    }
  }

  // With each cell and each tap replaced by a real function of it.
  template <class OfCell, class OfTap>
  [[nodiscard]] std::vector<Wide> sums(const OfCell& of_cell, const OfTap& of_tap) const {
    Grid<Wide> grid{axes_.extents()};
    for (int64_t line = 0; line < grid.size[0] * grid.size[1]; ++line) {
      for (int64_t x = 0; x < grid.size[2]; ++x) {
        const Size index{line / grid.size[1], line % grid.size[1], x};
        const Size at = size_by(
            [&](int n) { return located(index[n] - lead_[n], posed_[n].extent, posed_[n].edge); });
        grid.cells[line * grid.size[2] + x] =
            of_cell(std::ranges::min(at) < 0 ? number_as<Cell>(posed_.value)
                                             : grid_[position_in(posed_.extents(), at)]);
      }
    }
    std::vector<Wide> taps(cells_in(axes_.taps()));
    std::transform(kernel_, kernel_ + taps.size(), taps.begin(), of_tap);
    const Size kept = size_by([&](int n) {
      return axes_[n].periodic != 0 ? std::min(axes_[n].taps, axes_[n].extent) : axes_[n].taps;
    });
    return real_sums(axes_, grid, folded<Wide, Wide>(taps, axes_.taps(), kept), summing_);
  }

  void write(Cell* out) const {
    const auto re = [](Cell z) { return std::real(z); };
    const auto im = [](Cell z) { return std::imag(z); };
    const auto narrow = [](Wide x) {
      return std::isnan(x) ? std::numeric_limits<RealOf<Cell>>::quiet_NaN()
                           : static_cast<RealOf<Cell>>(x);
    };
    if constexpr (is_complex_type<Cell>) {
      const std::array parts{sums(re, re), sums(im, im), sums(re, im), sums(im, re)};
      for (size_t n = 0; n < parts[0].size(); ++n)
        out[n] = {narrow(parts[0][n] - parts[1][n]), narrow(parts[2][n] + parts[3][n])};
    } else {
      std::ranges::transform(sums(re, re), out, narrow);
    }
  }

  void write_skipping(Cell nodata, Cell* out) const {
    const auto is_valid = [&](Cell cell) { return !std::isnan(cell) && cell != nodata; };
    const std::vector<Wide> values =
        sums([&](Cell cell) { return is_valid(cell) ? cell : 0; }, std::identity());
    const std::vector<Wide> weights = sums(is_valid, std::identity());
    const Wide total = std::accumulate(kernel_, kernel_ + cells_in(axes_.taps()), Wide{0});
    for (size_t n = 0; n < values.size(); ++n) {
      out[n] = static_cast<Cell>(values[n] / weights[n] * total);
      if (out[n] == nodata) out[n] = std::nextafter(nodata, std::copysign(Cell{INFINITY}, out[n]));
      if (std::abs(weights[n]) <= least_weight * std::abs(total)) out[n] = nodata;
    }
  }

 private:
  const Axes& posed_;
  Axes axes_;
  Size lead_{};
  const Cell* grid_;
  const Cell* kernel_;
  Summing summing_;
};

// The greatest L1 and L2 norms among `rows` equal stretches of an array, less its NaNs and markers.
std::array<double, 2> norms(const Array& array, int64_t rows = 1, double nodata = NAN) {
  std::array<double, 2> greatest{};
  visit_real(array.dtype(), [&]<class Real>(Real) {
    const auto all = array.values<const Real>();
    for (int64_t row = 0; row < rows; ++row) {
      long double sum = 0;
      long double squares = 0;
      for (const long double x : all.subspan(row * (all.size() / rows), all.size() / rows)) {
        if (std::isnan(x) || x == nodata) continue;
        sum += std::abs(x);
        squares += x * x;
      }
      greatest = {std::max(greatest[0], static_cast<double>(sum)),
                  std::max(greatest[1], static_cast<double>(std::sqrt(squares)))};
    }
  });
  return greatest;
}

}  // namespace

void ConvolveJob::reference(Inputs arrays, const Array& out, const Array* /*tally*/) const {
  if (out.count() == 0) return;
  const Axes& axes = pose_.axes;
  const Summing summing = cells_                             ? Summing::always
                          : method_ == COMPUTE_METHOD_DIRECT ? Summing::if_bearable
                                                             : Summing::if_quicker;
  visit_floating(out.dtype(), [&]<class Cell>(Cell) {
    for (int64_t i = 0; i < batch_.count; ++i) {
      const OneGrid<Cell> item(
          axes, &arrays[0].values<const Cell>()[batch_.grid_for(i) * cells_in(axes.extents())],
          &kernels_.values<const Cell>()[batch_.kernel_for(i) * cells_in(axes.taps())], summing);
      Cell* const own = &out.values<Cell>()[i * cells_in(axes.outputs())];
      if constexpr (is_complex_type<Cell>) {
        item.write(own);
      } else {
        cells_ ? item.write_skipping(static_cast<Cell>(nodata()), own) : item.write(own);
      }
    }
  });
}

// No value on the way exceeds a few times |x|_1 |k|_1, with the kernel as it is or with its largest
// tap at 1. Wrapping can repeat a cell 27 times, and other edges as often as a tile has cells.
void ConvolveJob::check_output(Inputs arrays, const Array& out) const {
  auto position = first_non_finite(out);
  if (position && cells_) {
    position = visit_real(out.dtype(), [&]<class Real>(Real) -> std::optional<int64_t> {
      const auto cells = out.values<const Real>();
      const auto found =
          std::ranges::find_if(cells, [&](Real x) { return std::isinf(x) && x != nodata(); });
      return found != cells.end() ? std::optional(found - cells.begin()) : std::nullopt;
    });
  }
  if (!position) return;
  const auto taps = static_cast<double>(cells_in(pose_.axes.taps()));
  const double gain = std::max(norms(kernels_, batch_.kernels)[0], taps);
  const double cells = norms(arrays[0], 1, nodata())[0] + std::abs(pose_.axes.value);
  const double repeats = std::ranges::any_of(pose_.axes, &ConvolveAxis::is_edged)
                             ? 27 * (taps + static_cast<double>(out.count()))
                             : 27;
  reject_non_finite(out, *position,
                    !(4 * repeats * cells * gain * smallest_normal(out.dtype()) < 1));
}

// A cyclic product through transforms of 2^m cells is off by at most about 12 m u |x|_2 |k|_2 in
// each cell, and 12 m u |x|_2 |k|_1 in the L2 norm: each of three transforms has m levels, and each
// level a rounded sum, product and twiddle. Overlapping tiles and edges repeat cells of x.
// The direct sum adds a rounding for each strip of taps, and complex products double them all. One
// bound serves every mode.
Tolerance ConvolveJob::tolerance(Inputs arrays) const {
  const Layout& out = outputs[0].dense;
  if (out.count() == 0) return {};
  const Route& route = own_route();
  double levels = 0;
  double repeats = route.fold != 0 ? 2 : 1;
  double strips = route.kind == COMPUTE_ROUTE_DIRECT ? 1 : 0;
  double cells = 1;
  double cells_read = 1;
  for (size_t n = 0; n < route.axes.size(); ++n) {
    const ConvolveAxis& axis = route.axes[n];
    // Library mode transforms the whole padded axis.
    levels += std::log2(static_cast<double>(std::max(axis.length, axis.extent + axis.taps)));
    if (axis.tiles > 1) repeats *= static_cast<double>(divide_up(axis.length, axis.step));
    if (axis.periodic != 0) repeats *= 4;
    strips *= static_cast<double>(n + 2 == route.axes.size() ? divide_up(axis.taps, 8) : axis.taps);
  }
  double folds = 1;
  for (const ConvolveAxis& axis : pose_.axes) {
    if (axis.period() != 0) folds *= static_cast<double>(divide_up(axis.taps, axis.period()));

    cells *= static_cast<double>(axis.extent);
    cells_read *= static_cast<double>(
        axis.is_edged() && axis.taps > 1 ? 2 * (axis.extent + axis.taps) : axis.extent);
  }
  const auto [kernel_l1, kernel_l2] = norms(kernels_, batch_.kernels);
  const double rounding = (12 * levels + 1 + folds + strips) * unit_roundoff(out.dtype) *
                          (is_complex(out.dtype) ? 2 : 1);
  const double underflow = smallest_normal(out.dtype) * (1 + kernel_l1) * std::exp2(levels / 2);
  const double greatest =
      norms(arrays[0], arrays[0].count(), nodata())[1] + std::abs(pose_.axes.value);
  // Each of the three sums in a mean is a direct one.
  if (cells_) return {{3 * rounding * kernel_l1 * greatest + underflow}};
  const double beyond =
      greatest * std::sqrt((cells_read - cells) * static_cast<double>(batch_.count));
  const double factor = rounding * std::sqrt(repeats * static_cast<double>(batch_.bank)) *
                        std::hypot(norms(arrays[0])[1], beyond);
  return {{factor * std::sqrt(folds) * kernel_l2 + underflow},
          factor * kernel_l1 + underflow * std::sqrt(static_cast<double>(out.count()))};
}

}  // namespace libcompute::core
