#include "engine/carried_sum.hpp"

#include <cstring>

#include "job/report.hpp"

namespace libcompute::core {

std::shared_ptr<Job> CarriedSum::run_from(int64_t first) const {
  const int64_t end = std::min(first + run, terms);
  std::shared_ptr<Job> job = part(first, end);
  if (first == 0 && end == terms) return job;
  const Layout totals =
      Layout::dense(job->outputs[0].dense.dtype, {job->outputs[0].dense.count(), 2});
  job->inputs.push_back({{"totals", "", totals}, totals});
  job->carry = end < terms ? COMPUTE_CARRY_ON : COMPUTE_CARRY_TO_END;
  if (end < terms) job->outputs[0] = job->inputs.back();
  return job;
}

Array CarriedSum::compute(const Stream& stream, compute_report& report,
                          const std::function<void(const Job&, Inputs)>& check) const {
  Array out;
  for (int64_t first = 0; first == 0 || first < terms; first += run) {
    const std::shared_ptr<Job> job = run_from(first);
    if (job->carry != COMPUTE_CARRY_NONE) {
      Operand& totals = job->inputs.back();
      if (first == 0) std::memset((out = Array(totals.dense)).data(), 0, totals.dense.bytes());
      totals.given = Argument::of("totals", out);
    }
    const std::vector<Array> arrays = host_inputs(*job);
    check(*job, arrays);
    out = Array(job->outputs[0].dense);
    compute_report own{.pieces = 1};
    execute(stream.device, job, stream.settings, arrays, out, &own);
    merge(report, own, out.count());
  }
  return out;
}

}  // namespace libcompute::core
