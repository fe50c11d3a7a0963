#include "files/streamed_npy.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <utility>

#include "errors.hpp"
#include "files/npy.hpp"

namespace computectl {

using libcompute::Array;
using libcompute::View;

std::optional<Array> map_npy(const std::string& path, int64_t least_bytes) {
  std::error_code error;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(path, error));
  if (error || size < least_bytes) return std::nullopt;
  std::ifstream stream(path, std::ios::binary);
  if (stream.peek() != 0x93) return std::nullopt;
  const NpyHeader header = read_npy_header(stream, path);
  const int64_t start = stream.tellg();
  const compute_dtype dtype = dtype_for(header.kind, header.item_bytes);
  if (dtype == 0 || header.big_endian || start == size) return std::nullopt;
  require_npy_size(header, size - start, path);

  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* const memory = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
  ::close(descriptor);
  // Not every file system can map.
  if (memory == MAP_FAILED) return std::nullopt;
  const std::shared_ptr<void> elements(static_cast<std::byte*>(memory) + start,
                                       [=](void*) { munmap(memory, size); });
  return Array(View(dtype, header.shape, header.order), elements);
}

void release_pages(const Array& mapped) {
  const std::span<std::byte> memory = mapped.memory();
  const uintptr_t into_page = reinterpret_cast<uintptr_t>(memory.data()) % sysconf(_SC_PAGESIZE);
  madvise(memory.data() - into_page, into_page + memory.size(), MADV_DONTNEED);
}

StreamedNpy::StreamedNpy(OutputFile file, std::string temporary)
    : file_(std::move(file)),
      temporary_(std::move(temporary)),
      descriptor_(open(temporary_.c_str(), O_WRONLY | O_CLOEXEC)) {
  if (descriptor_ >= 0) return;
  if (errno == ENOENT) reject("cannot write {}: all hosts must share its folder", file_.path());
  file_.fail(errno);
}

StreamedNpy::~StreamedNpy() {
  if (descriptor_ < 0) return;
  ::close(descriptor_);
  unlink(temporary_.c_str());
}

void StreamedNpy::allocate(const Array& whole) const {
  const int64_t bytes = std::ssize(npy_preamble(whole)) + whole.bytes();
  if (fallocate(descriptor_, 0, 0, bytes) == 0) return;
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) {
    reject("cannot write {}, of {} bytes: {}", file_.path(), bytes, std::strerror(errno));
  }
}

void StreamedNpy::write(const libcompute::Piece& piece) const {
  const compute_array& whole = piece.whole;
  const compute_array& values = piece.values;
  // The piece lies in the file in runs: of its fastest axes, up to the first that it does not fill.
  std::vector<int> outer;
  int64_t run = compute_dtype_size(whole.dtype);
  int64_t first = std::ssize(npy_preamble(Array(View(whole), nullptr)));
  for (int n = 0; n < whole.rank; ++n) {
    const int axis = whole.order == COMPUTE_C_ORDER ? whole.rank - 1 - n : n;
    first += piece.corner[axis] * whole.strides[axis];
    if (outer.empty() && run == whole.strides[axis]) {
      run *= values.shape[axis];
    } else {
      outer.push_back(axis);
    }
  }
  const std::span all(static_cast<const std::byte*>(values.data), View(values).bytes());
  for (int64_t index = 0; index * run < std::ssize(all); ++index) {
    int64_t position = first;
    int64_t rest = index;
    for (const int axis : outer) {
      position += rest % values.shape[axis] * whole.strides[axis];
      rest /= values.shape[axis];
    }
    write_at(position, all.subspan(index * run, run));
  }
}

void StreamedNpy::write_header(const Array& whole) const {
  const std::string preamble = npy_preamble(whole);
  write_at(0, std::as_bytes(std::span(preamble)));
}

void StreamedNpy::flush() const {
  // A network file system writes back, and reports its errors, at every close.
  if (::close(dup(descriptor_)) != 0) file_.fail(errno);
}

void StreamedNpy::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) file_.fail(errno);
}

void StreamedNpy::write_at(int64_t position, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), position);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) file_.fail(errno);
    bytes = bytes.subspan(written);
    position += written;
  }
}

}  // namespace computectl
