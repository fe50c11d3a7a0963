// Whether a convolution's digits are right: some outputs against their sums in long double, from
// the caller's own numbers and the axes as they were posed.
#include "base/random.hpp"
#include "workloads/convolve/job.hpp"

namespace libcompute::core {
namespace {

// One output, and the sum of its terms' magnitudes.
template <class Cell>
std::array<double, 2> sum_at(const ConvolveAxes& axes, std::span<const Cell> grid,
                             std::span<const double> taps, const Size& output) {
  const auto cell_at = [&](int n, int64_t tap) -> int64_t {
    const int64_t extent = axes[n].extent;
    const int64_t at = output[n] + axes[n].shift - tap;
    if (at >= 0 && at < extent) return at;
    return axes[n].periodic != 0 ? (at % extent + extent) % extent : -1;
  };
  long double sum = 0;
  long double magnitudes = 0;
  for (int64_t line = 0; line < axes[0].taps * axes[1].taps; ++line) {
    const int64_t z = cell_at(0, line / axes[1].taps);
    const int64_t y = cell_at(1, line % axes[1].taps);
    for (int64_t tap = 0; z >= 0 && y >= 0 && tap < axes[2].taps; ++tap) {
      const int64_t x = cell_at(2, tap);
      if (x < 0) continue;
      const long double term = static_cast<long double>(taps[line * axes[2].taps + tap]) *
                               grid[(z * axes[1].extent + y) * axes[2].extent + x];
      sum += term;
      magnitudes += std::abs(term);
    }
  }
  return {static_cast<double>(sum), static_cast<double>(magnitudes)};
}

}  // namespace

void ConvolveJob::audit(Inputs arrays, const Array& out, double /*share*/) const {
  if (out.count() == 0) return;
  const Array grid = inputs[0].given.before_narrowing(arrays[0]);
  // A piece's kernel may be trimmed or folded, and then only the narrowed one fits its axes.
  const Array kernel =
      (wide_kernel_ && wide_kernel_->layout.count() == kernel_.count() ? wide_kernel_->host()
                                                                       : kernel_)
          .as(COMPUTE_FLOAT64);
  const Size extents = size_by([&](int n) { return axes_[n].extent; });
  const Size outputs = size_by([&](int n) { return axes_[n].outputs; });
  const Size taps = size_by([&](int n) { return axes_[n].taps; });
  const int64_t draws = std::clamp<int64_t>((1 << 26) / kernel.count(), 64, 256);
  Random random(2);
  const auto below = [&](int64_t end) { return static_cast<int64_t>(random.bits() % end); };
  DigitCount digits;
  visit_real(grid.dtype(), [&]<class Cell>(Cell) {
    const auto cells = grid.values<const Cell>();
    const auto look_at = [&](int64_t in_batch, const Size& index) {
      const auto [sum, magnitudes] = sum_at(axes_, cells.subspan(in_batch * cells_in(extents)),
                                            kernel.values<const double>(), index);
      // A sum below the rounding of the caller's own numbers is zero, as on flat ground it should
      // be.
      if (std::abs(sum) <
          std::max(smallest_normal(out.dtype()), 2 * unit_roundoff(grid.dtype()) * magnitudes))
        return;
      digits.add(out, in_batch * cells_in(outputs) + position_in(outputs, index), sum);
    };
    for (int64_t n = 0; n < std::min(draws, out.count()); ++n) {
      const int64_t position = out.count() <= draws ? n : below(out.count());
      look_at(position / cells_in(outputs), index_in(outputs, position % cells_in(outputs)));
    }
    if (digits.checked >= 16 || out.count() <= draws) return;
    // Most outputs are zero, so these are drawn from among those that a non-zero cell reaches.
    std::vector<int64_t> sources;
    for (int64_t at = 0, seen = 0; at < std::ssize(cells); ++at) {
      if (cells[at] == 0) continue;
      const int64_t place = ++seen <= draws ? seen - 1 : below(seen);
      if (place < draws) (seen <= draws ? sources.emplace_back() : sources[place]) = at;
    }
    for (int64_t n = 0; n < draws && !sources.empty(); ++n) {
      const int64_t source = sources[n % sources.size()];
      const Size cell = index_in(extents, source % cells_in(extents));
      look_at(source / cells_in(extents), size_by([&](int axis) {
                const int64_t at = cell[axis] - axes_[axis].shift + below(taps[axis]);
                const int64_t count = outputs[axis];
                return axes_[axis].periodic != 0 ? (at % count + count) % count
                                                 : std::clamp<int64_t>(at, 0, count - 1);
              }));
    }
  });
  if (2 * digits.lacking <= digits.checked) return;
  const bool is_plain =
      method_ == COMPUTE_METHOD_FFT || (method_ == COMPUTE_METHOD_AUTO && kernel_.count() > 64);
  reject_digits(digits, out,
                is_plain ? "A plain transform loses small values, so use the method auto (in a "
                           "plan, with check_values) or double precision"
                         : cancellation_advice(out.dtype()));
}

}  // namespace libcompute::core
