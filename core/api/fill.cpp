#include "api/boundary.hpp"
#include "workloads/fill/job.hpp"

using namespace libcompute::core;

namespace {

MakeJob fill_job(const compute_fill_options* given, const compute_array* grid) {
  return [=](const Settings& settings) {
    const compute_fill_options options = read_sized(given, "options");
    require_in_enum(options.holes, COMPUTE_HOLES_WALL, "options->holes");
    return std::make_shared<FillJob>(settings.precision, options, read_array(grid, "grid"),
                                     read_optional(options.outlets, "outlets"),
                                     read_optional(options.depth, "depth"));
  };
}

}  // namespace

compute_status compute_fill_output(const compute_call* call, const compute_fill_options* options,
                                   const compute_array* grid, compute_array* out) {
  return describe_output(call, fill_job(options, grid), out);
}

compute_status compute_fill(const compute_call* call, const compute_fill_options* options,
                            const compute_array* grid, const compute_array* out,
                            compute_report* report) {
  return run_call(call, fill_job(options, grid), out, report);
}

compute_status compute_fill_plan(const compute_call* call, const compute_fill_options* options,
                                 const compute_array* grid, const compute_array* out,
                                 compute_plan** plan) {
  return make_plan(call, fill_job(options, grid), out, plan);
}
