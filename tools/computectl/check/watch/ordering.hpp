// Which accesses are sure to come before which: those of one work-item, those with a barrier or a
// warp's meeting between them, and those that a fence and then an atomic have handed over.
//
// A clock steps at each such event. The hand-over is lenient: it does not ask whether the two
// work-items used the same atomic variable.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace computectl::check {

// One access.
struct Stamp {
  uint32_t item = 0;  // Work-items count from 1 in the order of their groups' runs. 0 is no access.
  uint32_t clock = 0;
  uint32_t site = 0;  // From the library's start.
  uint16_t step = 0;  // The work-item's accesses since its last barrier.
  uint16_t kind = 0;  // As in contract.h, and the two below.
};
inline constexpr uint16_t access_updates = 16;    // It writes what the work-item has just read.
inline constexpr uint16_t access_publishes = 32;  // It is a volatile write after a fence.

class Ordering {
 public:
  explicit Ordering(uint32_t group_size) : size_(group_size), first_(1 - group_size) {}

  void begin_group();
  // Events of the work-item `running`.
  Stamp stamp(unsigned kind, uint32_t site);
  void fence();
  // Of all the group's work-items, and of some lanes of a warp.
  void barrier(int fences);
  void meet(uint32_t warp, uint32_t lanes);

  // Whether the running work-item is sure to see `earlier` done.
  [[nodiscard]] bool follows(const Stamp& earlier, bool is_local) const {
    return earlier.item == 0 || earlier.item == first_ + running || synchronised(earlier, is_local);
  }
  [[nodiscard]] bool in_group(const Stamp& stamp) const { return stamp.item >= first_; }
  // 0 for the running work-item, 1 for its warp, 2 for its group and 3 for any other.
  [[nodiscard]] int distance(const Stamp& stamp) const;
  // Whether some barrier came since, if only with the fence for the other kind of memory.
  [[nodiscard]] bool is_before_barrier(const Stamp& stamp) const;

  uint32_t running = 0;  // Within the group.

 private:
  struct Item {
    uint16_t steps = 0;
    bool acquired = false;
    uint32_t fenced = 0;
  };

  [[nodiscard]] bool synchronised(const Stamp& earlier, bool is_local) const;

  uint32_t size_;
  uint32_t first_;
  uint32_t clock_ = 1;
  uint32_t local_barrier_ = 0, global_barrier_ = 0;
  bool group_fenced_ = false;
  std::vector<Item> items_;
  // The last meeting of each whole warp, and for each work-item the last news of each lane.
  std::vector<uint32_t> warp_met_;
  std::vector<std::array<uint32_t, 32>> lane_met_;
  // The clock up to which accesses were handed over, by work-item and by a group's first work-item.
  std::unordered_map<uint32_t, uint32_t> item_released_, group_released_;
};

}  // namespace computectl::check
