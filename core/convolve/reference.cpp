// The convolution on the host, and its error bound. It shares no arithmetic with the kernels: a
// direct sum where that is affordable, else a plain radix-2 transform, both in a wider type.
#include <bit>
#include <cmath>
#include <numbers>

#include "convolve/job.hpp"

namespace libcompute::core {
namespace {

using Axes = std::array<compute_convolve_axis, 2>;

template <class T>
struct Grid {
  int64_t rows;
  int64_t columns;
  std::vector<T> cells = std::vector<T>(rows * columns);

  T& at(int64_t y, int64_t x) { return cells[y * columns + x]; }
  [[nodiscard]] const T& at(int64_t y, int64_t x) const { return cells[y * columns + x]; }
};

// Adds each value onto the cell at its indices modulo the shape.
template <class T, class From>
Grid<T> folded(std::span<const From> values, int64_t width, int64_t rows, int64_t columns) {
  Grid<T> grid{rows, columns};
  for (int64_t y = 0; y < std::ssize(values) / width; ++y) {
    T* row = &grid.at(y % rows, 0);
    for (int64_t x = 0; x < width; ++x) row[x < columns ? x : x % columns] += values[y * width + x];
  }
  return grid;
}

template <class Wide>
Grid<Wide> direct_sum(const Grid<Wide>& grid, const Grid<Wide>& kernel) {
  Grid<Wide> full{grid.rows + kernel.rows - 1, grid.columns + kernel.columns - 1};
  for (int64_t y = 0; y < grid.rows; ++y) {
    for (int64_t v = 0; v < kernel.rows; ++v) {
      for (int64_t u = 0; u < kernel.columns; ++u) {
        const Wide tap = kernel.at(v, u);
        for (int64_t x = 0; x < grid.columns; ++x) full.at(y + v, x + u) += tap * grid.at(y, x);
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
Grid<Wide> cyclic_product(const Grid<Wide>& grid, const Grid<Wide>& kernel, int64_t rows,
                          int64_t columns) {
  using Complex = std::complex<Wide>;
  const auto both_axes = [&](Grid<Complex>& data, bool inverse) {
    transform<Wide>(data.cells, columns, 1, inverse);
    transform<Wide>(data.cells, rows, columns, inverse);
  };
  auto a = folded<Complex, Wide>(grid.cells, grid.columns, rows, columns);
  auto b = folded<Complex, Wide>(kernel.cells, kernel.columns, rows, columns);
  both_axes(a, false);
  both_axes(b, false);
  for (size_t i = 0; i < a.cells.size(); ++i) a.cells[i] = times(a.cells[i], b.cells[i]);
  both_axes(a, true);
  Grid<Wide> result{rows, columns};
  for (size_t i = 0; i < a.cells.size(); ++i) result.cells[i] = a.cells[i].real() / a.cells.size();
  return result;
}

// The full convolution, padded with zeros or, along a periodic axis, perhaps already wrapped.
template <class Wide>
Grid<Wide> full_convolution(const Grid<Wide>& grid, const Grid<Wide>& kernel, bool periodic) {
  const auto length = [&](uint64_t extent, uint64_t taps) {
    return static_cast<int64_t>(
        periodic && std::has_single_bit(extent) ? extent : std::bit_ceil(extent + taps - 1));
  };
  const int64_t rows = length(grid.rows, kernel.rows);
  const int64_t columns = length(grid.columns, kernel.columns);
  // A transformed cell costs about as much as 200 terms of the sum.
  const bool direct = std::ssize(kernel.cells) <= 200 * rows * columns / std::ssize(grid.cells);
  return direct ? direct_sum(grid, kernel) : cyclic_product(grid, kernel, rows, columns);
}

template <class Real, class Wide>
void convolve_one(const Axes& axes, std::span<const Real> values, const Grid<Wide>& kernel,
                  std::span<Real> out) {
  const auto& [down, across] = axes;
  const bool periodic = down.periodic != 0;
  Grid<Wide> full = full_convolution(
      folded<Wide>(values, across.extent, down.extent, across.extent), kernel, periodic);
  if (periodic) full = folded<Wide, Wide>(full.cells, full.columns, down.extent, across.extent);
  for (int64_t y = 0; y < down.outputs; ++y) {
    for (int64_t x = 0; x < across.outputs; ++x) {
      const Wide sum = full.at((y + down.shift) % full.rows, (x + across.shift) % full.columns);
      out[y * across.outputs + x] =
          std::isnan(sum) ? std::numeric_limits<Real>::quiet_NaN() : static_cast<Real>(sum);
    }
  }
}

// The L1 and L2 norms.
std::array<double, 2> norms(const Array& array) {
  long double sum = 0;
  long double squares = 0;
  visit_real(array.dtype(), [&]<class Real>(Real) {
    for (const long double x : array.values<const Real>()) {
      sum += std::abs(x);
      squares += x * x;
    }
  });
  return {static_cast<double>(sum), static_cast<double>(std::sqrt(squares))};
}

}  // namespace

void ConvolveJob::reference(Inputs arrays, const Array& out, const Array* /*tally*/) const {
  if (out.count() == 0) return;
  visit_real(out.dtype(), [&]<class Real>(Real) {
    using Wide = std::conditional_t<std::is_same_v<Real, float>, double, long double>;
    const auto kept = [](const compute_convolve_axis& axis) {
      return axis.periodic != 0 ? std::min(axis.taps, axis.extent) : axis.taps;
    };
    const auto kernel =
        folded<Wide>(kernel_.values<const Real>(), axes_[1].taps, kept(axes_[0]), kept(axes_[1]));
    const int64_t cells = arrays[0].count() / batch_;
    const int64_t outputs = out.count() / batch_;
    for (int64_t i = 0; i < batch_; ++i) {
      convolve_one(axes_, arrays[0].values<const Real>().subspan(i * cells, cells), kernel,
                   out.values<Real>().subspan(i * outputs, outputs));
    }
  });
}

// No value on the way exceeds a few times |x|_1 |k|_1, with the kernel as it is or with its largest
// tap at 1. Wrapping can repeat a cell nine times.
void ConvolveJob::check_output(Inputs arrays, const Array& out) const {
  const auto position = first_non_finite(out);
  if (!position) return;
  const double gain = std::max(norms(kernel_)[0], static_cast<double>(kernel_.count()));
  reject_non_finite(out, *position,
                    !(36 * norms(arrays[0])[0] * gain * smallest_normal(out.dtype()) < 1));
}

// A cyclic product through transforms of 2^m cells is off by at most about 12 m u |x|_2 |k|_2 in
// each cell, and 12 m u |x|_2 |k|_1 in the L2 norm: each of three transforms has m levels, and each
// level a rounded sum, product and twiddle. Overlapping tiles and wrapping repeat cells of x.
Tolerance ConvolveJob::tolerance(Inputs arrays) const {
  if (output.dense.count() == 0) return {};
  const Axes axes = working_axes();
  double levels = 0;
  double repeats = 1;
  double pieces = 1;
  double folds = 1;
  for (size_t n = 0; n < axes.size(); ++n) {
    const compute_convolve_axis& axis = axes[n];
    // Library mode transforms the whole padded axis.
    levels += std::log2(static_cast<double>(std::max(axis.length, axis.extent + axis.taps)));
    if (axis.tiles > 1) repeats *= static_cast<double>(divide_up(axis.length, axis.step));
    if (axis.periodic != 0) {
      repeats *= 4;
      folds *= static_cast<double>(divide_up(axes_[n].taps, axis.extent));
    }
    pieces *= static_cast<double>(axis.pieces);
  }
  const Dtype dtype = output.dense.dtype;
  const auto [kernel_l1, kernel_l2] = norms(kernel_);
  const double factor = (12 * levels + pieces + folds) * unit_roundoff(dtype) * std::sqrt(repeats) *
                        norms(arrays[0])[1];
  const double underflow = smallest_normal(dtype) * (1 + kernel_l1) * std::exp2(levels / 2);
  return {{factor * std::sqrt(pieces * folds) * kernel_l2 + underflow},
          factor * kernel_l1 + underflow * std::sqrt(static_cast<double>(output.dense.count()))};
}

}  // namespace libcompute::core
