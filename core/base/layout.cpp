#include "base/layout.hpp"

#include <fmt/ranges.h>

#include <numeric>

namespace libcompute::core {
namespace {

// Leaves room for sums of offsets and sizes in 64 bits.
constexpr int64_t max_bytes = int64_t{1} << 56;

}  // namespace

Layout Layout::dense(Dtype dtype, Shape shape, Order order) {
  Layout layout{dtype, std::move(shape), {}};
  layout.strides.resize(layout.shape.size());
  int64_t stride = element_bytes(dtype);
  for (int n = 0; n < layout.rank(); ++n) {
    const int axis = order == Order::c ? layout.rank() - 1 - n : n;
    const int64_t extent = std::max<int64_t>(layout.shape[axis], 1);
    if (extent > max_bytes / stride) {
      reject("an array of shape {} is too large to address", shape_text(layout.shape));
    }
    layout.strides[axis] = stride;
    stride *= extent;
  }
  return layout;
}

Layout Layout::ordered(Dtype dtype, const Shape& shape, const Shape& axes) {
  Shape extents;
  for (const int64_t axis : axes) extents.push_back(shape[axis]);
  const Layout in_memory = dense(dtype, extents);
  Layout layout{dtype, shape, Shape(shape.size())};
  for (size_t n = 0; n < axes.size(); ++n) layout.strides[axes[n]] = in_memory.strides[n];
  return layout;
}

Layout Layout::retyped(Dtype other) const {
  Layout layout{other, shape, strides};
  for (int64_t& stride : layout.strides)
    stride = stride / element_bytes(dtype) * element_bytes(other);
  return layout;
}

int64_t Layout::count() const {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

int64_t Layout::lowest() const {
  if (count() == 0) return 0;
  int64_t sum = 0;
  for (int axis = 0; axis < rank(); ++axis) {
    sum += std::min<int64_t>(strides[axis] * (shape[axis] - 1), 0);
  }
  return sum;
}

int64_t Layout::highest() const {
  if (count() == 0) return 0;
  int64_t sum = element_bytes(dtype);
  for (int axis = 0; axis < rank(); ++axis) {
    sum += std::max<int64_t>(strides[axis] * (shape[axis] - 1), 0);
  }
  return sum;
}

int64_t Layout::offset_of(const Shape& index) const {
  return std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0});
}

Order Layout::order() const {
  Shape steps;
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] > 1) steps.push_back(std::abs(strides[axis]));
  }
  if (steps.size() < 2) steps = strides;
  return steps.size() >= 2 && steps.front() < steps.back() ? Order::fortran : Order::c;
}

bool Layout::matches(const Layout& other) const {
  if (dtype != other.dtype || shape != other.shape) return false;
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != other.strides[axis]) return count() == 0;
  }
  return true;
}

bool Layout::overlaps_itself() const {
  if (count() == 0) return false;
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] > 1) axes.emplace_back(std::abs(strides[axis]), shape[axis]);
  }
  std::sort(axes.begin(), axes.end());
  int64_t reach = element_bytes(dtype);
  for (const auto& [stride, extent] : axes) {
    if (stride < reach) return true;
    reach += stride * (extent - 1);
  }
  return false;
}

Shape Layout::index_of(int64_t position) const {
  Shape index(shape.size());
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] > 1)
      index[axis] = position * element_bytes(dtype) / strides[axis] % shape[axis];
  }
  return index;
}

std::string Layout::index_text(int64_t position) const {
  return shape.empty() ? "" : fmt::format("[{}]", fmt::join(index_of(position), ", "));
}

compute_array Layout::to_c(int64_t offset) const {
  compute_array array{};
  array.offset = offset;
  array.dtype = dtype;
  array.rank = rank();
  array.order = COMPUTE_STRIDED;
  std::copy(shape.begin(), shape.end(), array.shape);
  std::copy(strides.begin(), strides.end(), array.strides);
  return array;
}

compute_array Layout::dense_to_c() const {
  compute_array array = to_c();
  array.order = order() == Order::c ? COMPUTE_C_ORDER : COMPUTE_FORTRAN_ORDER;
  return array;
}

std::string shape_text(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

}  // namespace libcompute::core
