// Which blocks of targets and sources a fast sum has.
#include "workloads/field/fast/stages.hpp"

namespace libcompute::core::fast {
namespace {

std::array<Cloud, 2> halves_of(const Cloud& cloud, const Bounds& box) {
  const Vector sides = box.sides();
  const size_t axis = std::ranges::max_element(sides) - sides.begin();
  std::array<Cloud, 2> halves{Cloud{cloud.all}, Cloud{cloud.all}};
  const double middle = box.middle()[axis];
  for (const uint32_t index : cloud.indices)
    halves[cloud.all[index][axis] > middle ? 1 : 0].indices.push_back(index);
  return halves;
}

struct Block {
  Cloud targets, sources;
  Way way;
  bool is_direct;
};

struct Choice {
  double cost = INFINITY;
  double cells = 0;
  std::vector<Block> blocks;
};

struct Chooser {
  Accuracy accuracy;
  Complex k;
  double direct_penalty;

  // Halving goes on while it leaves out empty space, and `patience` more times.
  [[nodiscard]] Choice choose(Cloud targets, Cloud sources, double to_beat, int depth,
                              int patience) const {
    const auto points = static_cast<double>(targets.size() + sources.size());
    const double most_cells = most_cells_for(targets, sources);
    Way best = direct_way(accuracy, targets, sources);
    best.cost *= direct_penalty;
    bool is_direct = true;
    const auto consider = [&](Way way) {
      if (way.write && way.cost < best.cost)
        std::tie(best, is_direct) = std::pair(std::move(way), false);
    };
    const Way far = far_way(accuracy, k, targets, sources);
    consider(far);
    consider(grid_way(accuracy, k, targets, sources, {most_cells, std::min(best.cost, to_beat)}));

    // The search takes a pass over the points for each halving, so it must have much to gain.
    const double fair_cost = 40 * stage_cost + 200 * accuracy.digits * accuracy.digits * points;
    if (best.cost > fair_cost && depth > 0) {
      if (!is_direct && best.cost < 5 * fair_cost) patience = 0;
      Choice parts = halved(targets, sources, std::min(best.cost, to_beat), depth,
                            patience + (far.cost < best.cost ? 1 : 0));
      if (parts.cost < 0.8 * best.cost && parts.cells <= most_cells) return parts;
    }
    Choice whole{best.cost, best.cells};
    whole.blocks.push_back({std::move(targets), std::move(sources), std::move(best), is_direct});
    return whole;
  }

  [[nodiscard]] Choice halved(const Cloud& targets, const Cloud& sources, double to_beat, int depth,
                              int patience) const {
    const std::array boxes{targets.bounds(), sources.bounds()};
    const bool of_targets = length_of(boxes[0].sides()) >= length_of(boxes[1].sides());
    const Bounds& box = boxes[of_targets ? 0 : 1];
    std::array<Cloud, 2> halves = halves_of(of_targets ? targets : sources, box);
    if (halves[1].size() == 0) return {};
    const double least = length_of(box.sides()) / 64;
    if (halves[0].bounds().volume(least) + halves[1].bounds().volume(least) >
        0.8 * box.volume(least))
      --patience;
    if (patience < 0) return {};
    Choice all{0};
    for (Cloud& half : halves) {
      Choice own = of_targets
                       ? choose(std::move(half), sources, to_beat - all.cost, depth - 1, patience)
                       : choose(targets, std::move(half), to_beat - all.cost, depth - 1, patience);
      all.cost += own.cost;
      all.cells += own.cells;
      if (all.cost >= to_beat) return {};
      std::ranges::move(own.blocks, std::back_inserter(all.blocks));
    }
    return all;
  }
};

}  // namespace

bool write_fast_sum(Script& script, double tolerance, const Cloud& targets, const Cloud& sources) {
  const FieldJob& job = script.problem().job;
  const compute_field_work& work = job.work();
  const int64_t order = work.has_dipoles + work.is_gradient;
  const Accuracy accuracy{.digits = 1 + static_cast<double>(order) - logarithm(tolerance),
                          .pair = pair_cost * (order > 0 ? 3 : 1)};
  // The direct sum's weight vectors share their pairs' work.
  const double sharing =
      order > 0 ? 1 : 0.25 + 0.75 / static_cast<double>(std::min<int64_t>(work.vectors, 8));
  const bool insists = job.options().method == COMPUTE_FIELD_FAST;
  const double to_beat = insists ? INFINITY : sharing * direct_way(accuracy, targets, sources).cost;
  const Choice choice = Chooser{accuracy, script.problem().k(), insists ? 1e3 : 1}.choose(
      targets, sources, to_beat, 12, 3);
  constexpr double checks = 8 * stage_cost;  // Of the positions and the sample, with their waits.
  if (std::ranges::all_of(choice.blocks, &Block::is_direct) || choice.cost + checks >= to_beat)
    return false;
  for (const Block& block : choice.blocks) block.way.write(script, block.targets, block.sources);
  return true;
}

}  // namespace libcompute::core::fast
