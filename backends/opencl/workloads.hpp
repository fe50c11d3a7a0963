// The one list of what this backend can plan.
#pragma once

#include "opencl/work.hpp"

namespace libcompute::opencl {

std::unique_ptr<Work> plan_repack(Planner& planner);
std::unique_ptr<Work> plan_survey(Planner& planner);
std::unique_ptr<Work> plan_evaluate(Planner& planner);
std::unique_ptr<Work> plan_field(Planner& planner);
std::unique_ptr<Work> plan_field_step(Planner& planner);
std::unique_ptr<Work> plan_stencil(Planner& planner);
std::unique_ptr<Work> plan_fill(Planner& planner);
std::unique_ptr<Work> plan_flow(Planner& planner);
std::unique_ptr<Work> plan_scale(Planner& planner);
std::unique_ptr<Work> plan_library_scale(Planner& planner);
std::unique_ptr<Work> plan_convolve(Planner& planner);
std::unique_ptr<Work> plan_direct_convolve(Planner& planner);
std::unique_ptr<Work> plan_whole_convolve(Planner& planner);
std::unique_ptr<Work> plan_library_convolve(Planner& planner);

inline std::unique_ptr<Work> plan_work(Planner& planner, const compute_work& work) {
  const bool library = work.mode == COMPUTE_MODE_LIBRARY;
  switch (work.workload) {
    case COMPUTE_WORK_CONVERT:
    case COMPUTE_WORK_REPACK: return plan_repack(planner);
    case COMPUTE_WORK_SURVEY: return plan_survey(planner);
    case COMPUTE_WORK_EVALUATE: return plan_evaluate(planner);
    case COMPUTE_WORK_FIELD:
    case COMPUTE_WORK_FIELD_RUN: return plan_field(planner);
    case COMPUTE_WORK_FIELD_STEP: return plan_field_step(planner);
    case COMPUTE_WORK_STENCIL: return plan_stencil(planner);
    case COMPUTE_WORK_FILL: return plan_fill(planner);
    case COMPUTE_WORK_FLOW: return plan_flow(planner);
    case COMPUTE_WORK_SCALE: return library ? plan_library_scale(planner) : plan_scale(planner);
    case COMPUTE_WORK_CONVOLVE:
      return library ? plan_library_convolve(planner) : plan_convolve(planner);
    default: fail(COMPUTE_UNSUPPORTED, "this backend has no workload {}", work.workload);
  }
}

}  // namespace libcompute::opencl
