// Bytes that pass between this process and its workers: a file in memory, which they inherit. It
// has no name, so nothing is left behind however the program ends.
#pragma once

#include <span>
#include <string>

namespace computectl {

// Drivers print to the standard streams, so a worker's reports go to this descriptor.
inline constexpr int report_descriptor = 3;

[[noreturn]] void fail_to_start(int error);
// Moves a descriptor clear of those that a worker's are copied to, and gives its new number.
int moved_up(int descriptor, bool inherited = false);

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
