#include "workloads/field/fast/cloud.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace libcompute::core::fast {
namespace {

Vector across(const Vector& point, const Vector& axis) { return point - axis * dot(point, axis); }

// Of the points' offsets from `origin`, less their parts along `axis`.
Vector longest_offset(const Cloud& cloud, const Vector& origin, const Vector& axis) {
  Vector longest{};
  for (int64_t n = 0; n < cloud.size(); ++n) {
    const Vector offset = across(cloud[n] - origin, axis);
    if (dot(offset, offset) > dot(longest, longest)) longest = offset;
  }
  return longest;
}

}  // namespace

Frame Frame::along(const Vector& origin, size_t first, const Vector& direction, Vector hint) {
  if (!(length_of(direction) > 0)) return {origin};
  const Vector a = direction * (1 / length_of(direction));
  if (!(length_of(across(hint, a)) > length_of(hint) / 2))
    hint = std::abs(a[0]) < 0.7 ? Vector{1, 0, 0} : Vector{0, 1, 0};
  const Vector b = across(hint, a) * (1 / length_of(across(hint, a)));
  Frame frame{origin};
  frame.axes[first] = a;
  frame.axes[(first + 1) % 3] = b;
  frame.axes[(first + 2) % 3] = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                                 a[0] * b[1] - a[1] * b[0]};
  return frame;
}

Bounds Cloud::bounds(const Frame& frame) const {
  Bounds box;
  for (const uint32_t index : indices) box.add(frame(all[index]));
  return box;
}

Frame Cloud::fitted_frame() const {
  const Cloud some = sample(4096);
  const Vector end = some[0] + longest_offset(some, some[0], {});
  const Vector direction = longest_offset(some, end, {});
  return Frame::along(end, 0, direction,
                      longest_offset(some, end, Frame::along(end, 0, direction, {}).axes[0]));
}

Cloud Cloud::sample(int64_t count) const {
  if (count >= size()) return *this;
  Cloud some{all};
  for (int64_t n = 0; n < count; ++n) {
    const int64_t first = n * size() / count;
    const auto chance =
        static_cast<int64_t>(static_cast<uint64_t>(n + size()) * 0x9e3779b97f4a7c15 >> 32);
    some.indices.push_back(indices[first + (chance * ((n + 1) * size() / count - first) >> 32)]);
  }
  return some;
}

Indices Cloud::sort(int64_t keys, const std::function<int64_t(const Vector&)>& key_of) {
  Indices own(size());
  Indices starts(keys + 1);
  for (int64_t n = 0; n < size(); ++n) own[n] = key_of((*this)[n]);
  for (const uint32_t key : own) ++starts.at(key);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Indices sorted(size());
  for (int64_t n = size(); n-- > 0;) sorted[--starts[own[n]]] = indices[n];
  indices = std::move(sorted);
  return starts;
}

void Cloud::sort_in_space() {
  const auto bits = static_cast<int>(std::min<uint64_t>(std::bit_width(indices.size()) / 3, 7));
  const Bounds box = bounds();
  const double side = std::ranges::max(box.sides());
  if (side == 0) return;
  sort(int64_t{1} << 3 * bits, [&](const Vector& point) {
    int64_t key = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const auto cell =
          static_cast<int64_t>((point[axis] - box.low[axis]) / side * ((1 << bits) - 0.01));
      for (int bit = 0; bit < bits; ++bit) key |= (cell >> bit & 1) << (3 * bit + axis);
    }
    return key;
  });
}

}  // namespace libcompute::core::fast
