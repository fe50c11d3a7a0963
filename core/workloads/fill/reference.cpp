// Priority-Flood (Barnes, Lehman and Mulla, 2014): flood inwards from the outlets, lowest cell
// first. It is exact, so the tolerance is the same bits.
#include <queue>

#include "workloads/fill/job.hpp"

namespace libcompute::core {
namespace {

template <class T>
class PriorityFlood {
 public:
  PriorityFlood(const compute_fill_work& work, std::span<const T> ground, std::span<T> water)
      : work_(work), epsilon_(work.epsilon), ground_(ground), water_(water), done_(ground.size()) {
    for (size_t i = 0; i < ground.size(); ++i) done_[i] = is_missing(ground[i], work.grid);
  }

  // Gives the number of valid cells that were not reached.
  int64_t run() {
    for (int64_t i = 0; i < std::ssize(ground_); ++i)
      water_[i] = std::isnan(ground_[i]) ? std::numeric_limits<T>::quiet_NaN() : ground_[i];
    for (const int64_t outlet : outlets()) {
      done_[outlet] = true;
      shore_.emplace(ground_[outlet], outlet);
    }
    while (!level_.empty() || !shore_.empty()) {
      const int64_t from = level_.empty() ? shore_.top().second : level_.back();
      level_.empty() ? shore_.pop() : level_.pop_back();
      const T least = step(water_[from]);
      for_neighbours(from, [&](int64_t cell) { reach(cell, least); });
    }
    return std::count(done_.begin(), done_.end(), false);
  }

  // Before the run, while `done_` marks just the missing cells.
  [[nodiscard]] std::vector<int64_t> outlets() const {
    std::vector<int64_t> found;
    std::vector<int64_t> holes;
    std::vector<bool> seen(ground_.size());
    const auto add = [&](int64_t cell) {
      if (!seen[cell]) (done_[cell] ? holes : found).push_back(cell);
      seen[cell] = true;
    };
    for (int64_t i = 0; i < std::ssize(ground_); ++i) {
      if (work_.outlets != nullptr
              ? work_.outlets[i] != 0 && !done_[i]
              : on_edge(i) || (done_[i] && work_.holes == COMPUTE_HOLES_OUTLET)) {
        add(i);
      }
    }
    while (!holes.empty()) {
      const int64_t hole = holes.back();
      holes.pop_back();
      for_neighbours(hole, add);
    }
    return found;
  }

 private:
  // A cell raised to zero gets +0, whichever zero it spills over.
  [[nodiscard]] T step(T level) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (epsilon_ > 0)
        level = std::max(level + static_cast<T>(epsilon_), std::nextafter(level, T{INFINITY}));
      // A cell that is raised must not become missing.
      if (is_missing(level, work_.grid)) level = std::nextafter(level, T{INFINITY});
    }
    return level == 0 ? 0 : level;
  }

  void reach(int64_t cell, T least) {
    if (done_[cell]) return;
    done_[cell] = true;
    if (ground_[cell] < least) water_[cell] = least;
    // A cell at the present level needs no sorting.
    if (epsilon_ == 0 && ground_[cell] <= least) return level_.push_back(cell);
    shore_.emplace(water_[cell], cell);
  }

  template <class Visitor>
  void for_neighbours(int64_t cell, const Visitor& visitor) const {
    const int64_t columns = work_.grid.columns;
    const int64_t y = cell / columns;
    const int64_t x = cell % columns;
    for (int64_t v = std::max<int64_t>(y - 1, 0); v <= std::min(y + 1, work_.grid.rows - 1); ++v) {
      for (int64_t u = std::max<int64_t>(x - 1, 0); u <= std::min(x + 1, columns - 1); ++u) {
        if (work_.neighbours == 8 ? v != y || u != x : (v == y) != (u == x))
          visitor(v * columns + u);
      }
    }
  }

  [[nodiscard]] bool on_edge(int64_t cell) const {
    const int64_t columns = work_.grid.columns;
    return cell < columns || cell >= std::ssize(ground_) - columns || cell % columns == 0 ||
           cell % columns == columns - 1;
  }

  using Entry = std::pair<T, int64_t>;

  const compute_fill_work& work_;
  double epsilon_;
  std::span<const T> ground_;
  std::span<T> water_;
  std::vector<bool> done_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> shore_;
  std::vector<int64_t> level_;
};

}  // namespace

std::vector<int64_t> FillJob::outlet_cells(const Array& grid) const {
  std::vector<int64_t> cells;
  visit_cell_type(grid.dtype(), [&]<class T>(T) {
    cells = PriorityFlood<T>(work_, grid.values<const T>(), {}).outlets();
  });
  return cells;
}

void FillJob::reference(Inputs arrays, const Array& out, const Array* tally) const {
  visit_cell_type(out.dtype(), [&]<class T>(T) {
    const int64_t unreached =
        PriorityFlood<T>(work_, arrays[0].values<const T>(), out.values<T>()).run();
    if (tally != nullptr) tally->values<int64_t>()[0] = unreached;
  });
}

}  // namespace libcompute::core
