#include "commands/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace computectl {

using namespace std::chrono_literals;

bool Progress::is_watched() { return isatty(STDERR_FILENO) != 0; }

void Progress::start() { next_ = Clock::now() + 500ms; }

void Progress::show(double done) {
  if (Clock::now() < next_) return;
  next_ = Clock::now() + 100ms;
  constexpr int width = 30;
  const int percent = std::clamp(static_cast<int>(100 * done), 0, 100);
  const std::string line = fmt::format("{} [{:<{}}] {:3}%", title_,
                                       std::string(percent * width / 100, '#'), width, percent);
  std::fprintf(stderr, "\r%s", line.c_str());
  shown_ = line.size();
}

void Progress::clear() {
  if (shown_ > 0) std::fprintf(stderr, "\r%*s\r", static_cast<int>(shown_), "");
  shown_ = 0;
}

}  // namespace computectl
