// From a stencil's options to its window.
#include "workloads/stencil/job.hpp"

namespace libcompute::core {
namespace {

constexpr double most_disk_cells = 0x1p28;

// A window of `rank` equal sides, whose cells count by the square of their distance from the
// centre.
template <class Counts>
Window round_window(int rank, int64_t reach, const Counts& counts) {
  Window window{Shape(rank, 2 * reach + 1)};
  const int64_t side = window.sides[0];
  window.footprint.resize(Box::of(window.sides).count());
  for (int64_t n = 0; n < std::ssize(window.footprint); ++n) {
    int64_t square = 0;
    for (int64_t axis = 0, rest = n; axis < rank; ++axis, rest /= side)
      square += (rest % side - reach) * (rest % side - reach);
    window.footprint[n] = counts(square) ? 1 : 0;
  }
  return window;
}

Window disk_of(double radius, int rank) {
  if (!(radius >= 0) || std::pow(2 * radius + 1, rank) > most_disk_cells)
    reject("disk is {}; it must be a radius of 0 or more, that spans at most 2^28 cells", radius);
  return round_window(rank, static_cast<int64_t>(radius), [&](int64_t square) {
    return static_cast<double>(square) <= radius * radius;
  });
}

Window ring_of(int32_t count, int rank) {
  if (count != 0 && count != 8 && count != 4 && count != 26 && count != 6)
    reject("neighbours is {}; it must be 8 or 4, or in a volume 26 or 6", count);
  if (count != 0) rank = count % 4 == 0 ? 2 : 3;
  const int64_t farthest = count == 4 || count == 6 ? 1 : 3;
  return round_window(rank, 1, [&](int64_t square) { return square > 0 && square <= farthest; });
}

Window without_origin(const compute_stencil_options& options, int rank, const Cells& cells,
                      const std::optional<Argument>& footprint) {
  const bool has_sides = options.window[0] != 0 || options.window[1] != 0 || options.depth != 0;
  const std::array given{options.neighbours != 0, has_sides, options.side != 0,
                         footprint.has_value(), options.has_disk != 0};
  if (std::ranges::count(given, true) > 1)
    reject("give only one of neighbours, a window size, a footprint and a disk");
  if (options.side != 0) return {Shape(rank, options.side)};
  if (options.depth != 0) return {{options.depth, options.window[0], options.window[1]}};
  if (has_sides) return {{options.window[0], options.window[1]}};
  if (options.has_disk != 0) return disk_of(options.disk, rank);
  if (!footprint) return ring_of(options.neighbours, rank);
  if (footprint->layout.rank() < 1 || footprint->layout.rank() > 3)
    footprint->reject_shape("it must have one, two or three dimensions");
  Window window{footprint->layout.shape, {}, cells.mask_of(*footprint)};
  if (std::ranges::count(window.footprint, 1) == 0)
    reject("{} has no non-zero cell", footprint->title());
  return window;
}

}  // namespace

Window window_for(const compute_stencil_options& options, const Argument& grid, const Cells& cells,
                  const std::optional<Argument>& footprint) {
  if (grid.layout.rank() == 0) grid.reject_shape("it must have at least one dimension");
  Window window = without_origin(options, std::min(grid.layout.rank(), 3), cells, footprint);
  const Shape& sides = window.sides;
  if (std::ranges::min(sides) < 1)
    reject("the window is {}; each side must be 1 or more", shape_text(sides));
  if (std::ssize(sides) > grid.layout.rank())
    grid.reject_shape(
        fmt::format("a window of {} needs {} dimensions", shape_text(sides), sides.size()));
  if (options.origin_rank != 0 && options.origin_rank != std::ssize(sides))
    reject("origin has {} indices; the window has {} dimensions", options.origin_rank,
           sides.size());
  for (size_t n = 0; n < sides.size(); ++n) {
    window.origin.push_back(options.origin_rank != 0 ? options.origin[n] : sides[n] / 2);
    if (window.origin[n] < 0 || window.origin[n] >= sides[n]) {
      reject("origin[{}] lies outside the window, which is {}", n, shape_text(sides));
    }
  }
  return window;
}

}  // namespace libcompute::core
