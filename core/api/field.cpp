#include "api/boundary.hpp"
#include "workloads/field/job.hpp"

using namespace libcompute::core;

namespace {

MakeJob field_job(const compute_field_options* given, const compute_array* targets,
                  const compute_array* sources, const compute_array* weights) {
  return [=](const Settings& settings) {
    const compute_field_options options = read_sized(given, "options");
    require_in_enum(options.form, COMPUTE_FORM_GREEN, "options->form");
    return std::make_shared<FieldJob>(settings.precision, options, read_array(targets, "targets"),
                                      read_array(sources, "sources"),
                                      read_array(weights, "weights"));
  };
}

}  // namespace

compute_status compute_field_output(const compute_call* call, const compute_field_options* options,
                                    const compute_array* targets, const compute_array* sources,
                                    const compute_array* weights, compute_array* out) {
  return describe_output(call, field_job(options, targets, sources, weights), out);
}

compute_status compute_field(const compute_call* call, const compute_field_options* options,
                             const compute_array* targets, const compute_array* sources,
                             const compute_array* weights, const compute_array* out,
                             compute_report* report) {
  return run_call(call, field_job(options, targets, sources, weights), out, report);
}

compute_status compute_field_plan(const compute_call* call, const compute_field_options* options,
                                  const compute_array* targets, const compute_array* sources,
                                  const compute_array* weights, const compute_array* out,
                                  compute_plan** plan) {
  return make_plan(call, field_job(options, targets, sources, weights), out, plan);
}
