#include "engine/host_call.hpp"

#include "engine/plan.hpp"
#include "engine/verify.hpp"

namespace libcompute::core {
namespace {

bool overlap(const Array& a, const Array& b) {
  const std::less<> before;
  return before(a.data() + a.layout().lowest(), b.data() + b.layout().highest()) &&
         before(b.data() + b.layout().lowest(), a.data() + a.layout().highest());
}

}  // namespace

void execute(const std::shared_ptr<Device>& device, const std::shared_ptr<const Job>& job,
             Settings settings, Inputs inputs, const Array& out, compute_report* report) {
  settings.verify = settings.check_values = false;
  // A callback makes the backend wait between launches, which keeps a driver's hang detection calm.
  if (settings.progress.callback == nullptr) settings.progress = {[](void*, double) { return 0; }};
  Plan plan(device, job, settings, 0);
  if (out.count() == 0) return;

  std::vector<std::unique_ptr<Buffer>> owned;
  std::vector<Buffer*> buffers;
  for (const Array& input : inputs) {
    owned.push_back(std::make_unique<Buffer>(device, input.layout().bytes()));
    owned.back()->write(0, input.data(), input.layout().bytes());
    buffers.push_back(owned.back().get());
  }
  Buffer result(device, out.layout().bytes());
  buffers.push_back(&result);
  plan.run(buffers);
  result.read(0, out.data(), out.layout().bytes());
  if (report != nullptr) plan.report(*report);
}

void call_on_host(const std::shared_ptr<Device>& device, const std::shared_ptr<const Job>& job,
                  const Settings& settings, compute_report& report) {
  const Array destination = job->output.given.host();
  const std::vector<Array> inputs = host_inputs(*job);
  job->check_inputs(inputs);

  // An input that is also the output must survive verification, and a refusal of the result.
  const Layout& dense = job->output.dense;
  const bool direct = destination.layout().matches(dense) &&
                      reinterpret_cast<uintptr_t>(destination.data()) % alignof(double) == 0 &&
                      std::none_of(inputs.begin(), inputs.end(),
                                   [&](const Array& input) { return overlap(input, destination); });
  const Array out = direct ? Array(dense, destination.data()) : Array(dense);
  execute(device, job, settings, inputs, out, &report);
  job->check_output(inputs, out);
  if (settings.verify) verify(*device, job, settings, inputs, out, report);
  job->summarise(inputs, out, report);
  if (!direct) copy(out, destination);
}

}  // namespace libcompute::core
