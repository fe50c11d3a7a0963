// Byte n of a long transfer passes through byte n of the ring, modulo its size. Only the calling
// thread talks to the driver; its helpers only copy.
#include "opencl/runtime/staging.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <bit>
#include <condition_variable>
#include <cstring>
#include <functional>
#include <utility>

#include "base/threads.hpp"
#include "opencl/runtime/queue.hpp"

namespace libcompute::opencl {
namespace {

// Long enough on the bus to hide the cost of a command, and short enough to pin quickly.
constexpr int64_t slot_bytes = int64_t{1} << 23;
constexpr int64_t short_bytes = int64_t{1} << 20;
// The caller waits for the chunk this far behind the newest, so neither bus nor copiers run dry.
constexpr int64_t lag = 2;

// A transfer has a few chunks at least, so that copies and the bus overlap.
int64_t chunk_for(int64_t bytes) {
  return std::min(static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes / 4))),
                  slot_bytes);
}

// Past the caches, since the bus is slow to fetch from those of several cores. `to` is aligned.
void copy_for_bus(std::byte* to, const std::byte* from, int64_t bytes) {
  int64_t at = 0;
#ifdef __SSE2__
  for (; at + 16 <= bytes; at += 16) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
  }
  _mm_sfence();
#endif
  std::memcpy(to + at, from + at, bytes - at);
}

}  // namespace

// Copies a transfer's pieces on several threads, as far as the caller has opened its chunks. The
// threads sleep between transfers, since starting them takes as long as copying several MiB.
class Staging::Copiers {
 public:
  using Copy = std::function<void(int64_t begin, int64_t bytes)>;

  Copiers() : helpers_(start_helpers(INT64_MAX, [this] { help(); })) {}
  Copiers(const Copiers&) = delete;
  Copiers& operator=(const Copiers&) = delete;

  ~Copiers() {
    const std::lock_guard lock(mutex_);
    quits_ = true;
    opened_.notify_all();
  }

  // However `body` ends, no thread is still copying afterwards.
  void during(int64_t bytes, Copy copy, const std::function<void()>& body) {
    {
      const std::lock_guard lock(mutex_);
      bytes_ = bytes;
      chunk_bytes_ = chunk_for(bytes);
      copy_ = std::move(copy);
      copied_.assign(divide_up(bytes, chunk_bytes_), 0);
    }
    const std::unique_ptr<Copiers, void (*)(Copiers*)> stop(this, [](Copiers* self) {
      std::unique_lock lock(self->mutex_);
      self->open_ = self->next_ = 0;
      spin_until(lock, [&] { return self->busy_ == 0; });
    });
    body();
  }

  void open_through(int64_t chunk) {
    {
      const std::lock_guard lock(mutex_);
      open_ = end_of(chunk);
    }
    opened_.notify_all();
  }

  // The chunk must be open.
  void complete(int64_t chunk) {
    std::unique_lock lock(mutex_);
    while (next_ < end_of(chunk)) copy_next(lock);
    spin_until(lock, [&] { return is_copied(chunk); });
  }

 private:
  [[nodiscard]] int64_t end_of(int64_t chunk) const {
    return std::min((chunk + 1) * chunk_bytes_, bytes_);
  }
  [[nodiscard]] bool is_copied(int64_t chunk) const {
    return chunk * chunk_bytes_ + copied_[chunk] == end_of(chunk);
  }

  // For a piece or two, which is less than a sleep would cost.
  template <class Test>
  static void spin_until(std::unique_lock<std::mutex>& lock, const Test& is_over) {
    for (; !is_over(); lock.lock()) {
      lock.unlock();
      std::this_thread::yield();
    }
  }

  void copy_next(std::unique_lock<std::mutex>& lock) {
    const int64_t begin = next_;
    const int64_t bytes = std::min({chunk_bytes_ / 4, piece_bytes, bytes_ - begin});
    next_ += bytes;
    ++busy_;
    lock.unlock();
    copy_(begin, bytes);
    lock.lock();
    copied_[begin / chunk_bytes_] += bytes;
    --busy_;
  }

  void help() {
    std::unique_lock lock(mutex_);
    while (!quits_) next_ < open_ ? copy_next(lock) : opened_.wait(lock);
  }

  int64_t bytes_ = 0;
  int64_t chunk_bytes_ = 0;
  Copy copy_;
  std::mutex mutex_;
  std::condition_variable opened_;
  int64_t open_ = 0;
  int64_t next_ = 0;
  int busy_ = 0;
  bool quits_ = false;
  std::vector<int64_t> copied_;
  std::vector<std::jthread> helpers_;  // Last, so that they start after and end before the rest.
};

// The bus's side of one long transfer. However that ends, no command still uses the ring
// afterwards.
class Staging::Transfer {
 public:
  Transfer(Staging& staging, cl_mem memory, int64_t offset, int64_t bytes)
      : staging_(staging),
        memory_(memory),
        offset_(offset),
        bytes_(bytes),
        chunk_bytes_(chunk_for(bytes)),
        events_(divide_up(bytes, chunk_bytes_)) {}
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  ~Transfer() {
    for (cl_event& event : events_) settle(event);
  }

  [[nodiscard]] int64_t chunks() const { return std::ssize(events_); }
  [[nodiscard]] int64_t chunks_in_ring() const {
    return std::ssize(staging_.ring_) * slot_bytes / chunk_bytes_;
  }
  [[nodiscard]] std::byte* pinned(int64_t position) const {
    return staging_.ring_[position / slot_bytes % std::ssize(staging_.ring_)].data +
           position % slot_bytes;
  }

