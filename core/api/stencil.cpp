#include "api/boundary.hpp"
#include "workloads/stencil/job.hpp"

using namespace libcompute::core;

namespace {

MakeJob stencil_job(const compute_stencil_options* given, const compute_array* grid) {
  return [=](const Settings& settings) {
    const compute_stencil_options options = read_sized(given, "options");
    require_in_enum(options.edge, COMPUTE_EDGE_CONSTANT, "options->edge");
    return std::make_shared<StencilJob>(settings.precision, options, read_array(grid, "grid"),
                                        read_optional(options.footprint, "footprint"));
  };
}

}  // namespace

compute_status compute_stencil_output(const compute_call* call,
                                      const compute_stencil_options* options,
                                      const compute_array* grid, compute_array* out) {
  return describe_output(call, stencil_job(options, grid), out);
}

compute_status compute_stencil(const compute_call* call, const compute_stencil_options* options,
                               const compute_array* grid, const compute_array* out,
                               compute_report* report) {
  return run_call(call, stencil_job(options, grid), out, report);
}

compute_status compute_stencil_plan(const compute_call* call,
                                    const compute_stencil_options* options,
                                    const compute_array* grid, const compute_array* out,
                                    compute_plan** plan) {
  return make_plan(call, stencil_job(options, grid), out, plan);
}
