#include "process/worker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "process/child.hpp"

namespace computectl {
namespace {

std::string one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

ExitReason fate_of(Child& child, double deadline) {
  const int status = child.stop();
  ExitReason exit_reason{"crash",
                         fmt::format("The process exited with status {}", WEXITSTATUS(status))};
  if (child.timed_out()) {
    exit_reason = {
        "hang", fmt::format("There was no answer in {:g} s, so the process was killed", deadline)};
  } else if (WIFSIGNALED(status)) {
    exit_reason.text = fmt::format("The process died of signal {} ({})", WTERMSIG(status),
                                   strsignal(WTERMSIG(status)));
  }
  if (const std::string output = child.last_output(); !output.empty()) {
    exit_reason.text += ". Its last output was:\n" + output;
  }
  return exit_reason;
}

}  // namespace

ExitReason run_isolated(const Json& request, double deadline, const Emit& on_event) {
  Child child({std::string(worker_flag), one_line(request)});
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
  return fate_of(child, deadline);
}

void serve(const char* request) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Compilers start programs of their own, which must not hold the pipe open.
  fcntl(Child::report_descriptor, F_SETFD, FD_CLOEXEC);
  const Emit emit = [](const Json& event) {
    dprintf(Child::report_descriptor, "%s\n", one_line(event).c_str());
  };
  try {
    const Json asked = Json::parse(request);
    const std::string task = asked.at("task");
    (task == "selftest" ? selftest_task
     : task == "check"  ? check_task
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
