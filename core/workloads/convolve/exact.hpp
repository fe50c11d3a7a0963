// A convolution with no error but the rounding of its result, whatever the range of its data.
//
// Cells and taps are whole multiples of their lowest bits, so the sums are integers. Transforms
// modulo a prime have no rounding, and give them modulo that prime. Enough primes for the largest
// sum then give the integers themselves, by the Chinese remainder theorem. The time grows with the
// range of the data: float32 takes 1 to 10 primes, and float64 up to 70.
#pragma once

#include <functional>

#include "base/array.hpp"
#include "workloads/convolve/window.hpp"

namespace libcompute::core {

// The shape `valid`, of dense 3-D arrays. `kernel` is of their kind in double precision, and `out`
// may have any strides. `poll` is called now and then, and may throw.
void convolve_exactly(const Array& grid, const Array& kernel, const Array& out,
                      const std::function<void()>& poll);

// The cells that it transforms.
double exact_effort(const Size& outputs, const Size& taps);

}  // namespace libcompute::core
