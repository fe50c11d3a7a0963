#pragma once

#include "support/support.hpp"

namespace tests {

// For one axis, the outputs and the cell that each tap meets at each: -1 if there is none.
inline std::vector<std::vector<int64_t>> cells_met(int64_t n, int64_t k, int64_t origin,
                                                   ConvolveShape shape) {
  const bool full = shape == ConvolveShape::full;
  const bool valid = shape == ConvolveShape::valid;
  const int64_t shift = full ? 0 : valid ? k - 1 : origin;
  std::vector<std::vector<int64_t>> cells(full ? n + k - 1 : valid ? n - k + 1 : n);
  for (int64_t o = 0; o < std::ssize(cells); ++o) {
    for (int64_t i = o + shift; i > o + shift - k; --i) {
      cells[o].push_back(shape == ConvolveShape::circular ? (i % n + n) % n : i < n ? i : -1);
    }
  }
  return cells;
}

// The definition, in a wider type, for arrays of one rank in C order.
template <class Real = float>
Array defining_sum(const Array& grid, const Array& kernel, const ConvolveOptions& options) {
  Shape n = grid.shape();
  Shape size;
  std::vector<std::vector<std::vector<int64_t>>> met(3 - n.size(), {{0}});
  for (size_t axis = 0; axis < n.size(); ++axis) {
    const int64_t k = kernel.shape()[axis];
    met.push_back(cells_met(n[axis], k, options.origin.empty() ? (k - 1) / 2 : options.origin[axis],
                            options.shape));
    size.push_back(std::ssize(met.back()));
  }
  n.insert(n.begin(), 3 - n.size(), 1);
  Array out(COMPUTE_FLOAT64, size);
  const auto cells = grid.values<Real>();
  for (int64_t o = 0; o < out.count(); ++o) {
    const Real* tap = kernel.values<Real>().data();
    std::conditional_t<sizeof(Real) == 4, double, long double> sum = 0;
    for (const int64_t z : met[0][o / met[2].size() / met[1].size()]) {
      for (const int64_t y : met[1][o / met[2].size() % met[1].size()]) {
        for (const int64_t x : met[2][o % met[2].size()]) {
          if (z >= 0 && y >= 0 && x >= 0)
            sum += static_cast<decltype(sum)>(*tap) * cells[(z * n[1] + y) * n[2] + x];
          ++tap;
        }
      }
    }
    out.values<double>()[o] = static_cast<double>(sum);
  }
  return out;
}

}  // namespace tests
