#include "check/run/supervisor.hpp"

#include <fmt/format.h>

#include "check/launch/signature.hpp"
#include "check/report/causes.hpp"
#include "common/errors.hpp"

namespace computectl::check {
namespace {

using namespace std::string_view_literals;

std::string death_cause(const Ending& ending) {
  const bool hang = ending.exit_reason.kind == "hang";
  if (ending.stage.value("poisoned", false)) {
    return fmt::format("the kernel takes {} from that memory without having set it.",
                       hang ? "a loop's bound" : "an index");
  }
  if (ending.stage.value("lagging", false)) return missing_barrier_cause;
  if (hang && ending.stage.value("reversed", false)) {
    return "a work-item waits for another, which need not have started. Use two launches.";
  }
  return hang ? endless_loop_cause : "";
}

}  // namespace

std::string Ending::text() const {
  std::string what = exit_reason.text;
  what[0] = static_cast<char>(std::tolower(what[0]));
  return fmt::format("{} {}, {}", in_kernel() ? "In" : "While", stage["stage"].get<std::string>(),
                     what);
}

Supervisor::Supervisor(Launch given, const std::string& wanted, double seconds, bool rehearse)
    : launch(std::move(given)), deadline(seconds), shared_(launch) {
  Json signature;
  const Ending ending = work("describe", {{"device", wanted}}, [&](const Json& event) {
    if (event.contains("signature")) signature = event["signature"];
    if (event.contains("reading")) static_cast<Reading&>(launch) = reading_in(event["reading"]);
    if (event.contains("note")) report.take(event, "");
    if (event.contains("devices"))
      std::tie(device, devices) = std::pair(event["device"], event["devices"]);
  });
  if (!ending.finished()) throw libcompute::Error(COMPUTE_DEVICE_ERROR, ending.text());
  build_log = signature["log"];
  bind_arguments(signature, launch);
  choose_local_size(signature);
  shared_.send_arrays(launch);
  for (const Argument& argument : launch.arguments) {
    if (argument.role != Role::alias) continue;
    report.add(Note{"alias",
                    fmt::format("`{}` is in the same memory as `{}`, and goes by that name here.",
                                argument.name, launch.arguments[argument.owner].name),
                    argument.name});
  }

  for (const Json& other : devices) {
    if (rehearse && rehearsal_.empty() && other["kind"] == "cpu") rehearsal_ = other["name"];
  }
  if (rehearsal_.empty()) why_no_rehearsal_ = rehearse ? "there is none" : "--no-rehearsal";
}

void Supervisor::choose_local_size(const Json& signature) {
  auto required = signature["required_group"].get<Shape>();
  if (required[0] != 0) {
    while (required.size() > launch.global.size() && required.back() == 1) required.pop_back();
    if (required.size() != launch.global.size() ||
        (!launch.local.empty() && launch.local != required)) {
      reject("{} has reqd_work_group_size({}), which --global or --local contradicts",
             launch.kernel, sizes_text(signature["required_group"].get<Shape>()));
    }
    launch.local = required;
  } else if (launch.local.empty() && launch.traits.sees_groups) {
    launch.local =
        fitting_group(launch.global, std::min(signature["max_group_size"].get<int>(), 256));
    report.add(Note{"local-size",
                    fmt::format("The kernel looks at its group, and without --local each driver "
                                "picks another size. All runs here use {}.",
                                sizes_text(launch.local))});
  }
  for (size_t axis = 0; axis < launch.local.size(); ++axis) {
    const int64_t size = launch.global[axis];
    const int64_t group = launch.local[axis];
    if (size % group == 0) continue;
    reject(
        "the global size {} is no multiple of the local size {}; round it up to {}, and have the "
        "kernel skip the work-items beyond its data",
        size, group, (size / group + 1) * group);
  }
}

Ending Supervisor::work(const std::string& step, Json request, const Emit& on_event) const {
  request.update(shared_.describe(launch));
  request.update({{"task", "check"}, {"step", step}});
  request.emplace("seconds", deadline);
  const StatusLine status;
  Ending ending;
  const auto listen = [&](const Json& event) {
    if (!event.contains("stage")) return on_event(event);
    ending.stage = event;
    StatusLine::show(fmt::format("{}: {}", request.value("device", "the watcher"),
                                 event["stage"].get<std::string>()));
  };
  try {
    ending.exit_reason = run_isolated(request, std::max(deadline, 120.0), listen);
  } catch (const libcompute::Error& error) {
    // That is how a GPU's driver reports what a CPU's dies of.
    if (error.status() != COMPUTE_DEVICE_ERROR || !ending.in_kernel()) throw;
    ending.exit_reason = {"crash", fmt::format("The driver gave up ({})", error.what())};
  }
  return ending;
}

bool Supervisor::is_cpu(const std::string& on) const {
  return std::ranges::any_of(devices, [&](const Json& other) {
    return other["name"] == on && (other["kind"] == "cpu" || other["kind"] == "simulator");
  });
}

void Supervisor::take(const Json& event, const std::string& on) {
  if (event.contains("padding")) {
    launch.arguments[event["argument"]].padding = event["padding"].get<Shape>();
  } else if (event.contains("log")) {
    // A GPU's compiler may keep quiet about an unset variable that the rehearsal's points out.
    if (on != name() && build_log.find("is uninitialized") == std::string::npos)
      build_log += '\n' + event["log"].get<std::string>();
  } else if (event.contains("sum_error")) {
    launch.arguments[event["argument"]].sum_error = event["sum_error"];
  } else if (on == name() || on != rehearsal_ || launch.is_cuda || event.contains("finding") ||
             event.contains("note")) {
    report.take(event, on);
  }
}

bool Supervisor::examine_on(const std::string& on, const SharedFile& results) {
  const Json request{{"device", on},
                     {"results", results.descriptor()},
                     {"watched", coverage == Coverage::all},
                     {"rehearsed", is_cpu(on) || !rehearsal_.empty()}};
  const Ending ending = work("examine", request, [&](const Json& event) { take(event, on); });
  if (ending.finished()) return true;
  if (!ending.in_kernel()) throw libcompute::Error(COMPUTE_DEVICE_ERROR, ending.text());
  report.add(
      Finding{.bug = ending.exit_reason.kind == "hang" ? Bug::hang : Bug::crash,
              .evidence = {ending.text()},
              .cause = std::ranges::count(seen_, "out-of-bounds"sv,
                                          [](const Finding& seen) { return kind_of(seen.bug); }) > 0
                           ? "the stray access above."
                           : death_cause(ending),
              .device = on});
  return false;
}

bool Supervisor::rehearse() {
  try {
    if (!rehearsal_.empty() && !examine_on(rehearsal_, SharedFile())) return false;
  } catch (const libcompute::Error& error) {
    // The kernel may be written for one vendor, or be too large for the CPU device.
    const std::string_view message = error.what();
    why_no_rehearsal_ = error.status() == COMPUTE_BUILD_FAILED
                            ? "the kernel does not build there"
                            : message.substr(0, message.find('\n'));
    rehearsal_.clear();
  }
  if (rehearsal_.empty()) {
    report.not_tried.push_back("A rehearsal on a CPU device: " + why_no_rehearsal_);
  } else {
    report.tried.push_back(fmt::format("Each run on {} first", rehearsal_));
  }
  return true;
}

std::optional<Contents> Supervisor::examine_opencl() {
  if (!is_cpu(name()) && !rehearse()) {
    report.not_tried.push_back(
        fmt::format("Any run on {}, which a kernel that fails so on {} could hang; --no-rehearsal "
                    "takes that risk",
                    name(), rehearsal_));
    return std::nullopt;
  }
  const SharedFile results;
  if (examine_on(name(), results)) return receive_contents(results.descriptor(), launch);
  report.not_tried.emplace_back("The runs after the one that failed");
  return std::nullopt;
}

std::optional<Contents> Supervisor::examine_cuda() {
  if (is_cpu(name())) return watched;
  std::string obstacle = hazard();
  try {
    const SharedFile results;
    if (obstacle.empty()) {
      report.tried.push_back("The kernel on " + name() + ", through NVRTC");
      return examine_on(name(), results)
                 ? std::optional(receive_contents(results.descriptor(), launch))
                 : std::nullopt;
    }
  } catch (const libcompute::Error& error) {
    if (coverage == Coverage::none ||
        (error.status() != COMPUTE_BUILD_FAILED && error.status() != COMPUTE_NO_DEVICE))
      throw;
    const std::string_view message = error.what();
    obstacle = message.substr(0, message.find('\n'));
    report.tried.pop_back();
  }
  report.not_tried.push_back(fmt::format("Any run on {}: {}", name(), obstacle));
  devices = Json::array({device = devices[0]});
  return watched;
}

std::optional<Contents> Supervisor::examine(bool wanted) {
  // For CUDA, the watcher is the rehearsal.
  const bool skips = !wanted || (launch.is_cuda && rehearsal_.empty() && !is_cpu(name()));
  if (skips && launch.is_cuda && is_cpu(name()))
    reject("without a GPU, only the watcher can run CUDA; leave out --no-watcher");
  watch(!skips);
  std::optional<Contents> contents;
  if (launch.is_cuda) {
    contents = examine_cuda();
  } else if (std::ranges::count(seen_, Bug::divergence, &Finding::bug) > 0) {
    report.not_tried.push_back(
        fmt::format("Any run on {}, where such a barrier could do anything", name()));
  } else if (!is_cpu(name()) && !rehearsal_.empty() &&
             std::ranges::any_of(seen_, [](const Finding& seen) {
               return seen.bug == Bug::stray_in_group || seen.bug == Bug::crash;
             })) {
    report.not_tried.push_back(
        fmt::format("Any run on {}, where no guard band would catch such an access; --no-rehearsal "
                    "takes that risk",
                    name()));
  } else {
    contents = examine_opencl();
  }
  add_sightings();
  return contents;
}

Contents Supervisor::run(const std::string& on, Build build, Variation inputs) {
  const bool is_new = inputs.change != Change::none || (build != Build{} && !launch.is_cuda);
  if (launch.is_cuda && is_cpu(on) && watched && !is_new && !build.optimised) return *watched;
  if (launch.is_cuda && is_cpu(on) && coverage != Coverage::all)
    throw libcompute::Error(COMPUTE_DEVICE_ERROR, "the watcher did not run the whole launch");
  // The first run on the CPU is behind us by now.
  if (!is_cpu(on) && !rehearsal_.empty() && is_new) run(rehearsal_, build, inputs);
  const SharedFile results;
  const Json request{{"device", on},
                     {"results", results.descriptor()},
                     {"unoptimised", build.unoptimised},
                     {"uncontracted", build.uncontracted},
                     {"reversed", build.reversed},
                     {"optimised", build.optimised},
                     {"change", inputs.change},
                     {"argument", inputs.argument}};
  const Ending ending = work("run", request, [](const Json&) {});
  if (!ending.finished()) throw libcompute::Error(COMPUTE_DEVICE_ERROR, on + ": " + ending.text());
  return receive_contents(results.descriptor(), launch);
}

}  // namespace computectl::check
