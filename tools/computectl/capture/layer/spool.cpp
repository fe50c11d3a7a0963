// The layer's side of the spool. No file stays open, since the program may close any.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>
#include <fstream>

#include "capture/layer/layer.hpp"

namespace computectl::capture {
namespace {

void write_to(const std::string& path, int flags, std::string_view bytes) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600);
  while (file >= 0 && !bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) break;
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  const int error = errno;
  if (file >= 0) close(file);
  if (file < 0 || !bytes.empty())
    throw Obstacle(std::string("the temporary folder took no more: ") + std::strerror(error));
}

}  // namespace

std::string digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  std::array<char, 33> text{};
  std::snprintf(text.data(), text.size(), "%016lx%016lx", hash.high64, hash.low64);
  return text.data();
}

Spool::Spool(std::string folder)
    : choice(nlohmann::json::parse(std::ifstream(folder + "/choice"))), folder_(std::move(folder)) {
  const int file = open((folder_ + "/counters").c_str(), O_RDWR | O_CLOEXEC);
  void* shared = mmap(nullptr, sizeof(Counters), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (shared == MAP_FAILED) throw Obstacle("no counters");
  counters = static_cast<Counters*>(shared);
  tell({{"loaded", true}});
}

bool Spool::has(const std::string& digest) const {
  return access((folder_ + "/data/" + digest).c_str(), F_OK) == 0;
}

std::string Spool::store(std::string_view bytes) const {
  std::string digest = digest_of(bytes);
  if (has(digest)) return digest;
  const std::string part = folder_ + "/part-" + std::to_string(gettid());
  try {
    write_to(part, O_TRUNC, bytes);
  } catch (const Obstacle&) {
    unlink(part.c_str());
    throw;
  }
  rename(part.c_str(), (folder_ + "/data/" + digest).c_str());
  counters->bytes += std::ssize(bytes);
  return digest;
}

// The first line break ends whatever a killed process left half written.
void Spool::tell(const nlohmann::json& event) const {
  const std::string line =
      '\n' + event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  write_to(folder_ + "/events", O_APPEND, line);
  counters->bytes += std::ssize(line);
  counters->event_bytes += std::ssize(line);
}

size_t Spool::slot_of(const std::string& name, const std::string& source) const {
  const uint64_t key = std::hash<std::string>()(name + source) | 1;
  const size_t count = counters->kernels.size();
  for (size_t tried = 0; tried < count; ++tried) {
    const size_t slot = (key / 2 + tried) % count;
    uint64_t held = 0;
    if (counters->kernels[slot].key.compare_exchange_strong(held, key))
      tell({{"slot", slot}, {"kernel", name}});
    if (held == 0 || held == key) return slot;
  }
  return 0;
}

}  // namespace computectl::capture
