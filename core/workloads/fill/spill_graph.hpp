// The lowest level at which water gets from each node to the ocean, which is node 0.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

namespace libcompute::core {

template <class T>
struct Spill {
  T level;
  int64_t from, to;
};

// Sets of nodes that have been joined. Each set is a ring, so that it can be walked.
class JoinedSets {
 public:
  explicit JoinedSets(int64_t nodes) : parents_(nodes), next_(nodes) {
    std::iota(parents_.begin(), parents_.end(), 0);
    next_ = parents_;
  }

  // A set's root is its least node.
  int64_t root_of(int64_t node) {
    while (parents_[node] != node) node = parents_[node] = parents_[parents_[node]];
    return node;
  }

  void join_roots(int64_t a, int64_t b) {
    parents_[std::max(a, b)] = std::min(a, b);
    std::swap(next_[a], next_[b]);
  }

  [[nodiscard]] int64_t next(int64_t node) const { return next_[node]; }

 private:
  std::vector<int64_t> parents_, next_;
};

// Kruskal's method. `on_join(spill, a, b)` sees the two roots just before they are joined.
template <class T, class OnJoin>
void join_by_level(std::vector<Spill<T>>& spills, JoinedSets& sets, const OnJoin& on_join) {
  std::ranges::sort(spills, {}, &Spill<T>::level);
  for (const Spill<T>& spill : spills) {
    const int64_t a = sets.root_of(spill.from);
    const int64_t b = sets.root_of(spill.to);
    if (a == b) continue;
    on_join(spill, std::min(a, b), std::max(a, b));
    sets.join_roots(a, b);
  }
}

// The spills that no lower path makes needless.
template <class T>
std::vector<Spill<T>> spanning_forest(std::vector<Spill<T>> spills, int64_t nodes) {
  std::vector<Spill<T>> forest;
  JoinedSets sets(nodes);
  join_by_level(spills, sets,
                [&](const Spill<T>& spill, int64_t, int64_t) { forest.push_back(spill); });
  return forest;
}

// Nothing for a node with no path to the ocean.
template <class T>
std::vector<std::optional<T>> spill_levels(std::vector<Spill<T>> spills, int64_t nodes) {
  std::vector<std::optional<T>> levels(nodes);
  JoinedSets sets(nodes);
  join_by_level(spills, sets, [&](const Spill<T>& spill, int64_t least, int64_t other) {
    for (int64_t node = other; least == 0 && !levels[node]; node = sets.next(node)) {
      levels[node] = spill.level;
    }
  });
  return levels;
}

}  // namespace libcompute::core
