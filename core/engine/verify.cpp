// The cross-check: the same work on a second device, and the workload's own audit of its digits.
#include <cstring>

#include "devices/registry.hpp"
#include "engine/host_call.hpp"
#include "job/report.hpp"

namespace libcompute::core {
namespace {

// About a second's worth of terms.
constexpr int64_t cpu_effort = int64_t{1} << 28;
constexpr int64_t reference_effort = int64_t{1} << 24;

Array gather(const Array& array, const std::vector<int64_t>& positions) {
  Array part(Layout::dense(array.dtype(), {std::ssize(positions)}));
  const int64_t size = element_bytes(array.dtype());
  for (int64_t i = 0; i < part.count(); ++i) {
    std::memcpy(part.data() + i * size, array.data() + positions[i] * size, size);
  }
  return part;
}

}  // namespace

std::shared_ptr<Device> second_device(const Device& tested) {
  if (tested.name() == "cpu:0") return nullptr;
  try {
    return open_device("cpu:0");
  } catch (const Failure& failure) {
    if (failure.status() != COMPUTE_NO_DEVICE) throw;
    return nullptr;
  }
}

void verify(Device& tested, const std::shared_ptr<const Job>& job, const Settings& settings,
            Inputs inputs, const Array& out, compute_report& report, double share) {
  std::shared_ptr<Device> second = second_device(tested);
  if (second && is_double(out.dtype()) && second->info().has_float64 == 0) second = nullptr;
  std::string remark;
  if (!second) {
    if (tested.is_reference()) {
      fail(COMPUTE_NO_DEVICE, "verifying `reference` needs a CPU OpenCL device, and there is none");
    }
    remark = tested.name() == "cpu:0" ? " (the CPU device is the one under test)"
                                      : " (there is no CPU OpenCL device for this work)";
    second = open_device("reference");
  }

  const auto effort = static_cast<double>(second->is_reference() ? reference_effort : cpu_effort);
  const auto sample = job->sample(inputs, static_cast<int64_t>(effort * share));
  const std::shared_ptr<const Job>& part = sample ? sample->job : job;
  const Inputs part_inputs = sample ? Inputs(sample->inputs) : inputs;
  const Array got = sample ? gather(out, sample->positions) : out;
  const Array expected(part->outputs[0].dense);
  const auto repeat = [&] { execute(second, part, {}, part_inputs, expected); };
  // What was mended in the first run must be in the second. The inputs have passed as a whole.
  if (settings.check_values && job->may_mend(settings.mode)) {
    part->run_checked(part_inputs, expected, repeat, helpers_for(second, {}));
  } else {
    repeat();
  }

  const bool has_reference = tested.is_reference() || second->is_reference();
  const double own = settings.mode == COMPUTE_MODE_FAST ? job->fast_error_factor() : 1;
  Tolerance tolerance;
  if (sample && sample->relative_error > 0) {
    tolerance = Tolerance::relative_to(expected, sample->relative_error);
  } else if (has_reference) {
    tolerance = part->tolerance(part_inputs).times(own);
  } else if (settings.mode != COMPUTE_MODE_REPRODUCIBLE || tested.flaws() + second->flaws() != 0) {
    tolerance = part->tolerance(part_inputs).times(own + 1);
  }
  const Difference difference = compare(got, expected, tolerance);
  if (!difference.within()) {
    const int64_t worst = std::max<int64_t>(difference.worst, 0);
    const std::string index =
        job->outputs[0].given.index_text(out.layout(), sample ? sample->positions[worst] : worst);
    fail(COMPUTE_CHECK_FAILED, "verification failed: {} disagrees with {}: {}", tested.name(),
         second->name(), explain(difference, got, expected, index));
  }

  job->audit(inputs, out, share);

  const std::string what =
      sample ? fmt::format("an even sample of {} of the {} elements", got.count(), out.count())
             : fmt::format("all {} elements", out.count());
  const std::string how = tolerance.exact()
                              ? same_bits_text
                              : fmt::format("within the error bound, relative L2 difference {:.1e}",
                                            difference.relative_error);
  set_text(report.verified_on, second->name());
  set_text(report.verification, fmt::format("{}, {}{}", what, how, remark));
  report.verified_count = got.count();
  report.verified_within_bound = tolerance.exact() ? 0 : 1;
}

}  // namespace libcompute::core
