// The convolution on the host, and its error bound. It shares no arithmetic with the kernels: a
// direct sum where that is affordable, else a plain radix-2 transform, both in a wider type.
#include <bit>
#include <cmath>
#include <numbers>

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

// The full convolution, padded with zeros or, along a periodic axis, perhaps already wrapped.
template <class Wide>
Grid<Wide> full_convolution(const Grid<Wide>& grid, const Grid<Wide>& kernel, const Axes& axes,
                            bool direct) {
  const Size size = size_by([&](int axis) {
    const auto extent = static_cast<uint64_t>(grid.size[axis]);
    return static_cast<int64_t>(axes[axis].periodic != 0 && std::has_single_bit(extent)
                                    ? extent
                                    : std::bit_ceil(extent + kernel.size[axis] - 1));
  });
  // Even the direct method gets transforms where its sum would take minutes.
  direct &= cells_in(kernel.size) <= (int64_t{1} << 33) / cells_in(grid.size);
  // A transformed cell costs about as much as 200 terms of the sum.
  direct |= cells_in(kernel.size) <= 200 * cells_in(size) / cells_in(grid.size);
  return direct ? direct_sum(grid, kernel) : cyclic_product(grid, kernel, size);
}

template <class Real, class Wide>
void convolve_one(const Axes& axes, std::span<const Real> values, const Grid<Wide>& kernel,
                  bool direct, Real* out) {
  const auto& [deep, down, across] = axes;
  const Size extents{deep.extent, down.extent, across.extent};
  Grid<Wide> full = full_convolution(folded<Wide>(values, extents, extents), kernel, axes, direct);
  const Size wrapped =
      size_by([&](int n) { return axes[n].periodic != 0 ? extents[n] : full.size[n]; });
  if (wrapped != full.size) full = folded<Wide, Wide>(full.cells, full.size, wrapped);
  for (int64_t line = 0; line < deep.outputs * down.outputs; ++line) {
    const Wide* row = full.row(line / down.outputs + deep.shift, line % down.outputs + down.shift);
    for (int64_t x = 0; x < across.outputs; ++x) {
      const Wide sum = row[(x + across.shift) % full.size[2]];
      *out++ = std::isnan(sum) ? std::numeric_limits<Real>::quiet_NaN() : static_cast<Real>(sum);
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
    const Size taps = size_by([&](int n) { return axes_[n].taps; });
    const Size kept = size_by([&](int n) {
      return axes_[n].periodic != 0 ? std::min(taps[n], axes_[n].extent) : taps[n];
    });
    const auto kernel = folded<Wide>(kernel_.values<const Real>(), taps, kept);
    const int64_t cells = arrays[0].count() / batch_;
    const int64_t outputs = out.count() / batch_;
    for (int64_t i = 0; i < batch_; ++i) {
      convolve_one(axes_, arrays[0].values<const Real>().subspan(i * cells, cells), kernel,
                   method_ == COMPUTE_METHOD_DIRECT, &out.values<Real>()[i * outputs]);
    }
  });
}

// No value on the way exceeds a few times |x|_1 |k|_1, with the kernel as it is or with its largest
// tap at 1. Wrapping can repeat a cell 27 times.
void ConvolveJob::check_output(Inputs arrays, const Array& out) const {
  const auto position = first_non_finite(out);
  if (!position) return;
  const double gain = std::max(norms(kernel_)[0], static_cast<double>(kernel_.count()));
  reject_non_finite(out, *position,
                    !(108 * norms(arrays[0])[0] * gain * smallest_normal(out.dtype()) < 1));
}

// A cyclic product through transforms of 2^m cells is off by at most about 12 m u |x|_2 |k|_2 in
// each cell, and 12 m u |x|_2 |k|_1 in the L2 norm: each of three transforms has m levels, and each
// level a rounded sum, product and twiddle. Overlapping tiles and wrapping repeat cells of x.
// The direct sum adds a rounding for each strip of taps. One bound serves every mode.
Tolerance ConvolveJob::tolerance(Inputs arrays) const {
  if (outputs[0].dense.count() == 0) return {};
  const Route& route = own_route();
  double levels = 0;
  double repeats = route.fold != 0 ? 2 : 1;
  double strips = route.kind == COMPUTE_ROUTE_DIRECT ? 1 : 0;
  for (size_t n = 0; n < route.axes.size(); ++n) {
    const compute_convolve_axis& axis = route.axes[n];
    // Library mode transforms the whole padded axis.
    levels += std::log2(static_cast<double>(std::max(axis.length, axis.extent + axis.taps)));
    if (axis.tiles > 1) repeats *= static_cast<double>(divide_up(axis.length, axis.step));
    if (axis.periodic != 0) repeats *= 4;
    strips *= static_cast<double>(n + 2 == route.axes.size() ? divide_up(axis.taps, 8) : axis.taps);
  }
  double folds = 1;
  for (const compute_convolve_axis& axis : axes_) {
    if (axis.periodic != 0) folds *= static_cast<double>(divide_up(axis.taps, axis.extent));
  }
  const Dtype dtype = outputs[0].dense.dtype;
  const auto [kernel_l1, kernel_l2] = norms(kernel_);
  const double factor = (12 * levels + 1 + folds + strips) * unit_roundoff(dtype) *
                        std::sqrt(repeats) * norms(arrays[0])[1];
  const double underflow = smallest_normal(dtype) * (1 + kernel_l1) * std::exp2(levels / 2);
  return {
      {factor * std::sqrt(folds) * kernel_l2 + underflow},
      factor * kernel_l1 + underflow * std::sqrt(static_cast<double>(outputs[0].dense.count()))};
}

}  // namespace libcompute::core
