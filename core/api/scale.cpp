#include "api/boundary.hpp"
#include "workloads/scale/job.hpp"

using namespace libcompute::core;

namespace {

MakeJob scale_job(const compute_scale_options* given, const compute_array* blocks,
                  const compute_array* by, const compute_array* over) {
  return [=](const Settings& settings) {
    const compute_scale_options options = read_sized(given, "options");
    require_in_enum(options.batch_axis, COMPUTE_BATCH_FIRST, "options->batch_axis");
    return std::make_shared<ScaleJob>(settings.precision, options, read_array(blocks, "blocks"),
                                      read_array(by, "by"), read_optional(over, "over"));
  };
}

}  // namespace

compute_status compute_scale_output(const compute_call* call, const compute_scale_options* options,
                                    const compute_array* blocks, const compute_array* by,
                                    const compute_array* over, compute_array* out) {
  return describe_output(call, scale_job(options, blocks, by, over), out);
}

compute_status compute_scale(const compute_call* call, const compute_scale_options* options,
                             const compute_array* blocks, const compute_array* by,
                             const compute_array* over, const compute_array* out,
                             compute_report* report) {
  return run_call(call, scale_job(options, blocks, by, over), out, report);
}

compute_status compute_scale_plan(const compute_call* call, const compute_scale_options* options,
                                  const compute_array* blocks, const compute_array* by,
                                  const compute_array* over, const compute_array* out,
                                  compute_plan** plan) {
  return make_plan(call, scale_job(options, blocks, by, over), out, plan);
}
