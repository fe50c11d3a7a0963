// Runs the self-test on one device through workers, and carries on when one of them dies.
#include <chrono>

#include "process/worker.hpp"
#include "selftest/selftest.hpp"

namespace computectl {

namespace {

// A device that has died this often will not get through the rest either.
constexpr int most_deaths = 3;

std::string shell_word(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./:,=").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, plain)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

class Supervisor {
 public:
  Supervisor(const std::string& device, Regime regime)
      : regime_(std::move(regime)), result_{device} {}

  DeviceResult run() {
    const auto start = std::chrono::steady_clock::now();
    const StatusLine status;
    bool alive = true;
    do {
      ++result_.rounds;
      alive = run_round();
      result_.seconds =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    } while (alive && result_.seconds < regime_.soak);
    const bool burns = alive && regime_.burn.seconds > 0 && !result_.device.is_null();
    if (burns && result_.device["kind"] == "reference") {
      add({.name = "burn/load",
           .layer = "burn",
           .detail = "the device runs no kernels",
           .outcome = COMPUTE_CHECK_SKIP});
    } else if (burns) {
      regime_.burn.device = result_.name;
      const ExitReason exit_reason = run_burn(regime_.burn, result_.burn);
      for (const CheckResult& check : burn_checks(result_.burn, exit_reason)) add(check);
      result_.seconds =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    return result_;
  }

 private:
  // What a worker was doing when it was last heard from.
  struct Activity {
    CheckResult check{.name = "driver/start", .layer = "driver"};
    int64_t index = -1;
    int64_t count = 0;
  };

  ExitReason work(const std::string& only, int64_t first, const Emit& on_event) const {
    return run_isolated({{"task", "selftest"},
                         {"device", result_.name},
                         {"only", only},
                         {"profile", regime_.profile},
                         {"full", regime_.full},
                         {"first", first}},
                        regime_.deadline, on_event);
  }

  void on_event(const Json& event, Activity& activity) {
    if (event.contains("device")) {
      result_.device = event["device"];
      result_.name = result_.device["name"];
    } else if (event.contains("started")) {
      activity = {nlohmann::json(event["started"]).get<CheckResult>(), event["index"],
                  event["count"]};
      StatusLine::show(fmt::format("{} [{}/{}] {}", result_.name, activity.index + 1,
                                   activity.count, activity.check.name));
    } else {
      add(nlohmann::json(event["finished"]).get<CheckResult>());
    }
  }

  // Whether the device got to the end of the checks.
  bool run_round() {
    for (int64_t first = 0, deaths = 1;; ++deaths) {
      Activity activity;
      const ExitReason exit_reason =
          work(regime_.only, first, [&](const Json& event) { on_event(event, activity); });
      if (exit_reason.kind.empty()) return true;

      CheckResult& check = activity.check;
      check.outcome = check.advisory ? COMPUTE_CHECK_WARN : COMPUTE_CHECK_FAIL;
      check.diagnosis = exit_reason.kind;
      check.detail = exit_reason.text;
      check.intermittent = work(replay_name(check), 0, [](const Json&) {}).kind != exit_reason.kind;
      add(check);
      first = activity.index + 1;
      // Going on after a hang could cost the deadline for every check.
      const bool hopeless =
          activity.index < 0 || exit_reason.kind == "hang" || deaths >= most_deaths;
      if (first == activity.count || (hopeless && !check.advisory)) {
        result_.not_run = activity.count - first;
        return activity.index >= 0 && result_.not_run == 0;
      }
    }
  }

  static std::string replay_name(const CheckResult& check) {
    return check.name == "driver/start" ? "driver" : check.name;
  }

  // A later round's result joins the same check's earlier ones.
  void add(CheckResult check) {
    if (check.is_fault()) {
      check.faults = 1;
      check.replay =
          fmt::format("computectl selftest --device {} --only {}{}{}", shell_word(result_.name),
                      replay_name(check), regime_.full ? " --level full" : "",
                      regime_.profile.empty() ? "" : " --profile " + shell_word(regime_.profile));
    }
    if (check.is_fault() && check.layer == "burn")
      check.replay = fmt::format("computectl selftest --device {} --burn {:g}s",
                                 shell_word(result_.name), regime_.burn.seconds);
    const auto earlier = std::ranges::find(result_.checks, check.name, &CheckResult::name);
    if (earlier == result_.checks.end()) return result_.checks.push_back(check);
    CheckResult merged = earlier->is_fault() ? *earlier : check;
    merged.runs = earlier->runs + 1;
    merged.faults = earlier->faults + check.faults;
    merged.seconds = earlier->seconds + check.seconds;
    merged.intermittent |= merged.faults > 0 && merged.faults < merged.runs;
    *earlier = merged;
  }

  Regime regime_;
  DeviceResult result_;
};

Json check_json(const libcompute::Check& check) {
  return nlohmann::json(CheckResult{.name = check.name,
                                    .layer = check.layer,
                                    .detail = check.detail,
                                    .diagnosis = check.diagnosis,
                                    .digest = check.digest,
                                    .outcome = check.outcome,
                                    .advisory = check.advisory != 0,
                                    .intermittent = check.intermittent != 0,
                                    .seconds = check.seconds});
}

}  // namespace

DeviceResult supervise(const std::string& device, const Regime& regime) {
  return Supervisor(device, regime).run();
}

void selftest_task(const Json& request, const Emit& emit) {
  std::optional<libcompute::Device> device;
  try {
    device.emplace(request["device"].get<std::string>());
  } catch (const libcompute::Error& error) {
    // A device that is listed and does not open has failed. One that is missing is the user's to
    // fix.
    if (error.status() != COMPUTE_DEVICE_ERROR && error.status() != COMPUTE_OUT_OF_MEMORY) throw;
    return emit({{"finished", nlohmann::json(failed_start(error.what(), "driver-error"))}});
  }
  emit({{"device", device_json(device->info())}});
  const auto finished = [&](const libcompute::Check& check) {
    emit({{"finished", check_json(check)}});
  };
  const auto started = [&](const libcompute::Check& check) {
    emit({{"started", check_json(check)}, {"index", check.index}, {"count", check.count}});
  };
  const auto level =
      request["full"] == true ? libcompute::Level::full : libcompute::Level::standard;
  libcompute::selftest(
      *device, {request["only"], request["profile"], finished, started, level, request["first"]});
}

}  // namespace computectl
