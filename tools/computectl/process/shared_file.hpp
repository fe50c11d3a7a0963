// Bytes that pass between this process and its workers: a file in memory, which they inherit. It
// has no name, so nothing is left behind however the program ends.
#pragma once

#include <span>
#include <string>

namespace computectl {

class SharedFile {
 public:
  SharedFile();
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  // The same in the workers.
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

void write_shared(int descriptor, int64_t offset, std::span<const std::byte> bytes);
void read_shared(int descriptor, int64_t offset, std::span<std::byte> bytes);
std::string read_shared_text(int descriptor);

}  // namespace computectl
