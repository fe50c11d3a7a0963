#include "opencl/runtime/finish_at_exit.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <vector>

namespace libcompute::opencl {

class FinishAtExit::Handle {
 public:
  explicit Handle(cl_command_queue queue) : queue_(queue) {}

  void finish() const {
    const std::lock_guard lock(mutex_);
    if (queue_ != nullptr) clFinish(queue_);
  }

  void close() {
    finish();
    const std::lock_guard lock(mutex_);
    queue_ = nullptr;
  }

  // A forked child has none of the driver's threads, and would wait for ever.
  [[nodiscard]] bool is_inherited() const { return process_ != getpid(); }

 private:
  mutable std::mutex mutex_;
  cl_command_queue queue_;
  pid_t process_ = getpid();
};

namespace {

class QueueList {
 public:
  void add(const std::shared_ptr<FinishAtExit::Handle>& handle) {
    std::erase_if(handles_, [](const auto& known) { return known.expired(); });
    const auto is_it = [&](const auto& known) { return known.lock() == handle; };
    if (std::ranges::none_of(handles_, is_it)) handles_.push_back(handle);
  }

  void finish() const {
    for (const auto& known : handles_) {
      if (const auto handle = known.lock(); handle && !handle->is_inherited()) handle->finish();
    }
  }

 private:
  std::vector<std::weak_ptr<FinishAtExit::Handle>> handles_;
};

struct AllQueues {
  std::mutex mutex;
  QueueList list;
  pid_t process = getpid();
};

AllQueues& all_queues() {
  static auto* const instance = new AllQueues;
  return *instance;
}

void finish_all_queues() {
  AllQueues& all = all_queues();
  if (all.process != getpid()) return;
  const std::lock_guard lock(all.mutex);
  all.list.finish();
}

bool on_main_thread() { return gettid() == getpid(); }

thread_local bool thread_has_ended = false;

// exit destroys the calling thread's objects before any static one, however late a driver made
// that. An atexit function runs only before those that are older than it.
struct ThreadQueues : QueueList {
  ~ThreadQueues() {
    thread_has_ended = true;
    on_main_thread() ? finish_all_queues() : finish();
  }
};

}  // namespace

FinishAtExit::FinishAtExit(cl_command_queue queue, bool is_ours)
    : handle_(std::make_shared<Handle>(queue)), is_ours_(is_ours) {
  if (!is_ours) return;
  note_thread();
  // For a main thread that never used the library. A driver's thread must not wait for itself.
  [[maybe_unused]] static const int registered = std::atexit([] {
    if (on_main_thread() || thread_has_ended) finish_all_queues();
  });
  const std::lock_guard lock(all_queues().mutex);
  all_queues().list.add(handle_);
}

FinishAtExit::~FinishAtExit() {
  if (!handle_->is_inherited()) handle_->close();
}

void FinishAtExit::note_thread() const {
  if (!is_ours_ || thread_has_ended) return;
  thread_local ThreadQueues queues;
  queues.add(handle_);
}

}  // namespace libcompute::opencl
