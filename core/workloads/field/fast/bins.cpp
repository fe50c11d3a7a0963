#include "workloads/field/fast/bins.hpp"

namespace libcompute::core::fast {

Bins::Bins(const Frame& frame, double side, Cloud some_targets, Cloud some_sources)
    : place{frame, {}, 1 / side},
      targets(std::move(some_targets)),
      sources(std::move(some_sources)) {
  const Bounds own = targets.bounds(frame);
  const Bounds others = sources.bounds(frame);
  for (size_t n = 0; n < 3; ++n) {
    const double low = std::max(own.low[n], others.low[n] - near_bins * side);
    const double high = std::min(own.high[n], others.high[n] + near_bins * side);
    place.corner[n] = low - (near_bins + 0.5) * side;
    counts[n] = static_cast<int64_t>(std::max(high - low, 0.0) / side) + 2 * near_bins + 2;
  }
  source_starts = sort(sources, 0);
  sort_targets();
}

Indices Bins::sort(Cloud& cloud, int64_t border) const {
  const int64_t outside = count_of(counts);
  Indices starts = cloud.sort(outside + 1, [&](const Vector& point) {
    const Cells bin = floor_of(place(point));
    for (size_t n = 0; n < 3; ++n) {
      if (bin[n] < border || bin[n] >= counts[n] - border) return outside;
    }
    return index_in(counts, bin);
  });
  cloud.indices.resize(starts[outside]);
  return starts;
}

void Bins::sort_targets() {
  target_starts = sort(targets, near_bins);
  filled.clear();
  for (int64_t first = 0, end = 0; first < targets.size(); first = end) {
    const Cells at = floor_of(place(targets[first]));
    end = target_starts[index_in(counts, at) + 1];
    if (const int64_t count = count_sources(at, 1, near_bins); count > 0)
      filled.push_back({at, first, end, count});
  }
}

// Calls `visit` with the first bin of each row, and its end.
template <class Visit>
void Bins::for_rows(const Cells& first, int64_t side, int64_t margin, const Visit& visit) const {
  const auto begin = [&](size_t n) { return std::max<int64_t>(first[n] - margin, 0); };
  const auto end = [&](size_t n) { return std::min(first[n] + side + margin, counts[n]); };
  for (int64_t z = begin(2); z < end(2); ++z) {
    for (int64_t y = begin(1); y < end(1); ++y)
      visit(index_in(counts, {begin(0), y, z}), index_in(counts, {end(0), y, z}));
  }
}

int64_t Bins::count_sources(const Cells& first, int64_t side, int64_t margin) const {
  int64_t count = 0;
  for_rows(first, side, margin,
           [&](int64_t bin, int64_t end) { count += source_starts[end] - source_starts[bin]; });
  return count;
}

Cloud Bins::sources_in(const Cells& first, int64_t side, int64_t margin) const {
  Cloud some{sources.all};
  for_rows(first, side, margin, [&](int64_t bin, int64_t end) {
    some.add(sources, source_starts[bin], source_starts[end]);
  });
  return some;
}

Cloud Bins::targets_in(const Cells& first, int64_t side, int64_t margin) const {
  Cloud some{targets.all};
  for_rows(first, side, margin, [&](int64_t bin, int64_t end) {
    some.add(targets, target_starts[bin], target_starts[end]);
  });
  return some;
}

}  // namespace libcompute::core::fast
