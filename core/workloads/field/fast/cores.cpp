// Finds tight clusters. A cube around one gets a grid that fits it, however small it is. Pairs that
// cross the cube's faces stay in the coarse short part, so the cube must leave few points outside.
#include "workloads/field/fast/bins.hpp"

namespace libcompute::core::fast {
namespace {

// A core's targets lie within this many bins of the one at which the search starts.
constexpr int64_t core_bins = 4;

// A cloud sorted by the cubes around a centre. Each cube's side is sqrt(2) times the last one's.
class Shells {
 public:
  static constexpr int count = 80;
  static constexpr int unit = 74;  // The cube that reaches 1 from the centre.

  Shells(Cloud cloud, const Place& place) : cloud_(std::move(cloud)) {
    starts_ = cloud_.sort(count, [&](const Vector& point) {
      const Vector at = place(point);
      return cube_of(std::max({std::abs(at[0]), std::abs(at[1]), std::abs(at[2])}));
    });
  }

  static double radius_of(int cube) { return std::sqrt(std::ldexp(1.0, cube - unit)); }
  // The smallest that holds a point so far from the centre.
  static int cube_of(double radius) {
    return std::clamp(std::ilogb(radius * radius + 0x1p-100) + 1 + unit, 0, count - 1);
  }

  [[nodiscard]] double within(int cube) const { return starts_[cube + 1]; }
  // Of the cube's points, and of those outside it: about how many are within 1 of its faces.
  [[nodiscard]] double just_inside(int cube) const {
    return within(cube) - (cube > unit ? within(cube_of(radius_of(cube) - 1) - 1) : 0);
  }
  [[nodiscard]] double just_outside(int cube) const {
    return within(cube_of(0.85 * (radius_of(cube) + 1))) - within(cube);
  }
  [[nodiscard]] Cloud part(int cube, bool inside) const {
    Cloud some{cloud_.all};
    some.add(cloud_, inside ? 0 : starts_[cube + 1], inside ? starts_[cube + 1] : cloud_.size());
    return some;
  }

 private:
  Cloud cloud_;
  Indices starts_;
};

Vector median_of(const Cloud& cloud, const Frame& frame) {
  Vector median;
  std::vector<double> values(cloud.size());
  for (size_t axis = 0; axis < 3; ++axis) {
    for (int64_t n = 0; n < cloud.size(); ++n) values[n] = frame(cloud[n])[axis];
    std::ranges::nth_element(values, values.begin() + cloud.size() / 2);
    median[axis] = values[cloud.size() / 2];
  }
  return median;
}

// The cheapest cube, if it costs well under `to_beat`.
std::optional<Core> best_core(const Shells& targets, const Shells& sources,
                              const Accuracy& accuracy, Complex k, double spacing, double to_beat) {
  std::optional<Core> best;
  double best_cost = 0.7 * to_beat;
  double last_crossing = INFINITY;
  for (int cube = 0; cube <= Shells::unit + 1; ++cube) {
    const double crossing = near_cost * (targets.just_inside(cube) * sources.just_outside(cube) +
                                         sources.just_inside(cube) * targets.just_outside(cube));
    // A larger cube costs more itself, so it must spare many of those pairs.
    if (crossing >= best_cost || crossing > last_crossing - best_cost / 16 ||
        2 * targets.within(cube) < targets.within(Shells::unit) ||
        2 * sources.within(cube) < sources.within(Shells::unit) ||
        targets.within(cube) * sources.within(cube) == 0)
      continue;
    last_crossing = crossing;
    Core core{targets.part(cube, true), sources.part(cube, true), sources.part(cube, false)};
    core.way =
        grid_way(accuracy, k, core.targets, core.sources,
                 {most_cells_for(core.targets, core.sources), best_cost - crossing, spacing});
    if (!(crossing + core.way.cost < best_cost)) continue;
    best_cost = crossing + core.way.cost;
    best = std::move(core);
  }
  return best;
}

}  // namespace

std::vector<Core> take_cores(Bins& bins, const Accuracy& accuracy, Complex k, double spacing) {
  const Split& split = accuracy.split;
  std::vector<Bins::Bin> seeds;
  std::ranges::copy_if(bins.filled, std::back_inserter(seeds), [&](const Bins::Bin& bin) {
    return near_cost * static_cast<double>(bin.neighbours) > 2 * point_cost(split, 1, 1) &&
           near_cost * static_cast<double>(bin.pairs()) > stage_cost / 2;
  });
  if (seeds.empty()) return {};
  std::ranges::stable_sort(seeds, std::greater(), &Bins::Bin::pairs);

  std::vector<Core> cores;
  std::vector<Cells> tried;
  std::vector<bool> taken(size_t{1} + std::ranges::max(bins.targets.indices));
  const auto is_taken = [&](uint32_t index) { return taken[index]; };
  for (const Bins::Bin& seed : seeds) {
    const auto is_beside = [&](const Cells& at) {
      return std::ranges::equal(at, seed.at,
                                [](int64_t a, int64_t b) { return std::abs(a - b) <= near_bins; });
    };
    if (std::ranges::any_of(tried, is_beside)) continue;
    tried.push_back(seed.at);
    const Frame& frame = bins.place.frame;
    const Place around{frame, median_of(bins.sources_in(seed.at, 1, near_bins).sample(1023), frame),
                       bins.place.scale / (near_bins + 0.5)};
    Cloud free = bins.targets_in(seed.at, 1, core_bins);
    std::erase_if(free.indices, is_taken);
    const Shells targets(std::move(free), around);
    const Shells sources(bins.sources_in(seed.at, 1, core_bins + near_bins), around);
    const double plain =
        targets.within(Shells::unit) *
        std::min(near_cost * static_cast<double>(seed.neighbours), most_target_cost(split));
    std::optional<Core> core = best_core(targets, sources, accuracy, k, spacing, plain);
    if (!core) continue;
    for (const uint32_t index : core->targets.indices) taken[index] = true;
    cores.push_back(std::move(*core));
  }
  if (std::erase_if(bins.targets.indices, is_taken) > 0) bins.sort_targets();
  return cores;
}

}  // namespace libcompute::core::fast
