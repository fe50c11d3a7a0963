#include "engine/host_call.hpp"
#include "selftest/check.hpp"

namespace libcompute::core {

Difference require_agreement(const Array& got, const Array& expected, const Tolerance& tolerance,
                             std::string_view what) {
  const Difference difference = compare(got, expected, tolerance);
  if (!difference.within()) {
    fail(COMPUTE_CHECK_FAILED, "{}: {}", what, explain(difference, got, expected));
  }
  return difference;
}

Finding judge(const Subject& subject, const std::shared_ptr<const Job>& job, int32_t mode,
              const Array& out, double typical_error) {
  const std::vector<Array> inputs = host_inputs(*job);
  const Array expected(job->output.dense);
  job->reference(inputs, expected, nullptr);
  const Tolerance tolerance = job->tolerance(inputs);
  const double error =
      require_agreement(out, expected, tolerance, "against the reference").relative_error;
  const double limit = typical_error * unit_roundoff(out.dtype());
  if (limit > 0 && error > limit) {
    fail(COMPUTE_CHECK_FAILED, "against the reference: relative L2 error {:.1e}, above {:.1e}",
         error, limit);
  }
  Finding finding{error == 0 ? "equals the reference" : fmt::format("error {:.1e}", error)};

  if (mode != COMPUTE_MODE_REPRODUCIBLE || subject.device->is_reference()) return finding;
  finding.digest = digest(out);
  const auto& cpu = subject.cpu;
  if (cpu && subject.device->flaws() + cpu->flaws() == 0 &&
      (cpu->info().has_float64 != 0 || !is_double(out.dtype()))) {
    execute(cpu, job, {}, inputs, expected);
    require_agreement(out, expected, {}, fmt::format("against {}", cpu->name()));
    finding.detail += fmt::format(", same bits as {}", cpu->name());
  }
  return finding;
}

}  // namespace libcompute::core
