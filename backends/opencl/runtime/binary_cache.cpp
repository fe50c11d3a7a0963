// An entry is the binary followed by its 64-bit hash, seeded by the key. It is written under a
// temporary name and renamed, so processes can share the folder.
#include "opencl/runtime/binary_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstring>
#include <fstream>
#include <thread>

#include "base/support.hpp"

namespace libcompute::opencl {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t max_entry_bytes = 1 << 28;

fs::path cache_folder() {
  if (const std::string own = environment("LIBCOMPUTE_CACHE_DIR"); !own.empty()) {
    return own == "off" ? "" : own;
  }
  if (const fs::path xdg = environment("XDG_CACHE_HOME"); xdg.is_absolute()) {
    return xdg / "libcompute";
  }
  const fs::path home = environment("HOME");
  return home.is_absolute() ? home / ".cache" / "libcompute" : "";
}

}  // namespace

CacheEntry::CacheEntry(const std::string& key) {
  const fs::path folder = cache_folder();
  if (folder.empty()) return;
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  path_ = folder / fmt::format("{:016x}{:016x}.bin", hash.high64, hash.low64);
  seed_ = hash.low64;
  std::error_code error;
  fs::create_directories(folder, error);
  lock_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  // For two minutes at most, since the holder may be stopped, or its compiler hung.
  for (int tries = 0; tries < 24000 && flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
       ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

CacheEntry::~CacheEntry() {
  if (lock_ < 0) return;
  std::error_code error;
  if (fs::file_size(path_, error) == 0) fs::remove(path_, error);
  // A process that the driver started may share the descriptor.
  flock(lock_, LOCK_UN);
  ::close(lock_);
}

std::vector<unsigned char> CacheEntry::load() const {
  std::error_code error;
  const uintmax_t size = fs::file_size(path_, error);
  uint64_t checksum = 0;
  if (error || size <= sizeof checksum || size > max_entry_bytes) return {};
  std::vector<unsigned char> binary(size - sizeof checksum);
  std::ifstream file(path_, std::ios::binary);
  file.read(reinterpret_cast<char*>(binary.data()), std::ssize(binary));
  file.read(reinterpret_cast<char*>(&checksum), sizeof checksum);
  if (!file || checksum != XXH3_64bits_withSeed(binary.data(), binary.size(), seed_)) return {};
  return binary;
}

void CacheEntry::store(const std::vector<unsigned char>& binary) const {
  std::error_code error;
  std::string temporary = path_.string() + ".XXXXXX";
  const int descriptor = mkstemp(temporary.data());
  if (descriptor < 0) return;
  const uint64_t checksum = XXH3_64bits_withSeed(binary.data(), binary.size(), seed_);
  const bool written = ::write(descriptor, binary.data(), binary.size()) == std::ssize(binary) &&
                       ::write(descriptor, &checksum, sizeof checksum) == sizeof checksum;
  if (::close(descriptor) == 0 && written) fs::rename(temporary, path_, error);
  fs::remove(temporary, error);
}

}  // namespace libcompute::opencl
