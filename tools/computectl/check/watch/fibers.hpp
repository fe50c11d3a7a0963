// Stacks on which work-items can wait for one another, all within one thread.
#pragma once

#include <csetjmp>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace computectl::check {

// Zeros that take up memory only where they are touched.
class Pages {
 public:
  Pages() = default;
  explicit Pages(size_t bytes);

  [[nodiscard]] std::byte* data() const { return memory_.get(); }

 private:
  std::shared_ptr<std::byte> memory_;
};

class Fibers {
 public:
  // Each of up to `count` fibers runs `body`, which never returns.
  Fibers(size_t count, std::function<void()> body);

  // Until that fiber suspends itself.
  void resume(size_t fiber);
  // From a fiber, or from the handler of a signal that it got.
  void suspend();

  // All the stacks, and before them `spare_bytes` for the caller's use.
  [[nodiscard]] std::span<std::byte> memory() const;
  static constexpr size_t spare_bytes = 1 << 20;

 private:
  struct Context {
    std::jmp_buf registers;
    bool started = false;
  };

  std::function<void()> body_;
  std::vector<Context> contexts_;
  Pages stacks_;
  Context caller_;
  size_t running_ = 0;
};

}  // namespace computectl::check
