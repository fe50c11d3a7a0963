// Calls and plans of any workload.
#include "api/boundary.hpp"
#include "devices/registry.hpp"
#include "engine/host_call.hpp"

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

compute_array describe_dense(const Layout& layout) {
  compute_array array = layout.to_c();
  array.order = layout.order() == Order::c ? COMPUTE_C_ORDER : COMPUTE_FORTRAN_ORDER;
  return array;
}

namespace {

// A call with all its arguments validated, in the order in which a user would want to hear of them.
struct Request {
  Settings settings;
  std::shared_ptr<Job> job;
  Devices devices;

  Request(const compute_call* given, const MakeJob& make, const compute_array* out) {
    const compute_call call = read_sized(given, "call");
    settings = settings_of(call);
    job = make(settings);
    job->bind_output(read_array(out, "out"));
    devices = devices_of(call);
  }
};

void deliver(compute_report report, const Devices& devices, compute_report* destination) {
  set_text(report.device, names_of(devices));
  for (const auto& device : devices) report.flaws |= device->flaws();
  report.numerics_revision = numerics_revision;
  write_sized(report, destination, "report");
}

}  // namespace

compute_status describe_output(const compute_call* call, const MakeJob& make, compute_array* out) {
  return guarded([&] {
    const Layout layout = make(settings_of(read_sized(call, "call")))->output.given.layout;
    required(out, "out") = describe_dense(layout);
  });
}

compute_status run_call(const compute_call* call, const MakeJob& make, const compute_array* out,
                        compute_report* report) {
  return guarded([&] {
    if (report != nullptr) size_of_struct(report, "report");
    Request request(call, make, out);
    request.settings.check_values = true;
    compute_report own{};
    call_on_host(request.devices, request.job, request.settings, own);
    if (report != nullptr) deliver(own, request.devices, report);
  });
}

compute_status make_plan(const compute_call* call, const MakeJob& make, const compute_array* out,
                         compute_plan** plan) {
  return guarded([&] {
    required(plan, "plan") = nullptr;
    const Request request(call, make, out);
    if (request.settings.sink != nullptr || request.settings.parts > 1) {
      reject("call->sink and call->parts are for blocking calls, not for plans");
    }
    // No buffer could belong to a handle that the plan opened for itself.
    if (read_sized(call, "call").device_count == 0) {
      reject("call->devices is empty; a plan needs the device handle that its buffers will have");
    }
    *plan = new compute_plan(only_device(request.devices), request.job, request.settings);
  });
}

}  // namespace libcompute::core

using namespace libcompute;
using namespace libcompute::core;

compute_status compute_plan_run(compute_plan* plan, compute_buffer* const* buffers, int64_t count) {
  return guarded([&] {
    if (count < 0) reject("count is {}", count);
    const auto* first = &required(buffers, "buffers");
    required(plan, "plan").run(std::vector<Buffer*>(first, first + count));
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
