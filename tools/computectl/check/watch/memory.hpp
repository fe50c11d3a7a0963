// The memory that a kernel may use, the last accesses to each word of it, and what was amiss.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "check/watch/fibers.hpp"
#include "check/watch/ordering.hpp"

namespace computectl::check {

// An access, and the item of a region that it went to.
struct Sighting {
  Stamp access;
  int64_t item = 0;
};

// Two accesses in no fixed order, of which one writes.
struct Conflict {
  Stamp earlier, later;
  int64_t item = 0;
  int64_t number = 0;  // In the order of discovery.
};

// What some of a region's conflicts have shown.
struct RaceFacts {
  int distance = 0;            // The greatest, as Ordering gives it.
  bool lacks_barrier = false;  // As opposed to the barrier's lacking its fence.
  bool mixes_atomics = false;
  bool updates = false;  // Both read and then write.
  // These two are for writes that no barrier could part: made in step, or in different groups.
  bool updates_at_once = false;
  bool stores_at_once = false;
};

// A buffer, or a variable of the kernel.
struct Region {
  std::string name;
  std::byte* start = nullptr;
  int64_t bytes = 0;
  int64_t item_bytes = 1;
  int64_t margin_before = 0, margin_after = 0;  // Accesses there stray, and do no harm.
  std::optional<size_t> argument;
  bool is_local = false;
  bool is_input = false;  // The kernel should not write to it, so no races are looked for.
  bool starts_unset = false;

  // By site; and for strays first by whether they lie past the end.
  std::map<std::pair<bool, uint32_t>, Sighting> strays;
  std::array<std::array<int64_t, 2>, 2> reach{};  // In bytes, by [writes][before].
  std::map<uint32_t, Sighting> unset_reads, input_writes;
  std::map<std::pair<uint32_t, uint32_t>, Conflict> conflicts;
  RaceFacts facts;
  bool read_beside_atomics = false;
  // Whether each write so far has tested its word first, and then stored this one `mark`.
  bool only_marks = true;
  std::optional<uint64_t> mark;
  bool was_read = false, was_written = false;
  std::vector<bool> items_read;  // Of an input.

  struct Word {
    Stamp write, atomic;
    std::array<Stamp, 2> reads;  // The last, and an earlier one that it does not follow.
  };
  Pages words;
  int shift = 3;  // A word has 2^shift bytes. It shrinks to the smallest access.

  [[nodiscard]] Word& word_at(int64_t offset) const {
    return reinterpret_cast<Word*>(words.data())[offset >> shift];
  }
};

class Memory {
 public:
  // With `polls`, the kernel has a loop that may wait for a flag.
  Memory(std::vector<Region> regions, Ordering& ordering, bool polls);

  // False if the address is in no region and no margin.
  bool access(std::byte* address, int64_t bytes, const Stamp& stamp);
  // The hook comes before a store. This judges the last one, once it has been done.
  void settle() {
    if (!pending_.empty()) settle_pending();
  }

  std::vector<Region> regions;

 private:
  // A conflict that counts only if the store changes the word. Without `earlier`, a mark.
  struct Pending {
    Region* region;
    int64_t offset;
    uint64_t before;
    Stamp earlier, later;
  };

  void read(Region& region, int64_t offset, const Stamp& stamp);
  void write(Region& region, int64_t offset, Stamp stamp);
  bool is_harmless(Region& region, const Stamp& earlier, const Stamp& later) const;
  void record(Region& region, int64_t offset, const Stamp& earlier, const Stamp& later);
  void settle_pending();
  // Local memory's stamps from an earlier group count for nothing.
  [[nodiscard]] bool counts(const Region& region, const Stamp& stamp) const {
    return region.is_local ? ordering_.in_group(stamp) : stamp.item != 0;
  }
  [[nodiscard]] bool conflicts(const Region& region, const Stamp& stamp) const {
    return counts(region, stamp) && !ordering_.follows(stamp, region.is_local);
  }

  Ordering& ordering_;
  bool polls_;
  std::vector<Pending> pending_;
  int64_t found_ = 0;
};

}  // namespace computectl::check
