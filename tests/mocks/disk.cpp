// Preloaded, this fills the disk: files under the folder MOCK_DISK take MOCK_DISK_BYTES in all.
// With MOCK_DISK_LATE the writes seem to succeed, and close reports it, as a network disk's does.
// With MOCK_DISK_NAMES no disk has files without a name, as NFS has none.
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <filesystem>

#include "preload.hpp"

namespace {

bool is_on_disk(int descriptor) {
  const char* folder = std::getenv("MOCK_DISK");
  std::error_code error;
  const std::string path =
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), error);
  return folder != nullptr && path.starts_with(folder);
}

std::atomic<int> cut_short = -1;

}  // namespace

EXPORT ssize_t write(int descriptor, const void* data, size_t bytes) {
  if (bytes == 0 || !is_on_disk(descriptor)) return REAL(write)(descriptor, data, bytes);
  static size_t room = std::strtoul(std::getenv("MOCK_DISK_BYTES"), nullptr, 0);
  const size_t taken = std::min(bytes, room);
  room -= taken;
  const ssize_t written = REAL(write)(descriptor, data, taken);
  if (taken < bytes && std::getenv("MOCK_DISK_LATE") != nullptr) {
    cut_short = descriptor;
    return static_cast<ssize_t>(bytes);
  }
  if (taken > 0) return written;
  errno = ENOSPC;
  return -1;
}

EXPORT int open(const char* path, int flags, ...) {
  const bool unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  if (unnamed && std::getenv("MOCK_DISK_NAMES") != nullptr) {
    errno = EOPNOTSUPP;
    return -1;
  }
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = unnamed || (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return openat(AT_FDCWD, path, flags, mode);
}

EXPORT int close(int descriptor) {
  const int status = REAL(close)(descriptor);
  if (descriptor < 0 || descriptor != cut_short) return status;
  cut_short = -1;
  errno = ENOSPC;
  return -1;
}
