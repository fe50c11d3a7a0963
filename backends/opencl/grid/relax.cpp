#include "opencl/grid/relax.hpp"

namespace libcompute::opencl {
namespace {

constexpr int64_t side = 32;  // As in relax.cl.

int64_t relax_group(const Planner& planner) {
  return std::bit_floor<uint64_t>(planner.group_size(256));
}

}  // namespace

bool Relax::uses_kernels(const Planner& planner, bool in_double) {
  return planner.tuning().kernels() == KernelSet::gpu && relax_group(planner) >= side &&
         (!in_double || planner.queue().hardware().info.has_float64 != 0);
}

LinearKernel Relax::build(const Planner& planner, Program rule, bool with_relax, const char* name) {
  if (with_relax) rule.files.emplace_back("relax");
  return planner.build_linear(std::move(rule), name, relax_group(planner));
}

Relax::Relax(Planner& planner, std::optional<Program> rule, const compute_grid& grid,
             int64_t planes, int64_t level_bytes, bool diagonals)
    : levels(planner.scratch(planes * grid.rows * grid.columns * level_bytes)),
      rows_(grid.rows),
      columns_(grid.columns),
      down_(divide_up(grid.rows, side)),
      across_(divide_up(grid.columns, side)),
      room_(std::bit_ceil<uint64_t>(planes * divide_up(down_, 2) * divide_up(across_, 2))),
      planes_(planes),
      diagonals_(diagonals),
      groups_(std::min<int64_t>(
          room_, int64_t{8} * std::max(planner.queue().hardware().info.compute_units, 1))) {
  if (!rule) return;
  relax_ = build(planner, *rule, true, "relax");
  wake_all_ = build(planner, *rule, true, "wake_all");
  counts_ = planner.scratch(12 * sizeof(uint32_t));
  rings_ = planner.scratch(4 * sizeof(uint32_t) * room_);
  waiting_ = planner.scratch(planes * down_ * across_ * sizeof(uint32_t));
}

bool Relax::run_rounds(const Runner& runner,
                       const std::function<void(uint32_t colour, uint32_t round)>& launch) {
  std::array<uint32_t, 12> counts{};
  runner.queue().write(counts_, 0, counts.data(), sizeof counts);
  runner.over(*wake_all_, planes_ * down_ * across_, down_, across_, room_, counts_, rings_,
              waiting_);
  // Natural terrain needs a fraction of these, and they take less time than the host would.
  const uint32_t most_rounds = 8 * (down_ + across_) + 16;
  for (uint32_t round = 0; round < most_rounds;) {
    // Each look costs a wait. It comes after an even number of rounds.
    for (const uint32_t look = round + (round == 0 ? 2 : 8); round < look; ++round) {
      for (uint32_t colour = 0; colour < 4; ++colour) launch(colour, round);
    }
    runner.queue().read(counts_, 0, counts.data(), sizeof counts);
    if (std::equal(counts.begin(), counts.begin() + 4, counts.begin() + 4)) return true;
    runner.reached(0, 1);
  }
  return false;
}

}  // namespace libcompute::opencl
