// How checks run work, and judge its output.
#include <cmath>
#include <map>

#include "engine/host_call.hpp"
#include "kernel_sources.hpp"
#include "selftest/check.hpp"
#include "selftest/guarded.hpp"

namespace libcompute::core {
namespace {

std::string known_answer(const std::string& name) {
  const std::map<std::string_view, std::string_view> digests{
#include "selftest/known_answers.inc"
  };
  const auto found = digests.find(name);
  return std::string(found != digests.end() ? found->second : "none");
}

// The CPU device's output, if there is such a device and it can compute this one.
std::optional<Array> cpu_output(const Subject& subject, const std::shared_ptr<const Job>& job,
                                Inputs inputs) {
  const std::shared_ptr<Device> cpu = second_device(*subject.device);
  if (!cpu || (is_double(job->outputs[0].dense.dtype) && cpu->info().has_float64 == 0)) return {};
  const Array out(job->outputs[0].dense);
  execute(cpu, job, {}, inputs, out);
  return out;
}

}  // namespace

Finding judge(const Subject& subject, const std::string& name,
              const std::shared_ptr<const Job>& job, int32_t mode, const Array& out,
              double typical_error) {
  const std::vector<Array> inputs = host_inputs(*job);
  const Array expected(job->outputs[0].dense);
  job->reference(inputs, expected, nullptr);
  const double error =
      require_agreement(out, expected, job->tolerance(inputs), "Against the reference")
          .relative_error;

  // The known answers are the CPU device's bits. That device is slow to compile for, so at the
  // default level it runs only to find the element behind a mismatch.
  const bool promised = mode == COMPUTE_MODE_REPRODUCIBLE && !subject.device->is_reference();
  const std::string known = promised ? known_answer(name) : "";
  Finding finding{error == 0 ? "equals the reference" : fmt::format("error {:.1e}", error),
                  promised ? digest(out) : ""};
  if (promised) finding.detail += ", the known bits";
  if (promised && (subject.full || finding.digest != known)) {
    if (const auto cpu = cpu_output(subject, job, inputs); cpu && digest(*cpu) == known) {
      require_agreement(out, *cpu, {}, "Against cpu:0");
      finding.detail += ", as on cpu:0";
    }
  }

  const double limit = typical_error * unit_roundoff(out.dtype());
  if (limit > 0 && error > limit) {
    const Difference all = compare(out, expected, {});
    throw Fault(
        "inaccurate",
        fmt::format("The relative L2 error is {:.1e}, above {:.1e}. Against the reference: {}",
                    error, limit, explain(all, out, expected, out.layout().index_text(all.worst))));
  }
  if (finding.digest != known) {
    throw Fault("other-bits",
                fmt::format("The output is within the error bound, but its bits have "
                            "the digest {}, and the known answer is {}",
                            finding.digest, known),
                finding.digest);
  }
  return finding;
}

Array run_repeatedly(const Subject& subject, const std::shared_ptr<const Job>& job, int32_t mode,
                     int passes) {
  GuardedRun guarded(subject.device, job, subject.in_mode(mode));
  Array first = guarded.run();
  const double checksum = guarded.report().spectrum_checksum;
  const auto unsteady = [](const std::string& message) {
    Fault fault("unrepeatable", message);
    fault.intermittent = true;
    return fault;
  };
  for (int pass = 2; pass <= passes; ++pass) {
    const Array again = guarded.run();
    if (const Difference difference = compare(again, first, {}); !difference.within()) {
      throw unsteady(
          diagnose(difference, again, first, fmt::format("Pass {} against the first", pass))
              .what());
    }
    const double sum = guarded.report().spectrum_checksum;
    if (sum != checksum && !(std::isnan(sum) && std::isnan(checksum))) {
      throw unsteady(fmt::format("The spectrum sums to {} on pass {}, and to {} on the first", sum,
                                 pass, checksum));
    }
  }
  return first;
}

Array run_probe(const Subject& subject, const Probe& probe, const std::vector<Array>& inputs,
                const Layout& out) {
  const compute_device_info& info = subject.device->info();
  if (is_double(out.dtype) && info.has_float64 == 0) {
    fail(COMPUTE_UNSUPPORTED, "the device has no float64 arithmetic");
  }
  const std::string options =
      fmt::format("{} -w -DREAL_BITS={}", probe.options, is_double(out.dtype) ? 64 : 32);
  SourceKernel kernel(subject.device, kernel_source("common") + kernel_source(probe.file),
                      probe.kernel, options);
  if (probe.group > info.max_group_size) {
    fail(COMPUTE_UNSUPPORTED, "the device has no groups of {}", probe.group);
  }
  std::vector<std::unique_ptr<GuardedBuffer>> buffers;
  std::vector<KernelArgument> arguments;
  for (size_t i = 0; i <= inputs.size(); ++i) {
    buffers.push_back(std::make_unique<GuardedBuffer>(
        subject.device, i < inputs.size() ? inputs[i].layout() : out, 0));
    if (i < inputs.size()) buffers.back()->write(inputs[i]);
    arguments.push_back({&buffers.back()->buffer()});
  }
  kernel.launch({probe.items}, {probe.group}, arguments);
  return buffers.back()->read("out");
}

}  // namespace libcompute::core
