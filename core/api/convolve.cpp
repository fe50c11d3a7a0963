#include "api/boundary.hpp"
#include "workloads/convolve/job.hpp"

using namespace libcompute::core;

namespace {

MakeJob convolve_job(const compute_convolve_options* given, const compute_array* grid,
                     const compute_array* kernel) {
  return [=](const Settings& settings) {
    const compute_convolve_options options = read_sized(given, "options");
    require_in_enum(options.shape, COMPUTE_SHAPE_CIRCULAR, "options->shape");
    require_in_enum(options.method, COMPUTE_METHOD_DIRECT, "options->method");
    return std::make_shared<ConvolveJob>(settings.precision, options, read_array(grid, "grid"),
                                         read_array(kernel, "kernel"));
  };
}

}  // namespace

compute_status compute_convolve_output(const compute_call* call,
                                       const compute_convolve_options* options,
                                       const compute_array* grid, const compute_array* kernel,
                                       compute_array* out) {
  return describe_output(call, convolve_job(options, grid, kernel), out);
}

compute_status compute_convolve(const compute_call* call, const compute_convolve_options* options,
                                const compute_array* grid, const compute_array* kernel,
                                const compute_array* out, compute_report* report) {
  return run_call(call, convolve_job(options, grid, kernel), out, report);
}

compute_status compute_convolve_plan(const compute_call* call,
                                     const compute_convolve_options* options,
                                     const compute_array* grid, const compute_array* kernel,
                                     const compute_array* out, compute_plan** plan) {
  return make_plan(call, convolve_job(options, grid, kernel), out, plan);
}
