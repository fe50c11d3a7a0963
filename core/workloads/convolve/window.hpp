// One grid of a convolution as its outputs see it: in three dimensions, and continued beyond its
// ends by zeros or by wrapping around.
#pragma once

#include <libcompute/work.h>

#include <array>

#include "base/support.hpp"

namespace libcompute::core {

using ConvolveAxes = std::array<compute_convolve_axis, 3>;
using Size = std::array<int64_t, 3>;

template <class Of>
Size size_by(const Of& of) {
  return {of(0), of(1), of(2)};
}

inline int64_t cells_in(const Size& size) { return size[0] * size[1] * size[2]; }

// In C order.
inline Size index_in(const Size& size, int64_t position) {
  return {position / size[2] / size[1], position / size[2] % size[1], position % size[2]};
}

inline int64_t position_in(const Size& size, const Size& index) {
  return (index[0] * size[1] + index[1]) * size[2] + index[2];
}

struct Block {
  Size first;
  Size size;

  // How many blocks of `side` cover this one along each axis, and the one of them at `position`.
  [[nodiscard]] Size counts(const Size& side) const {
    return size_by([&](int n) { return divide_up(size[n], side[n]); });
  }
  [[nodiscard]] Block part(const Size& side, int64_t position) const {
    const Size index = index_in(counts(side), position);
    return {size_by([&](int n) { return first[n] + index[n] * side[n]; }),
            size_by([&](int n) { return std::min(side[n], size[n] - index[n] * side[n]); })};
  }
};

inline Block block_around(std::span<const Block> blocks) {
  Size first = blocks[0].first;
  Size end = first;
  for (const Block& block : blocks) {
    first = size_by([&](int n) { return std::min(first[n], block.first[n]); });
    end = size_by([&](int n) { return std::max(end[n], block.first[n] + block.size[n]); });
  }
  return {first, size_by([&](int n) { return end[n] - first[n]; })};
}

// The cells that these outputs are sums of.
inline Block cells_of(const ConvolveAxes& axes, const Block& outputs) {
  return {size_by([&](int n) { return outputs.first[n] + axes[n].shift - (axes[n].taps - 1); }),
          size_by([&](int n) { return outputs.size[n] + axes[n].taps - 1; })};
}

// Calls `visitor(cells, position)` for each run of the grid's cells in the block, with the place of
// its first in the block, for as long as that gives true. Zeros beyond the grid are left out.
template <class Real, class Visitor>
bool for_each_run(const ConvolveAxes& axes, const Real* grid, const Block& block,
                  const Visitor& visitor) {
  const Size extents = size_by([&](int n) { return axes[n].extent; });
  const auto begin = [&](int n) {
    return axes[n].periodic != 0 ? 0 : std::max<int64_t>(-block.first[n], 0);
  };
  const auto end = [&](int n) {
    return axes[n].periodic != 0 ? block.size[n]
                                 : std::min(block.size[n], extents[n] - block.first[n]);
  };
  const auto cell = [&](int n, int64_t at) {
    at += block.first[n];
    return at >= 0 && at < extents[n] ? at : (at % extents[n] + extents[n]) % extents[n];
  };
  for (int64_t z = begin(0); z < end(0); ++z) {
    for (int64_t y = begin(1); y < end(1); ++y) {
      for (int64_t x = begin(2), count = 0; x < end(2); x += count) {
        const Size index{cell(0, z), cell(1, y), cell(2, x)};
        count = std::min(end(2) - x, extents[2] - index[2]);
        const std::span<const Real> run(grid + position_in(extents, index), count);
        if (!visitor(run, position_in(block.size, {z, y, x}))) return false;
      }
    }
  }
  return true;
}

}  // namespace libcompute::core
