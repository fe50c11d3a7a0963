// Sets of points on the host, their boxes, and their sorting.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

namespace libcompute::core::fast {

using Vector = std::array<double, 3>;
using Indices = std::vector<uint32_t>;

inline double dot(const Vector& a, const Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
inline Vector operator+(const Vector& a, const Vector& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
inline Vector operator-(const Vector& a, const Vector& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
inline Vector operator*(const Vector& a, double b) { return {a[0] * b, a[1] * b, a[2] * b}; }
inline double length_of(const Vector& a) { return std::sqrt(dot(a, a)); }

using Cells = std::array<int64_t, 3>;  // x, y and z.

inline int64_t count_of(const Cells& cells) { return cells[0] * cells[1] * cells[2]; }
inline int64_t index_in(const Cells& cells, const Cells& at) {
  return (at[2] * cells[1] + at[1]) * cells[0] + at[0];
}
inline Cells floor_of(const Vector& at) {
  return {static_cast<int64_t>(std::floor(at[0])), static_cast<int64_t>(std::floor(at[1])),
          static_cast<int64_t>(std::floor(at[2]))};
}
inline Vector vector_of(const Cells& cells) {
  return {static_cast<double>(cells[0]), static_cast<double>(cells[1]),
          static_cast<double>(cells[2])};
}

// Perpendicular axes of length 1.
struct Frame {
  Vector origin{};
  std::array<Vector, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

  // Axis `first` is along `direction`, and the next one is as near to `hint` as it can be.
  static Frame along(const Vector& origin, size_t first, const Vector& direction, Vector hint);

  [[nodiscard]] Vector operator()(const Vector& point) const {
    const Vector own = point - origin;
    return {dot(axes[0], own), dot(axes[1], own), dot(axes[2], own)};
  }
};

// Gives points in cells or bins from a corner.
struct Place {
  Frame frame;
  Vector corner;
  double scale;

  Vector operator()(const Vector& point) const { return (frame(point) - corner) * scale; }
};

struct Bounds {
  Vector low{INFINITY, INFINITY, INFINITY};
  Vector high{-INFINITY, -INFINITY, -INFINITY};

  void add(const Vector& point) {
    for (size_t n = 0; n < 3; ++n) {
      low[n] = std::min(low[n], point[n]);
      high[n] = std::max(high[n], point[n]);
    }
  }
  [[nodiscard]] Vector sides() const { return high - low; }
  [[nodiscard]] Vector middle() const { return low + sides() * 0.5; }
  // In cubes of the side `least`, which a flat box still needs.
  [[nodiscard]] double volume(double least) const {
    const Vector own = sides() * (1 / least);
    return (own[0] + 1) * (own[1] + 1) * (own[2] + 1);
  }
};

// Some of the targets, or some of the sources.
struct Cloud {
  const Vector* all = nullptr;
  Indices indices;

  [[nodiscard]] int64_t size() const { return std::ssize(indices); }
  [[nodiscard]] const Vector& operator[](int64_t n) const { return all[indices[n]]; }
  [[nodiscard]] Bounds bounds(const Frame& frame = {}) const;
  // Adds the other's points from `first` to `end`.
  void add(const Cloud& other, int64_t first, int64_t end) {
    indices.insert(indices.end(), other.indices.begin() + first, other.indices.begin() + end);
  }
  // Its first axis is along a line of points, and its second in a plane of them.
  [[nodiscard]] Frame fitted_frame() const;
  // Up to `count` points, spread over the cloud in no rhythm that a lattice could have.
  [[nodiscard]] Cloud sample(int64_t count) const;

  // Sorts stably by a key below `keys`. Gives where the points of each key start, and their end.
  Indices sort(int64_t keys, const std::function<int64_t(const Vector&)>& key_of);
  // Puts neighbours side by side, along a Z-shaped curve.
  void sort_in_space();
};

}  // namespace libcompute::core::fast
