// The convolution's arithmetic: lengths, radices, tiles and twiddles, from logical shapes alone.
// Any change here changes bits, and so raises the numerics revision.
#pragma once

#include <libcompute/work.h>

#include <vector>

namespace libcompute::core {

// Fills in the rest of `axis` from its extent, taps, outputs, shift and periodic, except `roots`.
void derive_arithmetic(compute_convolve_axis& axis);

// exp(-2 pi i n / length) for each n below `length`, as re, im.
std::vector<double> roots_of_unity(int64_t length);

}  // namespace libcompute::core
