#include "common/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "common/report.hpp"

namespace computectl {

using namespace std::chrono_literals;

bool Progress::is_watched() { return isatty(STDERR_FILENO) != 0; }

void Progress::start() { next_ = Clock::now() + 500ms; }

void Progress::show(double done) {
  if (Clock::now() < next_) return;
  next_ = Clock::now() + 100ms;
  constexpr int width = 30;
  const int percent = std::clamp(static_cast<int>(100 * done), 0, 100);
  StatusLine::show(fmt::format("{} [{:<{}}] {:3}%", title_, std::string(percent * width / 100, '#'),
                               width, percent));
  shown_ = true;
}

void Progress::clear() {
  if (shown_) StatusLine::show("");
  shown_ = false;
}

}  // namespace computectl
