// A copy of this program as a child process, which reports on a pipe of its own.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace computectl {

// Moves a descriptor clear of those that a child's are copied to, and gives its new number.
int moved_up(int descriptor, bool inherited = false);

class Child {
 public:
  // Drivers print to the standard streams, so reports go to this descriptor.
  static constexpr int report_descriptor = 3;

  explicit Child(std::vector<std::string> arguments);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // Nothing once the child has closed the pipe, or has been silent for `seconds`.
  std::optional<std::string> next_line(double seconds);
  [[nodiscard]] bool timed_out() const { return timed_out_; }

  // Ends the child if it still runs, and gives its wait status.
  int stop();
  // The end of what it wrote to the standard streams.
  [[nodiscard]] std::string last_output() const;

 private:
  pid_t pid_ = -1;
  int reports_ = -1;
  int output_ = -1;
  std::string pending_;
  bool timed_out_ = false;
};

}  // namespace computectl
