// The convolution's arithmetic: route, lengths, radices, tiles and twiddles, from logical shapes
// alone. Any change here changes bits, and so raises the numerics revision.
#pragma once

#include <libcompute/work.h>

#include <span>
#include <vector>

namespace libcompute::core {

// As in compute_convolve_work, without the roots.
struct Route {
  int64_t batch = 1;
  std::vector<compute_convolve_axis> axes;
  int64_t kind = COMPUTE_ROUTE_TILES;
  int64_t fold = 0;
  std::vector<size_t> origins;  // Which of the posed axes these are, before any fold.
};

// `axes` end at `periodic`, and every tap meets the grid. Leading axes with one tap join the batch,
// and other axes with one tap and one cell are left out.
Route derive_route(int64_t batch, std::span<const compute_convolve_axis> axes, int32_t method,
                   int32_t mode);

// exp(-2 pi i n / length) for each n below `length`, as re, im.
std::vector<double> roots_of_unity(int64_t length);

}  // namespace libcompute::core
