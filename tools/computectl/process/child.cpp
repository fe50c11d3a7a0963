#include "process/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>

namespace computectl {
namespace {

[[noreturn]] void fail(int error) {
  throw std::system_error(error, std::generic_category(), "cannot start a child process");
}

}  // namespace

int moved_up(int descriptor, bool inherited) {
  const int moved =
      fcntl(descriptor, inherited ? F_DUPFD : F_DUPFD_CLOEXEC, Child::report_descriptor + 1);
  if (moved < 0) fail(errno);
  close(descriptor);
  return moved;
}

Child::Child(std::vector<std::string> arguments) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail(errno);
  reports_ = moved_up(ends[0]);
  const int writing = moved_up(ends[1]);
  output_ = moved_up(memfd_create("output", MFD_CLOEXEC));

  arguments.insert(arguments.begin(), "computectl");
  std::vector<char*> words(arguments.size() + 1);
  std::transform(arguments.begin(), arguments.end(), words.begin(),
                 [](auto& a) { return a.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output_, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output_, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, writing, report_descriptor);
  const int error = posix_spawn(&pid_, "/proc/self/exe", &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(writing);
  if (error != 0) fail(error);
}

Child::~Child() {
  stop();
  close(reports_);
  close(output_);
}

std::optional<std::string> Child::next_line(double seconds) {
  while (pending_.find('\n') == std::string::npos) {
    pollfd waiting{reports_, POLLIN, 0};
    const int ready = poll(&waiting, 1, static_cast<int>(std::min(1000 * seconds, 2e9)));
    if (ready < 0 && errno == EINTR) continue;
    timed_out_ = ready == 0;
    std::array<char, 4096> chunk{};
    const ssize_t size = ready > 0 ? read(reports_, chunk.data(), chunk.size()) : 0;
    if (size <= 0) return std::nullopt;
    pending_.append(chunk.data(), size);
  }
  std::string line = pending_.substr(0, pending_.find('\n'));
  pending_.erase(0, line.size() + 1);
  return line;
}

int Child::stop() {
  int status = 0;
  if (pid_ < 0) return status;
  // A child that is already dying keeps its own status.
  kill(pid_, SIGKILL);
  // One that is stuck inside a kernel driver cannot be reaped, and is left behind.
  for (int tries = 0; tries < 2500 && waitpid(pid_, &status, WNOHANG) == 0; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  pid_ = -1;
  return status;
}

std::string Child::last_output() const {
  const off_t size = lseek(output_, 0, SEEK_END);
  std::string text(std::min<off_t>(size, 500), '\0');
  text.resize(
      std::max<ssize_t>(pread(output_, text.data(), text.size(), size - std::ssize(text)), 0));
  text.erase(text.find_last_not_of(" \n") + 1);
  return text;
}

}  // namespace computectl
