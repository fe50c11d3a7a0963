// Whether a convolution's digits are right: some outputs against their sums in long double, from
// the caller's own numbers and the axes as they were posed.
#include "base/random.hpp"
#include "workloads/convolve/job.hpp"

namespace libcompute::core {
namespace {

struct Sum {
  std::complex<double> value;
  double magnitudes;  // Of its terms.
};

// One output. If `skips`, cells that are NaN or `nodata` are left out.
template <class Cell>
Sum sum_at(const ConvolveAxes& axes, const Cell* grid, const Like<Cell, double>* taps,
           const Size& output, bool skips, double nodata) {
  using Wide = Like<Cell, long double>;
  const auto cell_at = [&](int n, int64_t tap) {
    return located(output[n] + axes[n].shift - tap, axes[n].extent, axes[n].edge);
  };
  const bool has_value = std::ranges::count(axes, COMPUTE_EDGE_CONSTANT, &ConvolveAxis::edge) > 0;
  Wide sum = 0;
  long double magnitudes = 0;
  long double weights = 0;
  long double total = 0;
  for (int64_t line = 0; line < axes[0].taps * axes[1].taps; ++line) {
    const int64_t z = cell_at(0, line / axes[1].taps);
    const int64_t y = cell_at(1, line % axes[1].taps);
    for (int64_t tap = 0; tap < axes[2].taps; ++tap, ++taps) {
      const int64_t x = cell_at(2, tap);
      const bool is_beyond = std::min({z, y, x}) < 0;
      total += std::real(*taps);
      if (is_beyond && !has_value) continue;
      const Cell cell =
          is_beyond ? number_as<Cell>(axes.value) : grid[position_in(axes.extents(), {z, y, x})];
      if (skips &&
          (std::isnan(std::real(cell)) || std::real(cell) == static_cast<RealOf<Cell>>(nodata)))
        continue;
      const Wide term = Wide(*taps) * Wide(cell);
      sum += term;
      magnitudes += std::abs(std::real(term)) + std::abs(std::imag(term));
      weights += std::real(*taps);
    }
  }
  const long double scale = !skips ? 1
                            : std::abs(weights) > 2 * least_weight * std::abs(total)
                                ? total / weights
                                : 0;
  return {std::complex<double>(sum * scale), static_cast<double>(magnitudes * scale)};
}

}  // namespace

void ConvolveJob::audit(Inputs arrays, const Array& out, double /*share*/) const {
  if (out.count() == 0) return;
  const Axes& axes = pose_.axes;
  Array grid = inputs[0].given.before_narrowing(arrays[0]);
  if (is_complex(out.dtype())) grid = grid.as(grid.layout().retyped(complex_of(grid.dtype())));
  // A marker is compared in the job's type.
  if (!std::isnan(nodata())) grid = arrays[0];
  const Array kernels =
      (wide_kernels_.data() != nullptr ? wide_kernels_ : kernels_).as(widest_like(out.dtype()));
  const Size extents = axes.extents();
  const Size outputs = axes.outputs();
  const Size taps = axes.taps();
  const int64_t draws = std::clamp<int64_t>((1 << 26) / cells_in(taps), 64, 256);
  Random random(2);
  const auto below = [&](int64_t end) { return static_cast<int64_t>(random.bits() % end); };
  DigitCount digits;
  visit_floating(grid.dtype(), [&]<class Cell>(Cell) {
    const auto cells = grid.values<const Cell>();
    const auto look_at = [&](int64_t in_batch, const Size& index) {
      const Sum sum = sum_at(
          axes, &cells[batch_.grid_for(in_batch) * cells_in(extents)],
          &kernels.values<const Like<Cell, double>>()[batch_.kernel_for(in_batch) * cells_in(taps)],
          index, cells_.has_value(), nodata());
      // A sum below the rounding of the caller's own numbers is zero, as on flat ground it should
      // be.
      if (std::abs(sum.value) <
          std::max(smallest_normal(out.dtype()), 2 * unit_roundoff(grid.dtype()) * sum.magnitudes))
        return;
      digits.add(out, in_batch * cells_in(outputs) + position_in(outputs, index), sum.value);
    };
    for (int64_t n = 0; n < std::min(draws, out.count()); ++n) {
      const int64_t position = out.count() <= draws ? n : below(out.count());
      look_at(position / cells_in(outputs), index_in(outputs, position % cells_in(outputs)));
    }
    if (digits.checked >= 16 || out.count() <= draws) return;
    // Most outputs are zero, so these are drawn from among those that a non-zero cell reaches.
    std::vector<int64_t> sources;
    for (int64_t at = 0, seen = 0; at < std::ssize(cells); ++at) {
      if (cells[at] == Cell{}) continue;
      const int64_t place = ++seen <= draws ? seen - 1 : below(seen);
      if (place < draws) (seen <= draws ? sources.emplace_back() : sources[place]) = at;
    }
    const int64_t run = batch_.count / batch_.kernels;
    for (int64_t n = 0; n < draws && !sources.empty(); ++n) {
      const int64_t source = sources[n % sources.size()];
      const int64_t own = source / cells_in(extents);
      const Size cell = index_in(extents, source % cells_in(extents));
      look_at((own / run * batch_.bank + n % batch_.bank) * run + own % run, size_by([&](int axis) {
                const int64_t at = cell[axis] - axes[axis].shift + below(taps[axis]);
                return located(at, outputs[axis],
                               axes[axis].periodic != 0 ? COMPUTE_EDGE_WRAP : COMPUTE_EDGE_NEAREST);
              }));
    }
  });
  if (2 * digits.lacking <= digits.checked) return;
  const bool is_plain =
      method_ == COMPUTE_METHOD_FFT || (method_ == COMPUTE_METHOD_AUTO && cells_in(taps) > 64);
  reject_digits(digits, out,
                is_plain ? "A plain transform loses small values, so use the method auto (in a "
                           "plan, with check_values) or double precision"
                         : cancellation_advice(out.dtype()));
}

}  // namespace libcompute::core
