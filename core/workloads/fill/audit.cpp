// A fill with an epsilon against its defining equation, cell by cell. The host does that fill by
// the reference's own code, so a second run would prove nothing. Since every step rises, the
// equation has one solution on the cells that reach an outlet.
#include "workloads/fill/job.hpp"

namespace libcompute::core {
namespace {

template <class T>
class Equation {
 public:
  Equation(const compute_fill_work& work, double epsilon, std::span<const T> ground,
           std::span<const T> water)
      : work_(work),
        epsilon_(static_cast<T>(epsilon)),
        ground_(ground),
        water_(water),
        outlet_(ground.size()) {
    const bool walls = work.holes == COMPUTE_HOLES_WALL;
    const std::vector<bool> draining =
        joined(false, [&](int64_t cell) { return !walls || on_border(cell); });
    for (int64_t cell = 0; cell < std::ssize(ground); ++cell) {
      bool drains = on_border(cell);
      around(cell, [&](int64_t other) { drains |= draining[other]; });
      outlet_[cell] = work.outlets != nullptr ? work.outlets[cell] != 0 : drains;
    }
    reached_ = joined(true, [&](int64_t cell) { return outlet_[cell]; });
  }

  [[nodiscard]] T right_side(int64_t cell) const {
    if (!reached_[cell] || outlet_[cell]) return ground_[cell];
    T lowest = INFINITY;
    around(cell, [&](int64_t other) {
      if (reached_[other]) lowest = std::min(lowest, water_[other]);
    });
    T step = std::max(lowest + epsilon_, std::nextafter(lowest, T{INFINITY}));
    if (is_missing(step, work_.grid)) step = std::nextafter(step, T{INFINITY});
    return std::max(ground_[cell], step);
  }

 private:
  [[nodiscard]] bool on_border(int64_t cell) const {
    const auto [row, column] = std::div(cell, work_.grid.columns);
    return row == 0 || column == 0 || row + 1 == work_.grid.rows ||
           column + 1 == work_.grid.columns;
  }

  template <class Visitor>
  void around(int64_t cell, const Visitor& visitor) const {
    constexpr std::array<std::array<int, 2>, 8> steps{
        {{0, 1}, {1, 0}, {0, -1}, {-1, 0}, {1, 1}, {1, -1}, {-1, 1}, {-1, -1}}};
    const auto [row, column] = std::div(cell, work_.grid.columns);
    for (const auto& [down, across] : std::span(steps).first(work_.neighbours)) {
      if (row + down < 0 || row + down >= work_.grid.rows) continue;
      if (column + across < 0 || column + across >= work_.grid.columns) continue;
      visitor(cell + down * work_.grid.columns + across);
    }
  }

  // The valid cells, or the missing ones, that cells of their kind join to a seed.
  template <class IsSeed>
  [[nodiscard]] std::vector<bool> joined(bool valid, const IsSeed& is_seed) const {
    std::vector<bool> found(ground_.size());
    std::vector<int64_t> pending;
    const auto add = [&](int64_t cell) {
      if (found[cell] || is_missing(ground_[cell], work_.grid) == valid) return;
      found[cell] = true;
      pending.push_back(cell);
    };
    for (int64_t seed = 0; seed < std::ssize(ground_); ++seed) {
      if (!found[seed] && is_seed(seed)) add(seed);
      while (!pending.empty()) {
        const int64_t cell = pending.back();
        pending.pop_back();
        around(cell, add);
      }
    }
    return found;
  }

  const compute_fill_work& work_;
  T epsilon_;
  std::span<const T> ground_;
  std::span<const T> water_;
  std::vector<bool> outlet_;
  std::vector<bool> reached_;
};

}  // namespace

void FillJob::audit(Inputs arrays, const Array& out, double /*share*/) const {
  if (!runs_on_host()) return;
  visit_real(out.dtype(), [&]<class T>(T) {
    const auto water = out.values<const T>();
    const Equation<T> equation(work_, epsilon_, arrays[0].values<const T>(), water);
    for (int64_t cell = 0; cell < out.count(); ++cell) {
      const T wanted = equation.right_side(cell);
      if (water[cell] == wanted || (std::isnan(wanted) && std::isnan(water[cell]))) continue;
      fail(COMPUTE_CHECK_FAILED,
           "verification failed: out{} is {}, and the defining equation gives {}",
           outputs[0].given.index_text(out.layout(), cell), water[cell], wanted);
    }
  });
}

}  // namespace libcompute::core
