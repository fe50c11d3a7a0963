// The share of the work that is done, on one line of the terminal.
#pragma once

#include <chrono>
#include <string>

namespace computectl {

class Progress {
 public:
  explicit Progress(std::string title) : title_(std::move(title)) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  // Whether stderr is a terminal. Logs and pipes get no progress.
  static bool is_watched();

  // Starts the wait before the first line, which keeps short work silent.
  void start();
  void show(double done);
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  std::string title_;
  Clock::time_point next_;
  bool shown_ = false;
};

}  // namespace computectl
