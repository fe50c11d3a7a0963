// Each workload's options, from Python's words and numbers.
#include <algorithm>

#include "job.hpp"

namespace libcompute::python {
namespace {

using Number = std::optional<double>;
using OptionalView = std::optional<View>;

Job field_job(const View& targets, const View& sources, const View& weights, double k,
              double k_imag, const std::string& form) {
  const compute_field_options options{
      .size = sizeof options,
      .k = k,
      .k_imag = k_imag,
      .form = choice("form", form,
                     {{"spherical", COMPUTE_FORM_SPHERICAL}, {"green", COMPUTE_FORM_GREEN}})};
  Job job;
  job.bind(compute_field_output, compute_field, compute_field_plan, options, job.keep(targets),
           job.keep(sources), job.keep(weights));
  return job;
}

Job stencil_job(const View& grid, int32_t neighbours, std::pair<int64_t, int64_t> size,
                const OptionalView& footprint, bool maximum, const std::string& edge, Number value,
                Number nodata) {
  Job job;
  const compute_stencil_options options{.size = sizeof options,
                                        .maximum = maximum ? 1 : 0,
                                        .has_nodata = nodata ? 1 : 0,
                                        .nodata = nodata.value_or(0),
                                        .neighbours = neighbours,
                                        .edge = choice("edge", edge,
                                                       {{"ignore", COMPUTE_EDGE_IGNORE},
                                                        {"nearest", COMPUTE_EDGE_NEAREST},
                                                        {"reflect", COMPUTE_EDGE_REFLECT},
                                                        {"wrap", COMPUTE_EDGE_WRAP},
                                                        {"constant", COMPUTE_EDGE_CONSTANT}}),
                                        .edge_value = value.value_or(0),
                                        .window = {size.first, size.second},
                                        .footprint = job.keep(footprint)};
  if (value && options.edge != COMPUTE_EDGE_CONSTANT) reject("value needs edge='constant'");
  job.bind(compute_stencil_output, compute_stencil, compute_stencil_plan, options, job.keep(grid));
  return job;
}

Job fill_job(const View& grid, int32_t neighbours, double epsilon, const std::string& holes,
             const OptionalView& outlets, Number nodata, const OptionalView& depth) {
  Job job;
  const compute_fill_options options{
      .size = sizeof options,
      .neighbours = neighbours,
      .holes =
          choice("holes", holes, {{"outlet", COMPUTE_HOLES_OUTLET}, {"wall", COMPUTE_HOLES_WALL}}),
      .has_nodata = nodata ? 1 : 0,
      .nodata = nodata.value_or(0),
      .epsilon = epsilon,
      .outlets = job.keep(outlets),
      .depth = job.keep(depth)};
  job.bind(compute_fill_output, compute_fill, compute_fill_plan, options, job.keep(grid));
  return job;
}

Job scale_job(const View& blocks, const View& by, const OptionalView& over,
              const std::string& batch_axis) {
  const compute_scale_options options{
      .size = sizeof options,
      .batch_axis = choice("batch_axis", batch_axis,
                           {{"last", COMPUTE_BATCH_LAST}, {"first", COMPUTE_BATCH_FIRST}})};
  Job job;
  job.bind(compute_scale_output, compute_scale, compute_scale_plan, options, job.keep(blocks),
           job.keep(by), job.keep(over));
  return job;
}

Job convolve_job(const View& grid, const View& kernel, const std::string& shape,
                 const std::vector<int64_t>& origin, const std::string& method) {
  compute_convolve_options options{.size = sizeof options,
                                   .shape = choice("shape", shape,
                                                   {{"same", COMPUTE_SHAPE_SAME},
                                                    {"full", COMPUTE_SHAPE_FULL},
                                                    {"valid", COMPUTE_SHAPE_VALID},
                                                    {"circular", COMPUTE_SHAPE_CIRCULAR}}),
                                   .method = choice("method", method,
                                                    {{"auto", COMPUTE_METHOD_AUTO},
                                                     {"fft", COMPUTE_METHOD_FFT},
                                                     {"direct", COMPUTE_METHOD_DIRECT}}),
                                   .origin_rank = std::ssize(origin)};
  // The library refuses a longer origin by its rank.
  std::copy_n(origin.begin(), std::min(origin.size(), std::size(options.origin)), options.origin);
  Job job;
  job.bind(compute_convolve_output, compute_convolve, compute_convolve_plan, options,
           job.keep(grid), job.keep(kernel));
  return job;
}

}  // namespace

void bind_workloads(nb::module_& module) {
  using nb::arg;
  module.def("field", field_job, arg("targets"), arg("sources"), arg("weights"), arg("k"),
             arg("k_imag"), arg("form"));
  module.def("stencil", stencil_job, arg("grid"), arg("neighbours"), arg("size"),
             arg("footprint").none(), arg("max"), arg("edge"), arg("value").none(),
             arg("nodata").none());
  module.def("fill", fill_job, arg("grid"), arg("neighbours"), arg("epsilon"), arg("holes"),
             arg("outlets").none(), arg("nodata").none(), arg("depth").none());
  module.def("scale", scale_job, arg("blocks"), arg("by"), arg("over").none(), arg("batch_axis"));
  module.def("convolve", convolve_job, arg("grid"), arg("kernel"), arg("shape"), arg("origin"),
             arg("method"));
}

}  // namespace libcompute::python
