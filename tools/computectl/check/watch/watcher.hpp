// Runs a kernel's groups one after another on the CPU, and takes note of what they do.
//
// A work-item runs until it ends or has to wait. Only then does it keep its fiber, and the next one
// takes another.
#pragma once

#include <set>

#include "check/watch/library.hpp"
#include "check/watch/memory.hpp"

namespace computectl::check {

// What ended a run early.
struct Stop {
  enum class Kind { hang, crash, wild_access } kind;
  std::string deed;  // As in "divides an integer by zero".
  Stamp where;
};

struct Oddity {
  Stamp where;
  int64_t value;
  std::string type;
};

// Work-items that wait for one another at different places.
struct Divergence {
  Stamp waiting, other;  // The other's site is 0 if it has left the kernel.
  bool in_warp;
};

class Watcher {
 public:
  struct Plan {
    Shape groups, group_size;  // Three of each.
    int64_t group_count;       // So many of the groups run.
    bool reversed = false;
    bool watches = false;  // If so, a launch that would take over half of `seconds` is sampled.
    uint8_t local_fill = 0;
    double seconds = 0;  // For one group.
  };

  Watcher(const Launch& launch, const Library& library, std::vector<Region> regions, Plan plan);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;

  // The bytes of each of the kernel's parameters.
  void run(const std::vector<std::vector<std::byte>>& parameters);

  // A work-item's coordinates within its group, and its group's.
  [[nodiscard]] std::pair<Shape, Shape> place_of(const Stamp& stamp) const;
  [[nodiscard]] bool ran_all() const { return !stop && std::ssize(groups_run) == plan.group_count; }

  const Launch& launch;
  const Library& library;
  Plan plan;
  Ordering ordering;
  Memory memory;
  std::vector<int64_t> groups_run;
  std::map<std::pair<int, uint32_t>, Oddity> oddities;  // By contract.h's kind, and by site.
  // Shuffles from a lane that the mask names in vain, and from one that it leaves out.
  std::optional<Stamp> absent_lane_read, masked_lane_read;
  std::optional<Divergence> divergence;
  std::optional<Stop> stop;

 private:
  enum class State : uint8_t { fresh, ready, at_barrier, at_meeting, finished };
  struct Item {
    State state = State::fresh;
    uint32_t fiber = 0;
    uint32_t site = 0;
    uint64_t mask = 0;  // Or a barrier's fences.
    uint64_t value = 0;
    uint32_t met = 0;
  };

  void connect();
  void run_groups();
  void run_group(int64_t group);
  [[noreturn]] void serve_items();
  void enter(uint32_t item);
  // These give whether any work-item can go on.
  bool hold_meetings();
  bool release_barrier();
  void release_lanes(uint32_t warp, uint32_t lanes);

  // These run on a work-item's fiber.
  void access(std::byte* address, int64_t bytes, unsigned kind, const void* site);
  void wait(State state, uint64_t mask, uint64_t value, const void* site);
  uint64_t lane_value(int lane, const void* site);
  void end_run(Stop::Kind kind, std::string deed, uint32_t site);
  static void on_signal(int number);

  [[nodiscard]] uint32_t offset_of(const void* site) const {
    return static_cast<const std::byte*>(site) - library.base;
  }
  [[nodiscard]] Stamp here(uint32_t item, uint32_t site) const;

  uint32_t size_;
  Fibers fibers_;
  Pages stack_marks_;  // For the address sanitizer.
  std::vector<Item> items_;
  std::vector<std::array<unsigned, 3>> coordinates_;
  std::vector<std::array<uint64_t, 32>> lane_values_;
  std::vector<uint32_t> idle_fibers_;
  uint32_t turn_ = 0;
  uint32_t accesses_ = 0;
  uint32_t last_site_ = 0;
  int votes_ = 0;
  bool in_kernel_ = false;
  unsigned* item_coordinates_;
  unsigned* group_coordinates_;
  void (*entry_)(void**);
};

}  // namespace computectl::check
