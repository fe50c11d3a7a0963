// The lock and lifetime of a library whose state is process-wide and not thread-safe.
#pragma once

#include <memory>
#include <mutex>

namespace libcompute::opencl {

// `Library` has static start() and stop(). The library is started while any share of it exists,
// and is never stopped from a static destructor, where that crashes.
template <class Library>
class SharedState {
 public:
  [[nodiscard]] static std::unique_lock<std::mutex> lock() {
    return std::unique_lock(instance().mutex_);
  }

  static std::shared_ptr<void> share() {
    SharedState& state = instance();
    const auto held = lock();
    std::shared_ptr<void> shared = state.current_.lock();
    if (shared) return shared;
    // The last share may have expired with its stop() still waiting for the lock.
    if (state.generations_ == 0) Library::start();
    ++state.generations_;
    shared.reset(&state, [](SharedState* ending) {
      const auto held_again = lock();
      if (--ending->generations_ == 0) Library::stop();
    });
    state.current_ = shared;
    return shared;
  }

 private:
  static SharedState& instance() {
    static auto* const state = new SharedState;
    return *state;
  }

  std::mutex mutex_;
  std::weak_ptr<void> current_;
  int generations_ = 0;
};

}  // namespace libcompute::opencl
