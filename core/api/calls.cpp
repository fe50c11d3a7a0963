// Calls and plans of any workload.
#include "api/boundary.hpp"
#include "devices/registry.hpp"
#include "engine/call.hpp"

namespace libcompute::core {

Settings settings_of(const compute_call& call) {
  require_in_enum(call.mode, COMPUTE_MODE_LIBRARY, "call->mode");
  require_in_enum(call.precision, COMPUTE_PRECISION_DOUBLE, "call->precision");
  if (call.memory_limit < 0) reject("call->memory_limit is {}", call.memory_limit);
  Settings settings;
  settings.mode = call.mode;
  settings.precision = call.precision;
  settings.verify = call.verify != 0;
  settings.check_values = call.check_values != 0;
  if (call.memory_limit > 0) settings.memory_limit = call.memory_limit;
  if (call.profile != nullptr) settings.profile = call.profile;
  settings.progress = {call.progress, call.user};
  settings.sink = call.sink;
  settings.parts = std::max<int64_t>(call.parts, 1);
  settings.part = call.part;
  if (call.parts < 0 || call.parts > INT32_MAX || call.part < 0 || call.part >= settings.parts) {
    reject("call->part is {} and call->parts is {}; the part counts from 0", call.part, call.parts);
  }
  return settings;
}

Devices devices_of(const compute_call& call) {
  if (call.device_count < 0) reject("call->device_count is {}", call.device_count);
  if (call.device_count == 0) {
    if (call.devices != nullptr) reject("call->devices is set, but call->device_count is 0");
    return {open_device("auto")};
  }
  required(call.devices, "call->devices");
  Devices devices;
  for (int64_t n = 0; n < call.device_count; ++n) {
    const Devices& some = required(call.devices[n], fmt::format("call->devices[{}]", n)).devices;
    devices.insert(devices.end(), some.begin(), some.end());
  }
  if (devices.size() > 1 && std::ranges::any_of(devices, &Device::is_reference)) {
    reject("`reference` has bits of its own, so it cannot share a job with other devices");
  }
  return devices;
}

std::string names_of(const Devices& devices) {
  std::string names;
  for (const auto& device : devices)
    names += fmt::format("{}{}", names.empty() ? "" : ",", device->name());
  return names;
}

std::shared_ptr<Device> only_device(const Devices& devices) {
  if (devices.size() > 1) {
    fail(COMPUTE_UNSUPPORTED, "'{}' names several devices, which share only calls on host arrays",
         names_of(devices));
  }
  return devices.front();
}

std::shared_ptr<Device> only_device(const compute_device* device) {
  return only_device(required(device, "device").devices);
}

namespace {

void write_report(compute_report report, compute_report* destination) {
  const auto count = [&](const char* name) {
    return static_cast<int64_t>(figure_in(report, name));
  };
  report.pairs_skipped = count("pairs_skipped");
  report.spectrum_checksum = figure_in(report, "spectrum_checksum");
  report.cells_unreached = count("cells_unreached");
  report.cells_raised = count("cells_raised");
  report.greatest_depth = figure_in(report, "greatest_depth");
  report.volume = figure_in(report, "volume");
  write_sized(report, destination, "report");
}

void deliver(compute_report report, const Devices& devices, compute_report* destination) {
  set_text(report.device, names_of(devices));
  for (const auto& device : devices) report.flaws |= device->flaws();
  report.numerics_revision = numerics_revision;
  write_report(report, destination);
}

}  // namespace

compute_status describe_output(const compute_call* call, const ReadRequest& read, const char* name,
                               compute_array* out) {
  return guarded([&] {
    const compute_call own = read_sized(call, "call");
    const Settings settings = settings_of(own);
    const Devices devices = own.device_count > 0 ? devices_of(own) : Devices();
    const Layout layout = output_of(devices.size() == 1 ? devices[0] : nullptr, read(), settings,
                                    &required(name, "name"));
    required(out, "out") = layout.dense_to_c();
  });
}

compute_status run_call(const compute_call* given, const ReadRequest& read,
                        compute_report* report) {
  return guarded([&] {
    if (report != nullptr) size_of_struct(report, "report");
    const compute_call own = read_sized(given, "call");
    Settings settings = settings_of(own);
    settings.check_values = true;
    settings.reports = report != nullptr;
    const Request request = read();
    std::ignore = request.array("out");
    if (settings.parts > 1 && request.workload().has_parts == 0) {
      fail(COMPUTE_UNSUPPORTED, "a {} cannot be computed in parts: each cell depends on all others",
           request.workload().name);
    }
    // Opening a device is slow, so a mistake in the arguments is told first.
    if (own.device_count == 0) request.bind_outputs(*request.job(settings.precision));
    const Devices devices = devices_of(own);
    compute_report figures{};
    call(devices, request, settings, report != nullptr ? &figures : nullptr);
    if (report != nullptr) deliver(figures, devices, report);
  });
}

compute_status make_plan(const compute_call* given, const ReadRequest& read, compute_plan** plan) {
  return guarded([&] {
    required(plan, "plan") = nullptr;
    const compute_call call = read_sized(given, "call");
    const Settings settings = settings_of(call);
    const Request request = read();
    const std::shared_ptr<Job> job = request.job(settings.precision);
    std::ignore = request.array("out");
    request.bind_outputs(*job);
    if (settings.sink != nullptr || settings.parts > 1) {
      reject("call->sink and call->parts are for blocking calls, not for plans");
    }
    for (const Item& item : request.workload().items) {
      if (item.role == COMPUTE_ROLE_OUTPUT && item.member.offset != 0 &&
          request.optional(item.name))
        reject("a plan gives no {}; a blocking call does", item.name);
    }
    if (const auto follow_up = request.workload().follow_up) follow_up(request, "out");
    // No buffer could belong to a handle that the plan opened for itself.
    if (call.device_count == 0) {
      reject("call->devices is empty; a plan needs the device handle that its buffers will have");
    }
    cache::with_room(
        [&] { *plan = new compute_plan(only_device(devices_of(call)), job, settings, request); });
  });
}

}  // namespace libcompute::core

using namespace libcompute;
using namespace libcompute::core;

compute_status compute_plan_run(compute_plan* plan, compute_buffer* const* buffers, int64_t count) {
  return guarded([&] {
    if (count < 0) reject("count is {}", count);
    const auto* first = &required(buffers, "buffers");
    // A driver may put off an allocation until the first launch that needs it.
    cache::with_room(
        [&] { required(plan, "plan").run(std::vector<Buffer*>(first, first + count)); });
  });
}

compute_status compute_plan_report(compute_plan* plan, compute_report* report) {
  return guarded([&] {
    compute_report own{};
    required(plan, "plan").report(own);
    deliver(own, {plan->device().shared_from_this()}, report);
  });
}

void compute_plan_release(compute_plan* plan) { delete plan; }

compute_status compute_report_merge(compute_report* whole, const compute_report* part,
                                    int64_t elements) {
  return guarded([&] {
    compute_report all = read_sized(whole, "whole");
    merge(all, read_sized(&required(part, "part"), "part"), elements);
    write_report(all, whole);
  });
}
