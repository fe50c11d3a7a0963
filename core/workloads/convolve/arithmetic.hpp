// The convolution's arithmetic: route, lengths, radices, tiles and twiddles, from logical shapes
// alone. Any change here changes bits, and so raises the numerics revision.
#pragma once

#include <span>
#include <vector>

#include "workloads/convolve/window.hpp"

namespace libcompute::core {

// As in compute_convolve_work, without the roots.
struct Route {
  int64_t batch = 1;
  std::vector<ConvolveAxis> axes;
  int64_t kind = COMPUTE_ROUTE_TILES;
  int64_t fold = 0;
  std::vector<size_t> origins;  // Which of the posed axes these are, before any fold.
  bool is_complex = false;
  bool in_halves = false;

  // The part of a descriptor that it fixes.
  [[nodiscard]] compute_convolve_work work() const;
};

// `axes` end at `periodic`. Leading axes with one tap join the batch,
// and other axes with one tap and one cell are left out.
Route derive_route(int64_t batch, std::span<const ConvolveAxis> axes, bool is_complex,
                   int32_t method, int32_t mode);

// exp(-2 pi i n / length) for each n below `length`, as re, im.
std::vector<double> roots_of_unity(int64_t length);

}  // namespace libcompute::core
