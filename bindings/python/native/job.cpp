#include "job.hpp"

namespace libcompute::python {
namespace {

struct Plan {
  std::shared_ptr<compute_plan> handle;
};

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
  nb::list flaws;
  for (int32_t flaw = 1; flaw > 0 && flaw <= report.flaws; flaw <<= 1) {
    if ((report.flaws & flaw) != 0) flaws.append(compute_flaw_name(flaw));
  }
  nb::dict fields;
  fields["device"] = text(report.device);
  fields["verified_on"] = text(report.verified_on);
  fields["verification"] = text(report.verification);
  fields["verified_count"] = report.verified_count;
  fields["flaws"] = nb::tuple(flaws);
  fields["numerics_revision"] = report.numerics_revision;
  fields["pairs_skipped"] = report.pairs_skipped;
  fields["spectrum_checksum"] = report.spectrum_checksum;
  fields["cells_unreached"] = report.cells_unreached;
  fields["cells_raised"] = report.cells_raised;
  fields["greatest_depth"] = report.greatest_depth;
  fields["volume"] = report.volume;
  fields["scratch_bytes"] = report.scratch_bytes;
  fields["pieces"] = report.pieces;
  fields["shares"] = text(report.shares);
  return fields;
}

// The type's name, the shape, and whether the order is Fortran's.
nb::tuple describe_output(const Job& job, const Call& call) {
  compute_array out{};
  const RawCall raw(call, false);
  call_library([&] { return job.describe(&raw.raw, &out); });
  return nb::make_tuple(compute_dtype_name(out.dtype),
                        std::vector<int64_t>(out.shape, out.shape + out.rank),
                        out.order == COMPUTE_FORTRAN_ORDER);
}

nb::dict run_job(const Job& job, const Call& call, const View& out, nb::handle progress) {
  const RawCall raw(call, true);
  compute_report report{.size = sizeof report};
  call_library([&] { return job.run(&raw.raw, &out.raw, &report); }, progress);
  return report_fields(report);
}

// A watched plan waits between its launches, and so can report progress and be interrupted.
Plan plan_job(const Job& job, const Call& call, const View& out, bool watched) {
  const RawCall raw(call, watched);
  return {own(compute_plan_release,
              [&](compute_plan** made) { return job.plan(&raw.raw, &out.raw, made); })};
}

void run_plan(const Plan& plan, const std::vector<Buffer>& buffers, nb::handle progress) {
  std::vector<compute_buffer*> raw;
  raw.reserve(buffers.size());
  for (const Buffer& buffer : buffers) raw.push_back(buffer.handle.get());
  call_library([&] { return compute_plan_run(plan.handle.get(), raw.data(), std::ssize(raw)); },
               progress);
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
      .def("report", report_on_plan);
  nb::class_<Job>(module, "Job")
      .def("output", describe_output)
      .def("run", run_job, nb::arg("call"), nb::arg("out"), nb::arg("progress").none())
      .def("plan", plan_job);
  bind_workloads(module);
}

}  // namespace libcompute::python