  // `enqueue` is OpenCL's write or read.
  template <class Enqueue>
  void start(Enqueue enqueue, int64_t chunk) {
    const int64_t begin = chunk * chunk_bytes_;
    if (begin >= bytes_) return;
    staging_.check(enqueue(staging_.queue_, memory_, CL_FALSE, offset_ + begin,
                           std::min(chunk_bytes_, bytes_ - begin), pinned(begin), 0, nullptr,
                           &events_[chunk]));
    staging_.check(clFlush(staging_.queue_));
  }

  void wait(int64_t chunk) { staging_.check(settle(events_[chunk])); }

 private:
  static cl_int settle(cl_event& event) {
    if (event == nullptr) return CL_SUCCESS;
    const cl_int code = clWaitForEvents(1, &event);
    clReleaseEvent(std::exchange(event, nullptr));
    return code;
  }

  Staging& staging_;
  cl_mem memory_;
  int64_t offset_;
  int64_t bytes_;
  int64_t chunk_bytes_;
  std::vector<cl_event> events_;
};

Staging::Staging(const OpenClQueue& owner) : owner_(owner), queue_(owner.get()) {}

Staging::~Staging() {
  const auto unpin = [&](const Slot& slot) {
    if (slot.data == nullptr) return;
    clEnqueueUnmapMemObject(queue_, slot.memory, slot.data, 0, nullptr, nullptr);
    clFinish(queue_);
    clReleaseMemObject(slot.memory);
  };
  std::ranges::for_each(ring_, unpin);
  unpin(short_);
}

void Staging::check(cl_int code) const { owner_.check(code, "a transfer between host and device"); }

bool Staging::pin(Slot& slot, int64_t bytes) {
  if (slot.data != nullptr || refused_) return slot.data != nullptr;
  cl_mem memory = clCreateBuffer(owner_.context(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes,
                                 nullptr, nullptr);
  void* data = memory == nullptr
                   ? nullptr
                   : clEnqueueMapBuffer(queue_, memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                        bytes, 0, nullptr, nullptr, nullptr);
  refused_ = data == nullptr;
  if (refused_ && memory != nullptr) clReleaseMemObject(memory);
  if (!refused_) slot = {memory, static_cast<std::byte*>(data)};
  return !refused_;
}

// Pinning is slow, so a slot is made only when a transfer is long enough to reach it.
bool Staging::pin_ring(int64_t bytes) {
  if (!copiers_) copiers_ = std::make_unique<Copiers>();
  const int64_t needed = std::min<int64_t>(divide_up(bytes, slot_bytes), std::ssize(ring_));
  return std::ranges::all_of(std::span(ring_).first(needed),
                             [&](Slot& slot) { return pin(slot, slot_bytes); });
}

std::byte* Staging::short_place(int64_t bytes) {
  if (!pin(short_, 2 * short_bytes)) return nullptr;
  if (short_used_ + bytes > 2 * short_bytes) {
    check(clFinish(queue_));
    short_used_ = 0;
  }
  return short_.data + std::exchange(short_used_, short_used_ + round_up(bytes, 256));
}

bool Staging::write(cl_mem memory, int64_t offset, const void* data, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes <= short_bytes) {
    std::byte* const place = short_place(bytes);
    if (place == nullptr) return false;
    std::memcpy(place, data, bytes);
    check(
        clEnqueueWriteBuffer(queue_, memory, CL_FALSE, offset, bytes, place, 0, nullptr, nullptr));
    return true;
  }
  if (!pin_ring(bytes)) return false;
  Transfer transfer(*this, memory, offset, bytes);
  const auto copy = [&](int64_t begin, int64_t count) {
    copy_for_bus(transfer.pinned(begin), static_cast<const std::byte*>(data) + begin, count);
  };
  copiers_->during(bytes, copy, [&] {
    copiers_->open_through(transfer.chunks_in_ring() - 1);
    for (int64_t chunk = 0; chunk < transfer.chunks() + lag; ++chunk) {
      if (chunk < transfer.chunks()) copiers_->complete(chunk);
      transfer.start(clEnqueueWriteBuffer, chunk);
      if (chunk < lag) continue;
      transfer.wait(chunk - lag);
      copiers_->open_through(chunk - lag + transfer.chunks_in_ring());
    }
  });
  return true;
}

bool Staging::read(cl_mem memory, int64_t offset, void* data, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes <= short_bytes) {
    std::byte* const place = short_place(bytes);
    if (place == nullptr) return false;
    check(clEnqueueReadBuffer(queue_, memory, CL_TRUE, offset, bytes, place, 0, nullptr, nullptr));
    std::memcpy(data, place, bytes);
    short_used_ = 0;
    return true;
  }
  if (!pin_ring(bytes)) return false;
  Transfer transfer(*this, memory, offset, bytes);
  const auto copy = [&](int64_t begin, int64_t count) {
    std::memcpy(static_cast<std::byte*>(data) + begin, transfer.pinned(begin), count);
  };
  copiers_->during(bytes, copy, [&] {
    for (int64_t chunk = 0; chunk < transfer.chunks_in_ring(); ++chunk)
      transfer.start(clEnqueueReadBuffer, chunk);
    for (int64_t chunk = 0; chunk < transfer.chunks() + lag; ++chunk) {
      if (chunk < transfer.chunks()) {
        transfer.wait(chunk);
        copiers_->open_through(chunk);
      }
      if (chunk < lag) continue;
      copiers_->complete(chunk - lag);
      transfer.start(clEnqueueReadBuffer, chunk - lag + transfer.chunks_in_ring());
    }
  });
  return true;
}

}  // namespace libcompute::opencl
