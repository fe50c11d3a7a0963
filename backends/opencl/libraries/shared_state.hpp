// The lock and lifetime of a library whose state is process-wide and not thread-safe.
#pragma once

#include <cstdlib>
#include <memory>
#include <mutex>

namespace libcompute::opencl {

// `Library` has static start(), stop() and abandon(). It is started while any share of it exists.
// A share that an application's static object holds outlives the library's own static objects, so
// once the process begins to exit, abandon() is the last call that the library gets.
template <class Library>
class SharedState {
 public:
  [[nodiscard]] static std::unique_lock<std::mutex> lock() {
    return std::unique_lock(instance().mutex_);
  }

  // Ask under the lock.
  static bool abandoned() { return instance().abandoned_; }

  static std::shared_ptr<void> share() {
    SharedState& state = instance();
    const auto held = lock();
    std::shared_ptr<void> shared = state.current_.lock();
    if (shared) return shared;
    // The last share may have expired with its release still waiting for the lock.
    if (state.generations_ == 0) Library::start();
    ++state.generations_;
    // Registered after start(), so that it runs before the destructors of what that made.
    [[maybe_unused]] static const int registered = std::atexit(abandon);
    shared.reset(&state, release);
    state.current_ = shared;
    return shared;
  }

 private:
  static SharedState& instance() {
    static auto* const state = new SharedState;
    return *state;
  }

  static void release(SharedState* state) {
    const auto held = lock();
    if (--state->generations_ == 0 && !state->abandoned_) Library::stop();
  }

  static void abandon() {
    const auto held = lock();
    if (instance().generations_ > 0) Library::abandon();
    instance().abandoned_ = true;
  }

  std::mutex mutex_;
  std::weak_ptr<void> current_;
  int generations_ = 0;
  bool abandoned_ = false;
};

}  // namespace libcompute::opencl
