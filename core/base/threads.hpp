// Threads for passes over large host arrays, which one core cannot make at the memory's speed.
// They last no longer than their scope, so an application can fork between calls.
#pragma once

#include <sched.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>

#include "base/support.hpp"

namespace libcompute {

// The share of a pass that a thread takes at a time.
inline constexpr int64_t piece_bytes = int64_t{1} << 20;

// Runs `task`, which must not throw, on as many more threads as a pass over `bytes` can use. That
// may be none, so the caller must be able to do all the work itself.
template <class Task>
[[nodiscard]] std::vector<std::jthread> start_helpers(int64_t bytes, const Task& task) {
  // Starting a thread costs about as much as a piece, and a dozen saturate a socket's memory.
  constexpr int64_t bytes_per_thread = 4 * piece_bytes;
  constexpr int64_t most = 14;
  std::vector<std::jthread> helpers;
  if (bytes < 2 * bytes_per_thread) return helpers;
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  const int64_t threads =
      std::min({bytes / bytes_per_thread, known ? CPU_COUNT(&allowed) : most, most});
  try {
    while (std::ssize(helpers) < threads - 1) helpers.emplace_back(task);
  } catch (const std::system_error&) {
    // The process is at its limit of threads, which costs only time.
  }
  return helpers;
}

// Calls `body(begin, end)` on pieces that cover `bytes`, from several threads.
template <class Body>
void for_each_piece(int64_t bytes, const Body& body) {
  std::atomic<int64_t> next = 0;
  const auto work = [&] {
    for (int64_t begin = 0; (begin = next.fetch_add(piece_bytes)) < bytes;) {
      body(begin, std::min(begin + piece_bytes, bytes));
    }
  };
  const auto helpers = start_helpers(bytes, work);
  work();
}

// Calls `body` for each index below `count`, from several threads, and `poll` from this one. Each
// call takes as long as a pass over `bytes`, and either may throw.
template <class Body>
void in_parallel(int64_t count, int64_t bytes, const std::function<void()>& poll,
                 const Body& body) {
  std::atomic<int64_t> next = 0;
  std::exception_ptr failure;
  std::once_flag failed;
  const auto work = [&](bool polls) {
    try {
      for (int64_t n = 0; (n = next++) < count;) {
        if (polls) poll();
        body(n);
      }
    } catch (...) {
      next = count;
      std::call_once(failed, [&] { failure = std::current_exception(); });
    }
  };
  {
    const auto helpers =
        start_helpers(std::min(bytes, 4 * piece_bytes) * count, [&] { work(false); });
    work(true);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace libcompute
