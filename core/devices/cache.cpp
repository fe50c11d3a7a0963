#include "devices/cache.hpp"

#include <list>
#include <set>

namespace libcompute::core::cache {
namespace {

constexpr size_t most_entries = 128;

struct Entry {
  std::shared_ptr<Device> device;  // First, so that it outlasts the thing.
  std::string key;
  int64_t bytes;
  std::shared_ptr<void> thing;
};

// Releasing a thing can wait for its device, so entries leave the list before they are destroyed.
using Entries = std::list<Entry>;

struct Kept {
  std::mutex mutex;
  Entries entries;  // The newest first.
  std::set<const Device*> open;
};

// Never destroyed, since drivers may be gone by the time static destructors run.
Kept& kept() {
  static auto* const instance = new Kept;
  return *instance;
}

// A CPU's memory is the whole program's.
int64_t bound_for(const compute_device_info& info) {
  return std::min(info.memory_bytes / 16,
                  info.shares_host_memory != 0 ? int64_t{1} << 28 : INT64_MAX);
}

template <class Test>
void move_out(Entries& to, const Test& leaves) {
  Entries& all = kept().entries;
  for (auto next = all.begin(); next != all.end();) {
    if (const auto entry = next++; leaves(*entry)) to.splice(to.end(), all, entry);
  }
}

}  // namespace

void open(const Device& device) {
  const std::lock_guard lock(kept().mutex);
  kept().open.insert(&device);
}

void close(const Device& device) {
  Entries dropped;
  const std::lock_guard lock(kept().mutex);
  kept().open.erase(&device);
  move_out(dropped, [&](const Entry& entry) { return entry.device.get() == &device; });
}

std::shared_ptr<void> take(const Device& device, std::string_view key) {
  Entries taken;
  const std::lock_guard lock(kept().mutex);
  move_out(taken, [&](const Entry& entry) {
    return taken.empty() && entry.device.get() == &device && entry.key == key;
  });
  return taken.empty() ? nullptr : std::move(taken.front().thing);
}

void keep(const std::shared_ptr<Device>& device, std::string key, int64_t bytes,
          std::shared_ptr<void> thing) noexcept try {
  Entries own{{device, std::move(key), bytes, std::move(thing)}};
  const std::lock_guard lock(kept().mutex);
  int64_t room = bound_for(device->info());
  if (bytes > room || !kept().open.contains(device.get())) return;
  kept().entries.splice(kept().entries.begin(), own);
  size_t count = 0;
  move_out(own, [&](const Entry& entry) {
    return entry.device->name() == device->name() &&
           (++count > most_entries || (room -= entry.bytes) < 0);
  });
} catch (const std::bad_alloc&) {
  // The thing is released instead.
}

int64_t clear() {
  Entries dropped;
  const std::lock_guard lock(kept().mutex);
  dropped.swap(kept().entries);
  int64_t bytes = 0;
  for (const Entry& entry : dropped) bytes += entry.bytes;
  return bytes;
}

}  // namespace libcompute::core::cache
