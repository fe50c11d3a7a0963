// A workload with its options and inputs, which can describe its output, run, or be planned.
#pragma once

#include "objects.hpp"

namespace libcompute::python {

struct Job {
  std::function<compute_status(const compute_call*, compute_array* out)> describe;
  std::function<compute_status(const compute_call*, const compute_array* out, compute_report*)> run;
  std::function<compute_status(const compute_call*, const compute_array* out, compute_plan**)> plan;
  std::vector<std::unique_ptr<View>> views;  // What those point to.

  Job() = default;
  Job(const Job&) = delete;
  Job(Job&&) = default;

  // Null for an absent view.
  const compute_array* keep(const std::optional<View>& view) {
    return view ? &views.emplace_back(std::make_unique<View>(*view))->raw : nullptr;
  }

  // Takes a workload's three C functions, and the arguments that they share.
  template <class Describe, class Run, class Plan, class Options, class... Inputs>
  void bind(Describe c_describe, Run c_run, Plan c_plan, const Options& options, Inputs... inputs) {
    const auto bound = [&](auto function) {
      return [=](auto* call, auto... rest) { return function(call, &options, inputs..., rest...); };
    };
    describe = bound(c_describe);
    run = bound(c_run);
    plan = bound(c_plan);
  }
};

void bind_workloads(nb::module_& module);

}  // namespace libcompute::python
