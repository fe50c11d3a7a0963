// Chunk n of a transfer passes through slot n modulo the ring's size. Only the calling thread talks
// to the driver; its helpers only copy.
#include "opencl/runtime/staging.hpp"

#include <condition_variable>
#include <cstring>
#include <functional>
#include <utility>

#include "base/threads.hpp"
#include "opencl/runtime/queue.hpp"

namespace libcompute::opencl {
namespace {

// Long enough on the bus to hide the cost of a command, and short enough to pin quickly.
constexpr int64_t chunk_bytes = 8 * piece_bytes;
constexpr int64_t least_bytes = 2 * chunk_bytes;
// The caller waits for the chunk this far behind the newest, so neither bus nor copiers run dry.
constexpr int64_t lag = 2;

// Copies a transfer's pieces on several threads, as far as the caller has opened its chunks.
class Copiers {
 public:
  using Copy = std::function<void(int64_t begin, int64_t bytes)>;

  Copiers(int64_t bytes, Copy copy)
      : bytes_(bytes),
        copy_(std::move(copy)),
        copied_(divide_up(bytes, chunk_bytes)),
        helpers_(start_helpers(bytes, [this] { help(); })) {}

  ~Copiers() {
    const std::lock_guard lock(mutex_);
    next_ = bytes_;
    opened_.notify_all();
  }

  void open_through(int64_t chunk) {
    const std::lock_guard lock(mutex_);
    open_ = end_of(chunk);
    opened_.notify_all();
  }

  // The chunk must be open.
  void complete(int64_t chunk) {
    std::unique_lock lock(mutex_);
    while (next_ < end_of(chunk)) copy_next(lock);
    completed_.wait(lock, [&] { return is_copied(chunk); });
  }

 private:
  [[nodiscard]] int64_t end_of(int64_t chunk) const {
    return std::min((chunk + 1) * chunk_bytes, bytes_);
  }
  [[nodiscard]] bool is_copied(int64_t chunk) const {
    return chunk * chunk_bytes + copied_[chunk] == end_of(chunk);
  }

  void copy_next(std::unique_lock<std::mutex>& lock) {
    const int64_t begin = next_;
    const int64_t bytes = std::min(piece_bytes, bytes_ - begin);
    next_ += bytes;
    lock.unlock();
    copy_(begin, bytes);
    lock.lock();
    copied_[begin / chunk_bytes] += bytes;
    if (is_copied(begin / chunk_bytes)) completed_.notify_one();
  }

  void help() {
    std::unique_lock lock(mutex_);
    while (next_ < bytes_) next_ < open_ ? copy_next(lock) : opened_.wait(lock);
  }

  int64_t bytes_;
  Copy copy_;
  std::mutex mutex_;
  std::condition_variable opened_;
  std::condition_variable completed_;
  int64_t open_ = 0;
  int64_t next_ = 0;
  std::vector<int64_t> copied_;
  std::vector<std::jthread> helpers_;  // Last, so that they start after and end before the rest.
};

}  // namespace

// The bus's side of one transfer. However that ends, no command still uses the ring afterwards.
class Staging::Transfer {
 public:
  Transfer(Staging& staging, cl_mem memory, int64_t offset, int64_t bytes)
      : staging_(staging), memory_(memory), offset_(offset), bytes_(bytes) {}
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  ~Transfer() {
    for (Slot& slot : staging_.slots_) settle(slot);
  }

  [[nodiscard]] int64_t chunks() const { return divide_up(bytes_, chunk_bytes); }
  [[nodiscard]] std::byte* pinned(int64_t position) const {
    return slot_of(position / chunk_bytes).data + position % chunk_bytes;
  }

  // `enqueue` is OpenCL's write or read.
  template <class Enqueue>
  void start(Enqueue enqueue, int64_t chunk) const {
    const int64_t begin = chunk * chunk_bytes;
    check(enqueue(staging_.queue_, memory_, CL_FALSE, offset_ + begin,
                  std::min(chunk_bytes, bytes_ - begin), pinned(begin), 0, nullptr,
                  &slot_of(chunk).transfer));
    check(clFlush(staging_.queue_));
  }

