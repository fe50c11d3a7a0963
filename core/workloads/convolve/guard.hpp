// Keeps the small values of a convolution by transforms, whose noise follows the largest cells that
// a transform reads and not each output's own terms.
//
// Each unit is judged alone: the outputs of one tile, or of the two that share a transform, in one
// grid of the batch. No piece of a split call cuts a unit, and a transform gives the same bits
// everywhere, so the verdict and the result follow from the data alone.
//
// 1. The passes that look for NaNs also count the outputs under a thousand times the most that the
//    noise can be. Fewer than one in 32 is the usual case, and the unit stands.
// 2. Otherwise some non-zero outputs are summed on the host. The unit stands too, unless a quarter
//    of them lack three digits, or one in 32 is drowned: off by a thousandth of all its terms. Sums
//    of both signs pass near zero in any data, which is why the first share is the larger.
// 3. Otherwise it is computed again: by the direct sum on the device, where no terms cancel and
//    that is quick, and else exactly on the host (exact.hpp).
//
// Of complex values, the passes count the parts, and the larger part stands for the size.
//
// Where the cells and the taps are real and non-negative, a unit that stands has its negative
// outputs zeroed.
#pragma once

#include <functional>
#include <mutex>

#include "workloads/convolve/pose.hpp"

namespace libcompute::core {

class Guard {
 public:
  // How an axis is cut into units: every `grain` outputs. `cells` gives the first cell that the
  // transforms of the outputs from `first` on read, and the end of those cells.
  struct Cuts {
    int64_t grain = 1;
    std::function<std::array<int64_t, 2>(int64_t first, int64_t outputs)> cells;
  };

  // A job, or a piece of one with the place of its first output and cell in the whole.
  struct Part {
    ConvolveAxes axes;
    Batch batch;
    std::span<const int64_t> kernel_numbers;  // Among the whole's. Empty if it is the whole.
    Size first_output{};
    Size first_cell{};

    [[nodiscard]] int64_t kernel_for(int64_t output) const {
      const int64_t own = batch.kernel_for(output);
      return kernel_numbers.empty() ? own : kernel_numbers[own];
    }
  };

  // A kernel's extremes, and about the most by which it multiplies a signal not in tune with it.
  struct Kernel : Extremes {
    double gain = 0;
  };

  // `taps` gives the kernels for the job's working axes, in double precision, and is called only if
  // needed.
  Guard(std::array<Cuts, 3> cuts, std::span<const Kernel> kernels, std::function<Array()> taps);

  // Of each row.
  [[nodiscard]] static std::vector<Kernel> measure(const Array& kernels);
  [[nodiscard]] static Extremes extremes(const Array& array);

  // `cells` are the extremes of the grid. Calls `refuse` if an output is not finite, and says
  // whether it changed any.
  bool apply(const Part& part, const Array& grid, const Extremes& cells, const Array& out,
             const std::function<void()>& refuse, const Helpers& helpers) const;
  // What shows that `apply` would change nothing. It lasts as long as this does.
  [[nodiscard]] Screen screen(const Part& part, Dtype dtype) const;

 private:
  template <class Cell>
  class Unit;

  [[nodiscard]] const Array& reversed_taps() const;

  std::array<Cuts, 3> cuts_;
  std::span<const Kernel> kernels_;
  double greatest_gain_ = 0;
  std::function<Array()> make_taps_;
  mutable std::once_flag made_taps_;
  mutable Array taps_;
};

}  // namespace libcompute::core
