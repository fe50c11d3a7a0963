// The problem that the FFT peers solve: a convolution in 1 to 3 dimensions. Its kind is `same`,
// `circular`, `reflect`, or `rows` for a batch of circular ones, and may start with `complex-`.
#pragma once

#include "peers.hpp"

// A shape with ones in front.
struct Box {
  int64_t depth, rows, columns;

  explicit Box(const Shape& shape)
      : depth(shape.size() > 2 ? shape[0] : 1),
        rows(shape.size() > 1 ? shape[shape.size() - 2] : 1),
        columns(shape.back()) {}

  ANYWHERE int64_t lines() const { return depth * rows; }
  ANYWHERE int64_t cells() const { return lines() * columns; }
  // Reals in a line of the half spectrum.
  ANYWHERE int64_t spectrum_pitch() const { return columns / 2 * 2 + 2; }
};

// Where a tap lies in a transform's input, once the kernel's centre is moved to cell 0. The result
// then starts at cell 0 too.
ANYWHERE inline int64_t centred(int64_t tap, Box taps, Box padded, int64_t pitch) {
  const auto moved = [](int64_t at, int64_t extent, int64_t length) {
    return (at + length - (extent - 1) / 2) % length;
  };
  const int64_t line = tap / taps.columns;
  const int64_t z = moved(line / taps.rows, taps.depth, padded.depth);
  const int64_t y = moved(line % taps.rows, taps.rows, padded.rows);
  return (z * padded.rows + y) * pitch + moved(tap % taps.columns, taps.columns, padded.columns);
}

// The first number from `least` on that `step` divides, with no prime factor over `largest`.
inline int64_t smooth_from(int64_t least, int largest, int64_t step) {
  for (int64_t length = (least + step - 1) / step * step;; length += step) {
    int64_t rest = length;
    for (int factor = 2; factor <= largest; ++factor) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return length;
  }
}

struct Convolution {
  Shape grid;
  Shape taps;
  bool circular;
  bool reflects;
  int parts;  // Reals in a cell.
  Random values{1};
  Random kernel{2};

  explicit Convolution(const Problem& problem)
      : grid(problem.shapes.at(0)),
        taps(problem.shapes.at(1)),
        circular(problem.kind.ends_with("circular") || problem.kind == "rows"),
        reflects(problem.kind.ends_with("reflect")),
        parts(problem.kind.starts_with("complex-") ? 2 : 1) {
    if (problem.kind == "rows") taps.insert(taps.begin(), 1);
    require(grid.size() == taps.size() && grid.size() <= 3 &&
                std::equal(taps.begin(), taps.end(), grid.begin(), std::less_equal<>()),
            "fitting the kernel into one grid of 1 to 3 dimensions");
    expected_ = {direct_sum(0), direct_sum(count_of(grid) - 1)};
  }

  // Padded shapes that FFT libraries like, the likeliest first. `same` needs only half the kernel
  // as padding, since what wraps around falls outside the crop.
  std::vector<Shape> paddings() const {
    if (circular) return {grid};
    std::vector<Shape> shapes;
    for (const auto& [largest, step] :
         {std::pair{3, 8}, {7, 16}, {2, 2}, {5, 8}, {7, 2}, {5, 64}}) {
      Shape shape;
      for (size_t n = 0; n < grid.size(); ++n) {
        const int64_t least = grid[n] + (reflects ? taps[n] - 1 : taps[n] / 2);
        const int64_t length = smooth_from(least, largest, step);
        shape.push_back(2 * length > 3 * least ? smooth_from(least, 3, 2) : length);
      }
      if (std::find(shapes.begin(), shapes.end(), shape) == shapes.end()) shapes.push_back(shape);
    }
    return shapes;
  }

  // The real parts of the first and last outputs against direct sums. Those two show any wrong
  // wrapping.
  void check(double first, double last) const {
    const double bound = 1e-5 * std::sqrt(count_of(taps));
    require(std::abs(first - expected_.first) < bound && std::abs(last - expected_.second) < bound,
            "the convolution's check");
  }

 private:
  double direct_sum(int64_t cell) const {
    const Box box(grid), k(taps);
    const auto source = [&](int64_t at, int64_t tap, int64_t extent, int64_t tap_count) {
      const int64_t index = at + (tap_count - 1) / 2 - tap;
      if (index >= 0 && index < extent) return index;
      if (reflects) return index < 0 ? -1 - index : 2 * extent - 1 - index;
      return !circular ? -1 : index < 0 ? index + extent : index - extent;
    };
    double sum = 0;
    for (int64_t line = 0; line < k.lines(); ++line) {
      const int64_t z = source(cell / box.columns / box.rows, line / k.rows, box.depth, k.depth);
      const int64_t y = source(cell / box.columns % box.rows, line % k.rows, box.rows, k.rows);
      for (int64_t i = 0, column = cell % box.columns; i < k.columns && z >= 0 && y >= 0; ++i) {
        const int64_t x = source(column, i, box.columns, k.columns);
        if (x < 0) continue;
        const int64_t tap = (line * k.columns + i) * parts,
                      at = ((z * box.rows + y) * box.columns + x) * parts;
        sum += double{kernel[tap]} * values[at];
        if (parts == 2) sum -= double{kernel[tap + 1]} * values[at + 1];
      }
    }
    return sum;
  }

  std::pair<double, double> expected_;
};
