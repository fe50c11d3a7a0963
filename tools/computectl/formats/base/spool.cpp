#include "formats/base/spool.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "common/errors.hpp"

namespace computectl {
namespace {

[[noreturn]] void reject_spool(int error) {
  reject("cannot keep a temporary copy of the grid: {}; set TMPDIR to a folder with room",
         std::strerror(error));
}

// Its space is claimed at once, since a mapping cannot report a full disk.
int nameless_file(int64_t bytes) {
  std::error_code ignored;
  std::string path = std::filesystem::temp_directory_path(ignored) / "computectl-XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  const int error = file < 0 || unlink(path.c_str()) != 0 ? errno : posix_fallocate(file, 0, bytes);
  if (error != 0) reject_spool(error);
  return file;
}

Array mapping_of(int file, const libcompute::View& like, int64_t start) {
  const size_t size = start + like.bytes() + 1;
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) reject_spool(errno);
  return {like, {static_cast<std::byte*>(memory) + start, [=](void*) { munmap(memory, size); }}};
}

}  // namespace

void release_pages(const Array& mapped) {
  const std::span<std::byte> memory = mapped.memory();
  const uintptr_t into_page = reinterpret_cast<uintptr_t>(memory.data()) % sysconf(_SC_PAGESIZE);
  madvise(memory.data() - into_page, into_page + memory.size(), MADV_DONTNEED);
}

Spool::Spool(const libcompute::View& like, int64_t start)
    : descriptor_(nameless_file(start + like.bytes() + 1)),
      array_(mapping_of(descriptor_, like, start)) {}

Spool::~Spool() { close(descriptor_); }

void Spool::write_at(int64_t position, std::span<const std::byte> bytes) {
  for (ssize_t written = 0; !bytes.empty(); position += written, bytes = bytes.subspan(written)) {
    written = pwrite(descriptor_, bytes.data(), bytes.size(), position);
    if (written < 0) reject_spool(errno);
  }
}

void for_strips(const Array& mapped, int64_t bytes,
                const std::function<void(const Array& strip, int64_t first)>& visit) {
  Shape shape = mapped.shape();
  int64_t& extent = mapped.order() == libcompute::Order::c ? shape.front() : shape.back();
  const int64_t lines = extent;
  const int64_t line_bytes = mapped.bytes() / std::max<int64_t>(lines, 1);
  const int64_t step = std::max<int64_t>(bytes / std::max<int64_t>(line_bytes, 1), 1);
  for (int64_t first = 0; first < lines; first += step) {
    extent = std::min(step, lines - first);
    visit({{mapped.dtype(), shape, mapped.order()},
           {mapped.memory().data() + first * line_bytes, [](void*) {}}},
          first);
    release_pages(mapped);
  }
}

}  // namespace computectl
