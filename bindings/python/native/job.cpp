// A workload with its options and inputs, which can describe its output, run, or be planned.
#include <libcompute/request.h>
#include <nanobind/stl/variant.h>

#include <array>

#include "objects.hpp"

namespace libcompute::python {
namespace {

struct Plan {
  std::shared_ptr<compute_plan> handle;
};

using NamedValues = std::vector<std::pair<std::string, std::variant<std::string, View>>>;

struct Job {
  std::string workload;
  NamedValues values;
};

// A compute_request, and the values that it points to.
struct RawRequest {
  std::vector<compute_value> values;
  compute_request raw;

  RawRequest(const Job& job, const View* out) {
    for (const auto& [name, value] : job.values) {
      const auto* word = std::get_if<std::string>(&value);
      const View* view = std::get_if<View>(&value);
      values.push_back(word != nullptr
                           ? compute_value{name.c_str(), word->c_str()}
                           : compute_value{name.c_str(), nullptr, view->raw, view->buffer.get()});
    }
    if (out != nullptr) values.push_back({"out", nullptr, out->raw, out->buffer.get()});
    raw = {sizeof raw, job.workload.c_str(), values.data(), std::ssize(values)};
  }
  RawRequest(const RawRequest&) = delete;
};

// The role and the type of each, by name.
nb::dict items_of(const std::string& workload) {
  constexpr std::array roles{"input", "option", "output", "figure"};
  constexpr std::array types{"array",   "grid",    "points", "vector", "factors", "mask",
                             "word",    "integer", "flag",   "real",   "cell",    "complex",
                             "indices", "sides",   "text",   "named"};
  nb::dict items;
  for (int64_t n = 0; const compute_item* item = compute_workload_item(workload.c_str(), n); ++n)
    items[item->name] = nb::make_tuple(roles.at(item->role), types.at(item->type));
  return items;
}

// A compute_call, and the handle that it points to.
struct RawCall {
  compute_device* device;
  compute_call raw;

  RawCall(const Call& call, bool watched) : device(call.device.handle.get()), raw(call.raw) {
    raw.devices = &device;
    raw.device_count = 1;
    raw.profile = call.profile.c_str();
    if (watched) raw.progress = on_progress;
  }
  RawCall(const RawCall&) = delete;
};

nb::dict report_fields(const compute_report& report) {
  nb::dict fields;
  fields["device"] = text(report.device);
  fields["verified_on"] = text(report.verified_on);
  fields["verification"] = text(report.verification);
  fields["verified_count"] = report.verified_count;
  fields["flaws"] = flaw_names(report.flaws);
  fields["numerics_revision"] = report.numerics_revision;
  nb::dict figures;
  for (const compute_figure& figure : report.figures) {
    if (figure.name[0] == '\0') break;
    figures[figure.name] = figure.merge == COMPUTE_MERGE_COUNT
                               ? nb::cast(static_cast<int64_t>(figure.value))
                               : nb::cast(figure.value);
  }
  fields["figures"] = figures;
  fields["scratch_bytes"] = report.scratch_bytes;
  fields["pieces"] = report.pieces;
  fields["shares"] = text(report.shares);
  return fields;
}

// The type, the shape, and whether the order is Fortran's.
nb::tuple describe_output(const Job& job, const Call& call) {
  compute_array out{};
  const RawCall raw(call, false);
  const RawRequest request(job, nullptr);
  call_library([&] { return compute_request_output(&raw.raw, &request.raw, "out", &out); });
  return nb::make_tuple(out.dtype,
                        nb::tuple(nb::cast(std::vector<int64_t>(out.shape, out.shape + out.rank))),
                        out.order == COMPUTE_FORTRAN_ORDER);
}

// On a device, work that nobody watches or wants a report of is only queued.
nb::object run_job(const Job& job, const Call& call, const View& out, nb::handle progress,
                   bool reports) {
  const RawCall raw(call, !out.buffer || !progress.is_none());
  compute_report report{.size = sizeof report};
  const RawRequest request(job, &out);
  call_library(
      [&] { return compute_request_run(&raw.raw, &request.raw, reports ? &report : nullptr); },
      progress);
  return reports ? nb::object(report_fields(report)) : nb::none();
}

// A watched plan waits between its launches, and so can report progress and be interrupted.
Plan plan_job(const Job& job, const Call& call, const View& out, bool watched) {
  const RawCall raw(call, watched);
  const RawRequest request(job, &out);
  return {own(compute_plan_release, [&](compute_plan** made) {
    return compute_request_plan(&raw.raw, &request.raw, made);
  })};
}

void run_plan(const Plan& plan, const std::vector<Buffer>& buffers, nb::handle progress) {
  std::vector<compute_buffer*> raw;
  raw.reserve(buffers.size());
  for (const Buffer& buffer : buffers) raw.push_back(buffer.handle.get());
  call_library([&] { return compute_plan_run(plan.handle.get(), raw.data(), std::ssize(raw)); },
               progress);
}

void replace_in_plan(const Plan& plan, const std::string& name, const View& array) {
  const compute_value value{name.c_str(), nullptr, array.raw, array.buffer.get()};
  call_library([&] { return compute_plan_replace(plan.handle.get(), &value); });
}

nb::dict report_on_plan(const Plan& plan) {
  compute_report report{.size = sizeof report};
  call_library([&] { return compute_plan_report(plan.handle.get(), &report); });
  return report_fields(report);
}

}  // namespace

void bind_jobs(nb::module_& module) {
  nb::class_<Plan>(module, "Plan")
      .def("run", run_plan, nb::arg("buffers"), nb::arg("progress").none())
      .def("replace", replace_in_plan)
      .def("report", report_on_plan);
  nb::class_<Job>(module, "Job")
      .def(nb::init<std::string, NamedValues>())
      .def("output", describe_output)
      .def("run", run_job, nb::arg("call"), nb::arg("out"), nb::arg("progress").none(),
           nb::arg("reports"))
      .def("plan", plan_job);
  module.def("items_of", items_of);
}

}  // namespace libcompute::python
