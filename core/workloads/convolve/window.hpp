// One grid of a convolution as its outputs see it: in three dimensions, and continued beyond its
// ends by its edge rule.
#pragma once

#include <libcompute/work.h>

#include <array>

#include "base/dtype.hpp"
#include "base/edges.hpp"
#include "base/extremes.hpp"

namespace libcompute::core {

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

// Where missing cells are skipped, a share of the kernel's total that counts as no weight at all.
inline constexpr double least_weight = 0x1p-100;

struct ConvolveAxis : compute_convolve_axis {
  int32_t edge = COMPUTE_EDGE_IGNORE;  // It is `periodic` just if this wraps.

  [[nodiscard]] int64_t period() const { return period_of(extent, edge); }
  // Whether it neither ends in zeros nor wraps.
  [[nodiscard]] bool is_edged() const { return edge != COMPUTE_EDGE_IGNORE && periodic == 0; }
};

struct ConvolveAxes : std::array<ConvolveAxis, 3> {
  std::complex<double> value;  // Beyond a constant edge.

  [[nodiscard]] Size extents() const {
    return size_by([&](int n) { return at(n).extent; });
  }
  [[nodiscard]] Size taps() const {
    return size_by([&](int n) { return at(n).taps; });
  }
  [[nodiscard]] Size outputs() const {
    return size_by([&](int n) { return at(n).outputs; });
  }
  [[nodiscard]] Extremes value_extremes() const {
    return {std::min({value.real(), value.imag(), 0.0}),
            std::max({value.real(), value.imag(), 0.0})};
  }
};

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
template <class Cell, class Visitor>
bool for_each_run(const ConvolveAxes& axes, const Cell* grid, const Block& block,
                  const Visitor& visitor) {
  const Size extents = axes.extents();
  const auto value = number_as<Cell>(axes.value);
  const auto begin = [&](int n) {
    return axes[n].edge != COMPUTE_EDGE_IGNORE ? 0 : std::max<int64_t>(-block.first[n], 0);
  };
  const auto end = [&](int n) {
    return axes[n].edge != COMPUTE_EDGE_IGNORE
               ? block.size[n]
               : std::min(block.size[n], extents[n] - block.first[n]);
  };
  const auto cell = [&](int n, int64_t at) {
    return located(at + block.first[n], extents[n], axes[n].edge);
  };
  for (int64_t z = begin(0); z < end(0); ++z) {
    for (int64_t y = begin(1); y < end(1); ++y) {
      for (int64_t x = begin(2), count = 0; x < end(2); x += count) {
        const Stretch cells =
            stretch_from(x + block.first[2], end(2) + block.first[2], extents[2], axes[2].edge);
        const Size index{cell(0, z), cell(1, y), cells.first};
        const bool is_beyond = std::ranges::min(index) < 0;
        count = cells.step == 1 && !is_beyond ? cells.count : 1;
        const std::span<const Cell> run(is_beyond ? &value : grid + position_in(extents, index),
                                        count);
        if (!visitor(run, position_in(block.size, {z, y, x}))) return false;
      }
    }
  }
  return true;
}

}  // namespace libcompute::core
