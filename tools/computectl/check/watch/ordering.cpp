#include "check/watch/ordering.hpp"

#include <algorithm>

#include "check/preludes/contract.h"

namespace computectl::check {

void Ordering::begin_group() {
  first_ += size_;
  clock_ = 1;
  local_barrier_ = global_barrier_ = 0;
  group_fenced_ = false;
  items_.assign(size_, {});
  warp_met_.assign((size_ + 31) / 32, 0);
  lane_met_.clear();
}

Stamp Ordering::stamp(unsigned kind, uint32_t site) {
  Item& item = items_[running];
  if ((kind & (access_atomic | access_volatile)) != 0) {
    if ((kind & access_writes) != 0 && group_fenced_) {
      item_released_[first_ + running] = item.fenced;
      group_released_[first_] = std::max(local_barrier_, global_barrier_);
      kind |= access_publishes;
    }
    const bool reads = (kind & access_atomic) != 0 || (kind & access_writes) == 0;
    item.acquired |= reads && !item_released_.empty();
  }
  return {first_ + running, clock_, site, ++item.steps, static_cast<uint16_t>(kind)};
}

void Ordering::fence() {
  items_[running].fenced = ++clock_;
  group_fenced_ = true;
}

void Ordering::barrier(int fences) {
  ++clock_;
  if ((fences & fence_local) != 0) local_barrier_ = clock_;
  if ((fences & fence_global) != 0) global_barrier_ = clock_;
  const bool acquired = std::ranges::any_of(items_, &Item::acquired);
  for (Item& item : items_) item = {0, acquired, item.fenced};
}

void Ordering::meet(uint32_t warp, uint32_t lanes) {
  const auto for_lanes = [&](const auto& visit) {
    for (uint32_t left = lanes; left != 0; left &= left - 1) visit(32 * warp + __builtin_ctz(left));
  };
  ++clock_;
  bool acquired = false;
  for_lanes([&](uint32_t item) { acquired |= items_[item].acquired; });
  for_lanes([&](uint32_t item) { items_[item].acquired = acquired; });
  if (lanes == ~0U) {
    warp_met_[warp] = clock_;
    return;
  }
  lane_met_.resize(size_);
  std::array<uint32_t, 32> joined{};
  for_lanes([&](uint32_t item) {
    for (size_t lane = 0; lane < 32; ++lane)
      joined[lane] = std::max(joined[lane], lane_met_[item][lane]);
    joined[item % 32] = clock_;
  });
  for_lanes([&](uint32_t item) { lane_met_[item] = joined; });
}

bool Ordering::synchronised(const Stamp& earlier, bool is_local) const {
  if (in_group(earlier)) {
    if (earlier.clock < (is_local ? local_barrier_ : global_barrier_)) return true;
    if (distance(earlier) == 1 &&
        (earlier.clock < warp_met_[running / 32] ||
         (!lane_met_.empty() && earlier.clock < lane_met_[running][(earlier.item - first_) % 32])))
      return true;
  }
  if (!items_[running].acquired) return false;
  const auto covers = [&](const auto& released, uint32_t key) {
    const auto entry = released.find(key);
    return entry != released.end() && earlier.clock < entry->second;
  };
  return (earlier.kind & access_publishes) != 0 || covers(item_released_, earlier.item) ||
         covers(group_released_, earlier.item - (earlier.item - 1) % size_);
}

int Ordering::distance(const Stamp& stamp) const {
  if (!in_group(stamp)) return 3;
  const uint32_t other = stamp.item - first_;
  return other == running ? 0 : other / 32 == running / 32 ? 1 : 2;
}

bool Ordering::is_before_barrier(const Stamp& stamp) const {
  return in_group(stamp) && stamp.clock < std::max(local_barrier_, global_barrier_);
}

}  // namespace computectl::check