  void wait(int64_t chunk) const { check(settle(slot_of(chunk))); }

 private:
  void check(cl_int code) const {
    staging_.owner_.check(code, "a transfer between host and device");
  }

  [[nodiscard]] Slot& slot_of(int64_t chunk) const {
    return staging_.slots_[chunk % std::ssize(staging_.slots_)];
  }

  static cl_int settle(Slot& slot) {
    if (slot.transfer == nullptr) return CL_SUCCESS;
    const cl_int code = clWaitForEvents(1, &slot.transfer);
    clReleaseEvent(std::exchange(slot.transfer, nullptr));
    return code;
  }

  Staging& staging_;
  cl_mem memory_;
  int64_t offset_;
  int64_t bytes_;
};

Staging::Staging(const Queue& owner) : owner_(owner), queue_(owner.get()) {}

Staging::~Staging() {
  for (const Slot& slot : slots_) {
    if (slot.data == nullptr) continue;
    clEnqueueUnmapMemObject(queue_, slot.memory, slot.data, 0, nullptr, nullptr);
    clFinish(queue_);
    clReleaseMemObject(slot.memory);
  }
}

// Pinning is slow, so a slot is made only when a transfer is long enough to reach it.
bool Staging::pin(int64_t bytes) {
  const int64_t needed = std::min<int64_t>(divide_up(bytes, chunk_bytes), std::ssize(slots_));
  for (Slot& slot : std::span(slots_).first(needed)) {
    if (slot.data != nullptr) continue;
    if (refused_) return false;
    cl_mem memory = clCreateBuffer(owner_.context(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                   chunk_bytes, nullptr, nullptr);
    void* data = memory == nullptr
                     ? nullptr
                     : clEnqueueMapBuffer(queue_, memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                          chunk_bytes, 0, nullptr, nullptr, nullptr);
    if (data == nullptr) {
      if (memory != nullptr) clReleaseMemObject(memory);
      refused_ = true;
      return false;
    }
    slot = {memory, static_cast<std::byte*>(data)};
  }
  return true;
}

bool Staging::write(cl_mem memory, int64_t offset, const void* data, int64_t bytes) {
  if (bytes < least_bytes) return false;
  const std::lock_guard lock(mutex_);
  if (!pin(bytes)) return false;
  const Transfer transfer(*this, memory, offset, bytes);
  Copiers copiers(bytes, [&](int64_t begin, int64_t count) {
    std::memcpy(transfer.pinned(begin), static_cast<const std::byte*>(data) + begin, count);
  });
  copiers.open_through(std::ssize(slots_) - 1);
  for (int64_t chunk = 0; chunk < transfer.chunks() + lag; ++chunk) {
    if (chunk < transfer.chunks()) {
      copiers.complete(chunk);
      transfer.start(clEnqueueWriteBuffer, chunk);
    }
    if (chunk < lag) continue;
    transfer.wait(chunk - lag);
    copiers.open_through(chunk - lag + std::ssize(slots_));
  }
  return true;
}

bool Staging::read(cl_mem memory, int64_t offset, void* data, int64_t bytes) {
  if (bytes < least_bytes) return false;
  const std::lock_guard lock(mutex_);
  if (!pin(bytes)) return false;
  const Transfer transfer(*this, memory, offset, bytes);
  const auto request = [&](int64_t chunk) {
    if (chunk < transfer.chunks()) transfer.start(clEnqueueReadBuffer, chunk);
  };
  for (int64_t chunk = 0; chunk < std::ssize(slots_); ++chunk) request(chunk);
  Copiers copiers(bytes, [&](int64_t begin, int64_t count) {
    std::memcpy(static_cast<std::byte*>(data) + begin, transfer.pinned(begin), count);
  });
  for (int64_t chunk = 0; chunk < transfer.chunks() + lag; ++chunk) {
    if (chunk < transfer.chunks()) {
      transfer.wait(chunk);
      copiers.open_through(chunk);
    }
    if (chunk < lag) continue;
    copiers.complete(chunk - lag);
    request(chunk - lag + std::ssize(slots_));
  }
  return true;
}

}  // namespace libcompute::opencl
