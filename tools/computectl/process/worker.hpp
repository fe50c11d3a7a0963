// Work that touches a driver, run in a copy of this program so that a crash or a hang is a result.
#pragma once

#include <functional>

#include "common/report.hpp"

namespace computectl {

// How a worker ended.
struct ExitReason {
  std::string kind;  // Empty if it finished; else "crash" or "hang".
  std::string text;  // What happened, with the last things that the driver printed.
};

using Emit = std::function<void(const Json& event)>;

// Runs the task that `request["task"]` names, and passes on its events. It has hung if it is silent
// for `deadline` seconds, or as many as the last event with a "deadline" asked for. An Error that
// the task throws is thrown here.
ExitReason run_isolated(const Json& request, double deadline, const Emit& on_event);

// The first argument of a worker, and its main function.
inline constexpr std::string_view worker_flag = "--worker";
[[noreturn]] void serve(const char* request);

// The tasks.
void list_devices_task(const Json& request, const Emit& emit);
void selftest_task(const Json& request, const Emit& emit);
void burn_task(const Json& request, const Emit& emit);
void check_task(const Json& request, const Emit& emit);
void replay_task(const Json& request, const Emit& emit);
void load_driver_task(const Json& request, const Emit& emit);

}  // namespace computectl
