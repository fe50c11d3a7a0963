// Compiled programs on disk. Every failure here is silent, because it costs only a compile.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace libcompute::opencl {

class CacheEntry {
 public:
  // `key` is all that the binary depends on.
  explicit CacheEntry(const std::string& key);

  [[nodiscard]] bool enabled() const { return !path_.empty(); }
  // Empty if the entry is missing or damaged. Drivers can crash on a damaged binary.
  [[nodiscard]] std::vector<unsigned char> load() const;
  void store(const std::vector<unsigned char>& binary) const;

 private:
  std::filesystem::path path_;
  uint64_t seed_ = 0;
};

}  // namespace libcompute::opencl
