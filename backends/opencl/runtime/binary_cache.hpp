// Compiled programs on disk. Every failure here is silent, because it costs only a compile.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace libcompute::opencl {

class CacheEntry {
 public:
  // `key` is all that the binary depends on. Other processes wait for their turn at the entry, so
  // that one compiles and the rest load: PoCL 5 fails builds of one program that run at once.
  explicit CacheEntry(const std::string& key);
  CacheEntry(const CacheEntry&) = delete;
  CacheEntry& operator=(const CacheEntry&) = delete;
  ~CacheEntry();

  [[nodiscard]] bool enabled() const { return !path_.empty(); }
  // Empty if the entry is missing or damaged. Drivers can crash on a damaged binary.
  [[nodiscard]] std::vector<unsigned char> load() const;
  void store(const std::vector<unsigned char>& binary) const;

 private:
  std::filesystem::path path_;
  uint64_t seed_ = 0;
  int lock_ = -1;
};

}  // namespace libcompute::opencl
