// Lowers levels on a grid, on the host, until each is at most max(floor, step(the least of its
// neighbours)). It solves what relax.cl does, from any levels that are not too low, lowest cell
// first. Its time does not depend on how the paths wind.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <queue>
#include <span>
#include <utility>
#include <vector>

namespace libcompute {

template <class Level>
inline constexpr Level blocked = std::numeric_limits<Level>::max();
template <class Level>
inline constexpr Level unreached = blocked<Level> - 1;

// Levels that count steps of `rise`.
template <class Level, Level rise>
struct Counting {
  [[nodiscard]] Level step(Level level) const { return level + rise; }
  [[nodiscard]] Level floor(int64_t /*cell*/) const { return 0; }
};

// The fill with an epsilon. A level is a key that sorts as its height does, with one for both
// zeros.
template <class Real>
struct Sloping {
  using Level = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
  static constexpr Level zero = blocked<Level> / 2 + 1;

  Real epsilon;
  std::optional<Real> nodata;
  const Level* ground;

  static Level key_of(Real height) {
    const auto bits = std::bit_cast<Level>(height);
    return height < 0 ? ~bits : bits | zero;
  }
  static Real height_of(Level key) { return std::bit_cast<Real>(key < zero ? ~key : key - zero); }
  static Level next(Level key) {
    return key == key_of(std::numeric_limits<Real>::infinity()) ? key
           : key == zero - 2                                    ? zero
                                                                : key + 1;
  }

  [[nodiscard]] Level step(Level key) const {
    const Level raised = std::max(key_of(height_of(key) + epsilon), next(key));
    return nodata && raised == key_of(*nodata) ? next(raised) : raised;
  }
  [[nodiscard]] Level floor(int64_t cell) const { return ground[cell]; }
};

template <class Level, class Rule>
class Flood {
 public:
  Flood(std::span<Level> levels, int64_t columns, bool diagonals, Rule rule)
      : levels_(levels), columns_(columns), diagonals_(diagonals), rule_(rule) {}

  // It stays in one band of so many rows for as long as it can, and calls `pause` between them.
  void run(int64_t band_rows, const std::function<void()>& pause) {
    band_cells_ = band_rows * columns_;
    waiting_.resize((std::ssize(levels_) + band_cells_ - 1) / band_cells_);
    least_.assign(waiting_.size(), unreached<Level>);
    for (int64_t band = 0; band < std::ssize(waiting_); ++band) {
      for (int64_t cell = band * band_cells_;
           cell < std::min((band + 1) * band_cells_, std::ssize(levels_)); ++cell) {
        if (levels_[cell] < unreached<Level>) seed(cell);
      }
      // Many seeds would fill the memory if they all waited.
      if (std::ssize(waiting_[band]) > 4 * columns_) drain(band);
      pause();
    }
    for (auto band = std::ranges::min_element(least_); *band < unreached<Level>;
         band = std::ranges::min_element(least_)) {
      drain(band - least_.begin());
      pause();
    }
  }

 private:
  using Entry = std::pair<Level, int64_t>;

  // Calls `visit` with each neighbour that the cell can lower, and the level that it would get.
  template <class Visit>
  void offer(int64_t cell, Level step, const Visit& visit) {
    const int64_t x = cell % columns_;
    for (int64_t down = cell < columns_ ? 0 : -1;
         down <= (cell + columns_ < std::ssize(levels_) ? 1 : 0); ++down) {
      const bool spreads = diagonals_ || down == 0;
      const int64_t middle = cell + down * columns_;
      for (int64_t next = middle - (spreads && x > 0);
           next <= middle + (spreads && x + 1 < columns_); ++next) {
        if (levels_[next] <= step || levels_[next] == blocked<Level>) continue;
        if (const Level level = std::max(step, rule_.floor(next)); level < levels_[next])
          visit(next, level);
      }
    }
  }

  void seed(int64_t cell) {
    bool lowers = false;
    offer(cell, rule_.step(levels_[cell]), [&](int64_t, Level) { lowers = true; });
    if (lowers) put_off(cell);
  }

  void put_off(int64_t cell) {
    const int64_t band = cell / band_cells_;
    waiting_[band].emplace_back(levels_[cell], cell);
    least_[band] = std::min(least_[band], levels_[cell]);
  }

  // Cells that are one step above the last are in order already, so they skip the heap.
  void drain(int64_t band) {
    std::vector<Entry> waited = std::exchange(waiting_[band], {});
    least_[band] = unreached<Level>;
    if (!std::ranges::is_sorted(waited)) std::ranges::sort(waited);
    std::ranges::reverse(waited);
    std::deque<Entry> stepped;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> others;
    while (true) {
      const Level a = stepped.empty() ? blocked<Level> : stepped.front().first;
      const Level b = waited.empty() ? blocked<Level> : waited.back().first;
      const Level level = std::min({a, b, others.empty() ? blocked<Level> : others.top().first});
      if (level == blocked<Level>) return;
      const int64_t cell = (level == a   ? stepped.front()
                            : level == b ? waited.back()
                                         : others.top())
                               .second;
      level == a ? stepped.pop_front() : level == b ? waited.pop_back() : others.pop();
      if (levels_[cell] != level) continue;
      const Level step = rule_.step(level);
      offer(cell, step, [&](int64_t next, Level lowered) {
        levels_[next] = lowered;
        if (next < band * band_cells_ || next >= (band + 1) * band_cells_) return put_off(next);
        lowered == step ? stepped.push_back({lowered, next}) : others.emplace(lowered, next);
      });
    }
  }

  std::span<Level> levels_;
  int64_t columns_;
  bool diagonals_;
  Rule rule_;
  int64_t band_cells_ = 0;
  std::vector<std::vector<Entry>> waiting_;  // By band, as is the least of their levels.
  std::vector<Level> least_;
};

}  // namespace libcompute
