#include "process/worker.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <optional>
#include <thread>

#include "process/shared_file.hpp"

namespace computectl {
namespace {

std::string one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// A copy of this program as a child process, which reports on a pipe of its own.
class Child {
 public:
  explicit Child(std::string request) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start(errno);
    reports_ = moved_up(ends[0]);
    const int writing = moved_up(ends[1]);
    output_ = moved_up(memfd_create("output", MFD_CLOEXEC));

    std::string name = "computectl";
    std::string flag(worker_flag);
    const std::array<char*, 4> words{name.data(), flag.data(), request.data()};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, writing, report_descriptor);
    const int error =
        posix_spawn(&pid_, "/proc/self/exe", &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(writing);
    if (error != 0) fail_to_start(error);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    stop();
    close(reports_);
    close(output_);
  }

  // Nothing once the child has closed the pipe, or has been silent for `seconds`.
  std::optional<std::string> next_line(double seconds) {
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

  // Why there is no next line.
  ExitReason exit_reason(double deadline) {
    const int status = stop();
    ExitReason reason{"crash",
                      fmt::format("The process exited with status {}", WEXITSTATUS(status))};
    if (timed_out_) {
      reason = {"hang",
                fmt::format("There was no answer in {:g} s, so the process was killed", deadline)};
    } else if (WIFSIGNALED(status)) {
      reason.text = fmt::format("The process died of signal {} ({})", WTERMSIG(status),
                                strsignal(WTERMSIG(status)));
    }
    const std::string output = last_output();
    if (!output.empty()) reason.text += ". Its last output was:\n" + output;
    return reason;
  }

 private:
  // Ends the child if it still runs, and gives its wait status.
  int stop() {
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

  // The end of what it wrote to the standard streams.
  [[nodiscard]] std::string last_output() const {
    const off_t size = lseek(output_, 0, SEEK_END);
    std::string text(std::min<off_t>(size, 500), '\0');
    text.resize(
        std::max<ssize_t>(pread(output_, text.data(), text.size(), size - std::ssize(text)), 0));
    text.erase(text.find_last_not_of(" \n") + 1);
    return text;
  }

  pid_t pid_ = -1;
  int reports_ = -1;
  int output_ = -1;
  std::string pending_;
  bool timed_out_ = false;
};

}  // namespace

ExitReason run_isolated(const Json& request, double deadline, const Emit& on_event) {
  Child child(one_line(request));
  while (const auto line = child.next_line(deadline)) {
    const Json event = Json::parse(*line);
    deadline = event.value("deadline", deadline);
    if (event.contains("done")) return {};
    if (event.contains("error")) {
      throw libcompute::Error(event["status"].get<compute_status>(),
                              event["error"].get<std::string>());
    }
    on_event(event);
  }
  return child.exit_reason(deadline);
}

void serve(const char* request) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Compilers start programs of their own, which must not hold the pipe open.
  fcntl(report_descriptor, F_SETFD, FD_CLOEXEC);
  const Emit emit = [](const Json& event) {
    dprintf(report_descriptor, "%s\n", one_line(event).c_str());
  };
  try {
    const Json asked = Json::parse(request);
    const std::string task = asked.at("task");
    (task == "selftest" ? selftest_task
     : task == "burn"   ? burn_task
     : task == "check"  ? check_task
     : task == "replay" ? replay_task
     : task == "driver" ? load_driver_task
                        : list_devices_task)(asked, emit);
    emit({{"done", true}});
  } catch (const libcompute::Error& error) {
    emit({{"error", error.what()}, {"status", error.status()}});
  } catch (const std::exception& error) {
    emit({{"error", error.what()}, {"status", COMPUTE_INTERNAL_ERROR}});
  }
  _exit(0);
}

}  // namespace computectl
