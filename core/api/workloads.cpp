// The typed C functions of each workload.
#include "api/boundary.hpp"
#include "workloads/list.hpp"

using namespace libcompute;
using namespace libcompute::core;

namespace {

// A typed function's arguments, which its workload's description turns into a request.
struct Typed {
  const char* workload;
  const void* options;
  std::array<const compute_array*, 8> arrays;
  bool has_all_outputs = false;  // Otherwise those in the options are left out.

  Request operator()() const {
    Request request(workload_named(workload));
    const std::span<std::byte> bytes = request.option_bytes();
    if (options != nullptr) read_struct(options, bytes.data(), bytes.size(), "options");
    const auto member = [&]<class T>(const Item& item, T value) {
      std::memcpy(&value, &bytes[item.member.offset],
                  sizeof(T));  // NOLINT(bugprone-sizeof-expression)
      return value;
    };
    const auto* argument = arrays.begin();
    for (const Item& item : request.workload().items) {
      if (item.type == COMPUTE_TYPE_WORD) {
        require_in_enum(member(item, int32_t{}),
                        static_cast<int32_t>(split(item.words, ' ').size()) - 1,
                        fmt::format("options->{}", item.name));
      }
      if (!item.is_array()) continue;
      const bool is_output = item.role == COMPUTE_ROLE_OUTPUT;
      if (is_output && item.member.offset != 0 && !has_all_outputs) continue;
      const compute_array* array = item.member.offset != 0 ? member(item, arrays[0]) : *argument++;
      if (array != nullptr || (item.required != 0 && (!is_output || has_all_outputs)))
        request.set(read_array(array, item.name));
      // Its address is no part of the request.
      if (item.member.offset != 0) std::memset(&bytes[item.member.offset], 0, sizeof(void*));
    }
    return request;
  }
};

}  // namespace

compute_status compute_field_output(const compute_call* call, const compute_field_options* options,
                                    const compute_array* targets, const compute_array* sources,
                                    const compute_array* weights, compute_array* out) {
  return describe_output(call, Typed{"field", options, {targets, sources, weights}}, "out", out);
}

compute_status compute_field(const compute_call* call, const compute_field_options* options,
                             const compute_array* targets, const compute_array* sources,
                             const compute_array* weights, const compute_array* out,
                             compute_report* report) {
  return run_call(call, Typed{"field", options, {targets, sources, weights, out}, true}, report);
}

compute_status compute_field_plan(const compute_call* call, const compute_field_options* options,
                                  const compute_array* targets, const compute_array* sources,
                                  const compute_array* weights, const compute_array* out,
                                  compute_plan** plan) {
  return make_plan(call, Typed{"field", options, {targets, sources, weights, out}}, plan);
}

compute_status compute_stencil_output(const compute_call* call,
                                      const compute_stencil_options* options,
                                      const compute_array* grid, compute_array* out) {
  return describe_output(call, Typed{"stencil", options, {grid}}, "out", out);
}

compute_status compute_stencil(const compute_call* call, const compute_stencil_options* options,
                               const compute_array* grid, const compute_array* out,
                               compute_report* report) {
  return run_call(call, Typed{"stencil", options, {grid, out}, true}, report);
}

compute_status compute_stencil_plan(const compute_call* call,
                                    const compute_stencil_options* options,
                                    const compute_array* grid, const compute_array* out,
                                    compute_plan** plan) {
  return make_plan(call, Typed{"stencil", options, {grid, out}}, plan);
}

compute_status compute_fill_output(const compute_call* call, const compute_fill_options* options,
                                   const compute_array* grid, compute_array* out) {
  return describe_output(call, Typed{"fill", options, {grid}}, "out", out);
}

compute_status compute_fill(const compute_call* call, const compute_fill_options* options,
                            const compute_array* grid, const compute_array* out,
                            compute_report* report) {
  return run_call(call, Typed{"fill", options, {grid, out}, true}, report);
}

compute_status compute_fill_plan(const compute_call* call, const compute_fill_options* options,
                                 const compute_array* grid, const compute_array* out,
                                 compute_plan** plan) {
  return make_plan(call, Typed{"fill", options, {grid, out}}, plan);
}

compute_status compute_flow_output(const compute_call* call, const compute_flow_options* options,
                                   const compute_array* grid, const compute_array* weights,
                                   compute_array* out) {
  return describe_output(call, Typed{"flow", options, {grid, weights}}, "out", out);
}

compute_status compute_flow(const compute_call* call, const compute_flow_options* options,
                            const compute_array* grid, const compute_array* weights,
                            const compute_array* out, compute_report* report) {
  return run_call(call, Typed{"flow", options, {grid, weights, out}, true}, report);
}

compute_status compute_flow_plan(const compute_call* call, const compute_flow_options* options,
                                 const compute_array* grid, const compute_array* weights,
                                 const compute_array* out, compute_plan** plan) {
  return make_plan(call, Typed{"flow", options, {grid, weights, out}}, plan);
}

compute_status compute_scale_output(const compute_call* call, const compute_scale_options* options,
                                    const compute_array* blocks, const compute_array* by,
                                    const compute_array* over, compute_array* out) {
  return describe_output(call, Typed{"scale", options, {blocks, by, over}}, "out", out);
}

compute_status compute_scale(const compute_call* call, const compute_scale_options* options,
                             const compute_array* blocks, const compute_array* by,
                             const compute_array* over, const compute_array* out,
                             compute_report* report) {
  return run_call(call, Typed{"scale", options, {blocks, by, over, out}, true}, report);
}

compute_status compute_scale_plan(const compute_call* call, const compute_scale_options* options,
                                  const compute_array* blocks, const compute_array* by,
                                  const compute_array* over, const compute_array* out,
                                  compute_plan** plan) {
  return make_plan(call, Typed{"scale", options, {blocks, by, over, out}}, plan);
}

compute_status compute_convolve_output(const compute_call* call,
                                       const compute_convolve_options* options,
                                       const compute_array* grid, const compute_array* kernel,
                                       compute_array* out) {
  return describe_output(call, Typed{"convolve", options, {grid, kernel}}, "out", out);
}

compute_status compute_convolve(const compute_call* call, const compute_convolve_options* options,
                                const compute_array* grid, const compute_array* kernel,
                                const compute_array* out, compute_report* report) {
  return run_call(call, Typed{"convolve", options, {grid, kernel, out}, true}, report);
}

compute_status compute_convolve_plan(const compute_call* call,
                                     const compute_convolve_options* options,
                                     const compute_array* grid, const compute_array* kernel,
                                     const compute_array* out, compute_plan** plan) {
  return make_plan(call, Typed{"convolve", options, {grid, kernel, out}}, plan);
}
