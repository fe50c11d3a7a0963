// Chooses the frame and the spacing of a block's grids.
#include "workloads/field/fast/grids.hpp"

namespace libcompute::core::fast {
namespace {

// Beyond this many cells, two floats no longer hold a squared distance.
constexpr double most_offset = 0x1p20;

constexpr double padded_cell_cost = 30;
constexpr double source_cell_cost = 100;

// Nothing if they would be too large.
std::optional<Grids> grids_for(const Split& split, const Bounds& targets, const Bounds& sources,
                               double spacing, const GridLimits& limits) {
  Grids grids{spacing, limits.coarser};
  double cells = 1;
  for (size_t n = 0; n < 3; ++n) {
    const double shift = std::floor((targets.low[n] - sources.low[n]) / spacing);
    const std::array spans{sources.sides()[n] / spacing,
                           (targets.high[n] - sources.low[n]) / spacing - shift};
    if (!(std::abs(shift) + spans[0] + spans[1] < most_offset)) return std::nullopt;
    grids.shift[n] = static_cast<int64_t>(shift);
    grids.sources[n] = round_up(static_cast<int64_t>(spans[0]) + 2, 4) +
                       (n == 0 ? 4 * split.segments : split.window);
    grids.targets[n] = static_cast<int64_t>(spans[1]) + 2 + split.window;
    grids.taps[n] = grids.sources[n] + grids.targets[n] - 1;
    cells *= static_cast<double>(grids.taps[n]);
  }
  return 1.2 * cells <= limits.cells ? std::optional(grids) : std::nullopt;
}

constexpr int spacings = 36;

// For each halving of the cells' volume, from a sample: the cost of the short part.
std::array<double, spacings> short_costs(const Split& split, const Frame& frame, double spacing,
                                         const Cloud& targets, const Cloud& sources) {
  const Cloud some = targets.sample(128);
  const Cloud others = sources.sample(8191);
  std::vector<Vector> places;
  for (int64_t n = 0; n < others.size(); ++n) places.push_back(frame(others[n]));
  const double scale = near_bins / ((near_bins + 0.5) * split.reach * spacing);
  const double most = most_target_cost(split);
  std::array<double, spacings> costs{};
  for (int64_t target = 0; target < some.size(); ++target) {
    const Vector own = frame(some[target]);
    std::array<double, spacings> counts{};
    for (const Vector& place : places) {
      const Vector apart = own - place;
      const double d =
          scale * std::max({std::abs(apart[0]), std::abs(apart[1]), std::abs(apart[2])});
      if (d < 1) ++counts[std::min(-1 - std::ilogb(d * d * d + 1e-30), spacings - 1)];
    }
    double within = 0;
    for (int n = spacings; n-- > 0;) {
      within +=
          counts[n] * static_cast<double>(sources.size()) / static_cast<double>(others.size());
      costs[n] += std::min(near_cost * within, most) * static_cast<double>(targets.size()) /
                  static_cast<double>(some.size());
    }
  }
  return costs;
}

Way way_in(const Frame& frame, const Accuracy& accuracy, Complex k, const Cloud& targets,
           const Cloud& sources, const GridLimits& limits) {
  const Split& split = accuracy.split;
  const Bounds own = targets.bounds(frame);
  const Bounds others = sources.bounds(frame);
  const double side = std::max(std::ranges::max(own.sides()), std::ranges::max(others.sides()));
  double spacing = std::min(side / 8, most_phase_per_cell / size_of(k));
  if (limits.coarser > 0) spacing = std::min(spacing, limits.coarser / 2);
  if (!(spacing > 0x1p-500)) return {};
  std::optional<std::array<double, spacings>> costs;
  Way best;
  for (int n = 0; n < spacings; ++n, spacing *= 0x1.965fea53d6e3dp-1) {  // The cube root of a half.
    const std::optional<Grids> grids = grids_for(split, own, others, spacing, limits);
    if (!grids) break;
    double cost = grids->cost() + point_cost(split, targets.size(), sources.size());
    if (cost >= std::min(limits.cost, best.cost)) break;
    if (!costs) costs = short_costs(split, frame, spacing, targets, sources);
    cost += (*costs)[n];
    if (cost >= best.cost) continue;
    best = {cost, grids->padded(), [=](Script& script, const Cloud& some, const Cloud& all) {
              write_grids(script, accuracy, frame, others.low, *grids, some, all);
            }};
  }
  return best;
}

}  // namespace

Grids Grids::of_tile(const Split& split, double coarser) {
  const auto ratio = static_cast<double>(split.ratio);
  const int64_t radius = round_up(static_cast<int64_t>(split.reach * ratio) + 1, 2);
  const int64_t side = 2 * radius + 4 + 4 * split.segments;
  const auto cube = [](int64_t n) { return Cells{n, n, n}; };
  return {coarser / ratio, coarser,      cube(side + 2 * radius),
          cube(side),      cube(radius), cube(2 * radius + 1)};
}

double Grids::padded() const {
  return 1.2 * static_cast<double>(std::max(count_of(taps), count_of(sources)));
}

double Grids::cost() const {
  return stage_cost + padded_cell_cost * padded() +
         source_cell_cost * static_cast<double>(count_of(sources));
}

Way grid_way(const Accuracy& accuracy, Complex k, const Cloud& targets, const Cloud& sources,
             const GridLimits& limits) {
  // A tilted line or plane needs a smaller grid in a frame of its own.
  const std::array frames{Frame{sources[0]}, sources.fitted_frame()};
  const Cloud some = sources.sample(4096);
  const double least = length_of(some.bounds().sides()) / 64;
  const bool turns =
      least > 0 && some.bounds(frames[1]).volume(least) < some.bounds().volume(least) / 2;
  return way_in(frames[turns ? 1 : 0], accuracy, k, targets, sources, limits);
}

}  // namespace libcompute::core::fast
