#include "base/box.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

#include "base/edges.hpp"

namespace libcompute::core {
namespace {

// Copies the parts of `box` that exist, one stretch of `axis` after another, to `to`.
void gather_axis(const Array& from, const Array& to, int32_t edge, size_t axis, const Box& box) {
  if (axis == box.begin.size()) return copy(from, to);
  const auto part = [axis](const Array& array, const Stretch& stretch) {
    Layout layout = array.layout();
    std::byte* const first = array.data() + stretch.first * layout.strides[axis];
    layout.shape[axis] = stretch.count;
    layout.strides[axis] *= stretch.step;
    return Array(layout, first);
  };
  for (int64_t at = box.begin[axis]; at < box.end[axis];) {
    const Stretch cells = stretch_from(at, box.end[axis], from.layout().shape[axis], edge);
    if (cells.first >= 0) {
      gather_axis(part(from, cells), part(to, {at - box.begin[axis], 1, cells.count}), edge,
                  axis + 1, box);
    }
    at += cells.count;
  }
}

}  // namespace

Box Box::at(const Shape& corner, const Shape& shape) {
  Box box{corner, corner};
  std::ranges::transform(corner, shape, box.end.begin(), std::plus<>());
  return box;
}

Shape Box::shape() const {
  Shape extents(begin.size());
  std::ranges::transform(end, begin, extents.begin(), std::minus<>());
  return extents;
}

int64_t Box::count() const {
  const Shape extents = shape();
  return std::accumulate(extents.begin(), extents.end(), int64_t{1}, std::multiplies<>());
}

bool Box::lies_within(const Shape& shape) const {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (begin[axis] < 0 || end[axis] > shape[axis]) return false;
  }
  return true;
}

Array view_of(const Array& array, const Box& box) {
  const Layout& layout = array.layout();
  return {{layout.dtype, box.shape(), layout.strides}, array.data() + layout.offset_of(box.begin)};
}

Array gathered(const Array& array, const Box& box, int32_t edge) {
  Array dense(Layout::dense(array.dtype(), box.shape(), array.layout().order()));
  if (edge == COMPUTE_EDGE_IGNORE) std::memset(dense.data(), 0, dense.layout().bytes());
  gather_axis(array, dense, edge, 0, box);
  return dense;
}

Cutter::Cutter(const Layout& out, std::vector<Cut> cuts, int64_t least_cells)
    : shape_(out.shape), cuts_(std::move(cuts)), axes_(shape_.size()) {
  std::iota(axes_.begin(), axes_.end(), 0);
  if (out.order() == Order::fortran) std::ranges::reverse(axes_);
  int64_t cells = 1;
  for (const size_t axis : axes_) cells *= std::min(cuts_[axis].grain, shape_[axis]);
  for (auto axis = axes_.rbegin(); axis != axes_.rend() && cells > 0; ++axis) {
    int64_t& grain = cuts_[*axis].grain;
    const int64_t others = cells / std::min(grain, shape_[*axis]);
    grain *= divide_up(least_cells, cells);
    cells = others * std::min(grain, shape_[*axis]);
  }
}

int64_t Cutter::grains(const Box& box, size_t axis) const {
  return divide_up(box.end[axis] - box.begin[axis], cuts_[axis].grain);
}

// Slabs of the slowest axis need no gathering, so it is cut for as long as halos add little.
std::optional<size_t> Cutter::axis_to_cut(const Box& box, int64_t ways) const {
  std::optional<size_t> best;
  double widest = 0;
  for (const size_t axis : axes_) {
    if (grains(box, axis) < 2) continue;
    const auto [grain, halo] = cuts_[axis];
    const int64_t extent = box.end[axis] - box.begin[axis];
    if (grains(box, axis) >= ways && extent / ways >= 16 * halo) return axis;
    const double width = static_cast<double>(extent) / static_cast<double>(std::max(grain, halo));
    if (width > widest) std::tie(best, widest) = std::pair(axis, width);
  }
  return best;
}

std::array<Box, 2> Cutter::cut(const Box& box, size_t axis, int64_t first_grains) const {
  std::array<Box, 2> halves{box, box};
  halves[0].end[axis] = halves[1].begin[axis] = box.begin[axis] + first_grains * cuts_[axis].grain;
  return halves;
}

std::optional<std::array<Box, 2>> Cutter::halve(const Box& box) const {
  const std::optional<size_t> axis = axis_to_cut(box, 2);
  return axis ? std::optional(cut(box, *axis, grains(box, *axis) / 2)) : std::nullopt;
}

Box Cutter::share(int64_t part, int64_t parts) const {
  Box box = Box::of(shape_);
  while (parts > 1) {
    // With several grains for each part, the shares differ little.
    const std::optional<size_t> axis = axis_to_cut(box, 8 * parts);
    if (!axis) break;
    const auto count = static_cast<double>(grains(box, *axis));
    const auto all = static_cast<double>(parts);
    const double first_grains =
        std::clamp(std::round(count * std::floor(all / 2) / all), 1.0, count - 1);
    const auto first_parts =
        static_cast<int64_t>(std::clamp(std::round(all * first_grains / count), 1.0, all - 1));
    const bool is_second = part >= first_parts;
    box = cut(box, *axis, static_cast<int64_t>(first_grains))[is_second ? 1 : 0];
    part -= is_second ? first_parts : 0;
    parts = is_second ? parts - first_parts : first_parts;
  }
  return part == 0 ? box : Box{{0}, {0}};
}

std::array<Box, 3> Cutter::least_boxes() const {
  std::array<Box, 3> boxes{Box::of(shape_), Box::of(shape_), Box::of(shape_)};
  for (const size_t axis : axes_) {
    const int64_t grain = std::min(cuts_[axis].grain, shape_[axis]);
    boxes[0].end[axis] = grain;
    boxes[1].begin[axis] = shape_[axis] / grain / 2 * grain;
    boxes[1].end[axis] = boxes[1].begin[axis] + grain;
    boxes[2].begin[axis] = (shape_[axis] - 1) / grain * grain;
  }
  return boxes;
}

}  // namespace libcompute::core
