// The layers that run the seeded cases: through our kernels, many times over, and through the
// libraries.

#include "selftest/check.hpp"
#include "selftest/guarded.hpp"

namespace libcompute::core {
namespace {

constexpr int32_t reproducible = COMPUTE_MODE_REPRODUCIBLE;

Finding run_case(const Subject& subject, const Case& seeded, int32_t mode) {
  const auto job = job_of(seeded);
  const Array out = GuardedRun(subject.device, job, subject.in_mode(mode)).run();
  // Fast mode is typically within 1e-5 where the default promises 2e-6.
  return judge(subject, seeded.name, job, mode, out,
               seeded.typical_error * (mode == COMPUTE_MODE_FAST ? 5 : 1));
}

Finding against_own_kernels(const Subject& subject, const Case& seeded) {
  const auto job = job_of(seeded);
  const Array out = GuardedRun(subject.device, job, subject.in_mode(COMPUTE_MODE_LIBRARY)).run();
  Finding finding =
      judge(subject, seeded.name, job, COMPUTE_MODE_LIBRARY, out, seeded.typical_error);
  require_agreement(out, GuardedRun(subject.device, job, subject.settings).run(),
                    job->tolerance(host_inputs(*job)).doubled(), "Against our own kernels");
  finding.detail += ", agrees with our kernels";
  return finding;
}

// An error that comes once in fifty runs escapes 250 passes of five workloads once in 10^11.
Finding many_passes(const Subject& subject, const Case& seeded) {
  const int32_t kind = subject.device->info().kind;
  const bool slow = kind == COMPUTE_KIND_SIMULATOR || kind == COMPUTE_KIND_REFERENCE;
  const int passes = slow ? 3 : subject.full ? 5000 : 250;
  run_repeatedly(subject, job_of(seeded), reproducible, passes);
  return {fmt::format("{} passes alike", passes)};
}

// A second run of a plan, on other values, must not give the first run's output.
Finding fresh_inputs(const Subject& subject, const Case& seeded) {
  const auto job = job_of(seeded);
  GuardedRun guarded(subject.device, job, subject.settings);
  const Array before = guarded.run();
  std::vector<Array> inputs = host_inputs(*job);
  const Array other(inputs[0].layout());
  const auto words = inputs[0].values<const uint32_t>();
  std::reverse_copy(words.begin(), words.end(), other.values<uint32_t>().begin());
  inputs[0] = other;
  guarded.set_inputs(inputs);
  const Array after = guarded.run_over_last();

  const Array expected(job->outputs[0].dense);
  job->reference(inputs, expected, nullptr);
  const Difference difference = compare(after, expected, job->tolerance(inputs));
  if (difference.within()) return {"new inputs give a new, right output"};
  Fault fault = diagnose(difference, after, expected, "After the inputs changed");
  if (fault.diagnosis == "wrong-values" && compare(after, before, {}).within()) {
    throw Fault("stale-output",
                fmt::format("The output is that of the run before. {}", fault.what()));
  }
  throw Fault(fault);
}

}  // namespace

std::vector<Check> workload_checks() {
  std::vector<Check> checks;
  for (const Case& seeded : all_cases()) {
    checks.push_back({.name = seeded.name,
                      .run = [&](const Subject& s) { return run_case(s, seeded, reproducible); },
                      .needs_denormals = seeded.has_denormals});
  }
  // Only the field has other kernels in fast mode. They alone depend on the native functions.
  for (const char* name : {"field/both-paths", "field/series-edge"}) {
    checks.push_back({fmt::format("fast/{}", name), [=](const Subject& s) {
                        return run_case(s, case_named(name), COMPUTE_MODE_FAST);
                      }});
  }
  return checks;
}

std::vector<Check> repeatability_checks() {
  std::vector<Check> checks;
  // Typical cases are in float32, so that a first input can be reversed word by word.
  for (const Workload& one : all_workloads()) {
    const std::string workload = one.name;
    const char* name = one.typical_case;
    checks.push_back({"repeatability/fresh-inputs/" + workload,
                      [=](const Subject& s) { return fresh_inputs(s, case_named(name)); }});
    checks.push_back({"repeatability/passes/" + workload,
                      [=](const Subject& s) { return many_passes(s, case_named(name)); }});
  }
  return checks;
}

std::vector<Check> library_checks() {
  std::vector<Check> checks;
  for (const Case& seeded : all_cases()) {
    if (!seeded.also_in_library_mode) continue;
    checks.push_back({"libraries/" + seeded.name,
                      [&](const Subject& s) { return against_own_kernels(s, seeded); }, true,
                      // clFFT's double-precision kernels take the longest of all to compile.
                      seeded.name.starts_with("convolve/double")});
  }
  checks.push_back({"libraries/convolve-repeat",
                    [](const Subject& s) { return check_convolve_repeat(s, COMPUTE_MODE_LIBRARY); },
                    true});
  return checks;
}

}  // namespace libcompute::core
