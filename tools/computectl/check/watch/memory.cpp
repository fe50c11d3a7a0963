#include "check/watch/memory.hpp"

#include <algorithm>
#include <cstring>

#include "check/preludes/contract.h"

namespace computectl::check {
namespace {

bool is(const Stamp& stamp, unsigned kind) { return (stamp.kind & kind) != 0; }

uint64_t bits_at(const Region& region, int64_t offset) {
  uint64_t bits = 0;
  std::memcpy(&bits, region.start + offset, size_t{1} << region.shift);
  return bits;
}

// Each new word starts as the one that it was a part of.
void shrink_words(Region& region, int shift) {
  const Region coarse{.words = region.words, .shift = region.shift};
  region.words = Pages(((region.bytes >> shift) + 1) * sizeof(Region::Word));
  region.shift = shift;
  if (coarse.words.data() == nullptr) return;
  for (int64_t offset = 0; offset < region.bytes; offset += int64_t{1} << shift) {
    const Region::Word& word = coarse.word_at(offset);
    if ((word.write.item | word.atomic.item | word.reads[0].item) != 0)
      region.word_at(offset) = word;
  }
}

void record_stray(Region& region, int64_t offset, int64_t bytes, const Stamp& stamp) {
  const bool before = offset < 0;
  const int64_t item = (before ? offset - region.item_bytes + 1 : std::max(offset, region.bytes)) /
                       region.item_bytes;
  region.strays.try_emplace({!before, stamp.site}, Sighting{stamp, item});
  int64_t& reach = region.reach[is(stamp, access_writes) ? 1 : 0][before ? 1 : 0];
  reach = std::max(reach, before ? -offset : offset + bytes - region.bytes);
}

}  // namespace

Memory::Memory(std::vector<Region> given, Ordering& ordering, bool polls)
    : regions(std::move(given)), ordering_(ordering), polls_(polls) {
  for (Region& region : regions) {
    if (region.is_input) region.items_read.resize(region.bytes / region.item_bytes);
  }
}

[[gnu::flatten]] bool Memory::access(std::byte* address, int64_t bytes, const Stamp& stamp) {
  const auto found = std::ranges::find_if(regions, [&](const Region& region) {
    return address >= region.start - region.margin_before &&
           address + bytes <= region.start + region.bytes + region.margin_after;
  });
  if (found == regions.end()) return false;
  Region& region = *found;
  const int64_t offset = address - region.start;
  const bool writes = is(stamp, access_writes);
  if (writes) settle();
  (writes ? region.was_written : region.was_read) = true;
  if (offset < 0 || offset + bytes > region.bytes) {
    record_stray(region, offset, bytes, stamp);
  } else if (region.is_input && writes) {
    region.input_writes.try_emplace(stamp.site, Sighting{stamp, offset / region.item_bytes});
  } else if (region.is_input) {
    for (int64_t item = offset / region.item_bytes; item * region.item_bytes < offset + bytes;
         ++item)
      region.items_read[item] = true;
  } else {
    const int shift = std::min(region.shift, __builtin_ctzl(offset | bytes));
    if (shift < region.shift || region.words.data() == nullptr) {
      settle();
      shrink_words(region, shift);
    }
    for (int64_t at = offset; at < offset + bytes; at += int64_t{1} << shift)
      writes ? write(region, at, stamp) : read(region, at, stamp);
  }
  return true;
}

void Memory::read(Region& region, int64_t offset, const Stamp& stamp) {
  Region::Word& word = region.word_at(offset);
  if (region.starts_unset && !counts(region, word.write) && !counts(region, word.atomic))
    region.unset_reads.try_emplace(stamp.site, Sighting{stamp, offset / region.item_bytes});
  for (const Stamp* earlier : {&word.write, &word.atomic}) {
    if (conflicts(region, *earlier) && !is_harmless(region, *earlier, stamp))
      record(region, offset, *earlier, stamp);
  }
  // Of two reads that this one does not follow, a later write is less likely to follow the farther.
  auto& [last, other] = word.reads;
  if (conflicts(region, last) &&
      (!conflicts(region, other) || ordering_.distance(last) > ordering_.distance(other)))
    other = last;
  last = stamp;
}

void Memory::write(Region& region, int64_t offset, Stamp stamp) {
  Region::Word& word = region.word_at(offset);
  const bool atomic = is(stamp, access_atomic);
  const bool is_unset =
      region.starts_unset && !counts(region, word.write) && !counts(region, word.atomic);
  if (atomic && is_unset)
    region.unset_reads.try_emplace(stamp.site, Sighting{stamp, offset / region.item_bytes});
  if (word.reads[0].item == stamp.item && word.reads[0].clock == stamp.clock)
    stamp.kind |= access_updates;
  region.only_marks &= is(stamp, access_updates);
  if (region.only_marks) pending_.push_back({&region, offset, 0, {}, stamp});
  for (const Stamp& earlier : {word.write, word.atomic, word.reads[0], word.reads[1]}) {
    if (!conflicts(region, earlier) || is_harmless(region, earlier, stamp)) continue;
    if (is_unset) {
      record(region, offset, earlier, stamp);
    } else {
      pending_.push_back({&region, offset, bits_at(region, offset), earlier, stamp});
    }
  }
  (atomic ? word.atomic : word.write) = stamp;
}

bool Memory::is_harmless(Region& region, const Stamp& earlier, const Stamp& later) const {
  if (is(earlier, access_atomic) && is(later, access_atomic)) return true;
  if (is(earlier, access_writes) && is(later, access_writes)) return false;
  const auto& [reading, writing] =
      is(earlier, access_writes) ? std::tie(later, earlier) : std::tie(earlier, later);
  // A compare-and-swap loop starts from a plain read, and a read before an atomic minimum saves
  // work.
  if (is(writing, access_compares)) return region.read_beside_atomics = true;
  // So is a look at a flag. Volatile data within a group is the old way to count on lockstep.
  const bool sets_flag = is(writing, access_atomic | access_publishes) ||
                         (polls_ && is(writing, access_volatile) && !ordering_.in_group(earlier));
  return sets_flag && is(reading, access_volatile);
}

void Memory::record(Region& region, int64_t offset, const Stamp& earlier, const Stamp& later) {
  region.conflicts.try_emplace({earlier.site, later.site},
                               Conflict{earlier, later, offset / region.item_bytes, found_++});
  RaceFacts& facts = region.facts;
  facts.distance = std::max(facts.distance, ordering_.distance(earlier));
  facts.lacks_barrier |= !ordering_.is_before_barrier(earlier);
  if (is(earlier, access_atomic) || is(later, access_atomic)) {
    facts.mixes_atomics = true;
  } else if (is(earlier, access_writes) && is(later, access_writes)) {
    const bool updates = is(earlier, access_updates) && is(later, access_updates);
    facts.updates |= updates;
    (updates ? facts.updates_at_once : facts.stores_at_once) |=
        !ordering_.in_group(earlier) || (earlier.site == later.site && earlier.step == later.step);
  }
}

void Memory::settle_pending() {
  for (const Pending& store : pending_) {
    Region& region = *store.region;
    const uint64_t bits = bits_at(region, store.offset);
    if (store.earlier.item == 0) {
      region.only_marks &= region.mark.value_or(bits) == bits;
      region.mark = bits;
    } else if (bits != store.before) {
      record(region, store.offset, store.earlier, store.later);
    }
  }
  pending_.clear();
}

}  // namespace computectl::check
