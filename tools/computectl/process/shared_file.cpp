#include "process/shared_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <system_error>

namespace computectl {
namespace {

// `transfer` is pread or pwrite, either of which may stop early.
template <class Transfer, class Byte>
void transfer_all(Transfer transfer, int descriptor, int64_t offset, std::span<Byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t done = transfer(descriptor, bytes.data(), bytes.size(), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) {
      throw std::system_error(done < 0 ? errno : EIO, std::generic_category(),
                              "cannot pass data to or from a child process");
    }
    offset += done;
    bytes = bytes.subspan(done);
  }
}

}  // namespace

void fail_to_start(int error) {
  throw std::system_error(error, std::generic_category(), "cannot start a child process");
}

int moved_up(int descriptor, bool inherited) {
  const int moved = fcntl(descriptor, inherited ? F_DUPFD : F_DUPFD_CLOEXEC, report_descriptor + 1);
  if (moved < 0) fail_to_start(errno);
  close(descriptor);
  return moved;
}

SharedFile::SharedFile() : descriptor_(moved_up(memfd_create("shared", MFD_CLOEXEC), true)) {}

SharedFile::~SharedFile() { close(descriptor_); }

void write_shared(int descriptor, int64_t offset, std::span<const std::byte> bytes) {
  transfer_all(pwrite, descriptor, offset, bytes);
}

void read_shared(int descriptor, int64_t offset, std::span<std::byte> bytes) {
  transfer_all(pread, descriptor, offset, bytes);
}

std::string read_shared_text(int descriptor) {
  std::string text(lseek(descriptor, 0, SEEK_END), '\0');
  read_shared(descriptor, 0, std::as_writable_bytes(std::span(text)));
  return text;
}

}  // namespace computectl
