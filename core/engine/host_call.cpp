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

// Copying less than this costs no time, and spares the kernels that unusual offsets would need.
constexpr int64_t least_wrapped_bytes = int64_t{1} << 16;

// Where the device finds one dense host array.
struct Residence {
  Array array;
  std::shared_ptr<Buffer> buffer;
  int64_t offset = 0;

  [[nodiscard]] uintptr_t begin() const {
    return reinterpret_cast<uintptr_t>(array.data()) - offset;
  }
  [[nodiscard]] uintptr_t end() const { return begin() + offset + array.layout().bytes(); }
};

// Lends the array to the device if that can work in it; otherwise there is no buffer yet. Kernels
// take a buffer's start to be aligned and cope with any offset, so the buffer starts a little
// early.
Residence lend(const std::shared_ptr<Device>& device, const Array& array, bool writable,
               std::span<const Residence> others) {
  const int64_t bytes = array.layout().bytes();
  const int64_t offset = reinterpret_cast<uintptr_t>(array.data()) % COMPUTE_WRAP_ALIGNMENT;
  if (bytes < least_wrapped_bytes || offset % element_bytes(array.dtype()) != 0) return {array};
  Residence own{array, nullptr, offset};
  for (const Residence& other : others) {
    if (!other.buffer || other.end() <= own.begin() || own.end() <= other.begin()) continue;
    // OpenCL leaves buffers over the same host memory undefined.
    const bool same = other.array.data() == array.data() && other.end() == own.end();
    return same ? other : Residence{array};
  }
  own.buffer = Buffer::wrap(device, array.data() - offset, offset + bytes, writable);
  return own.buffer ? own : Residence{array};
}

}  // namespace

void execute(const std::shared_ptr<Device>& device, const std::shared_ptr<const Job>& job,
             Settings settings, Inputs inputs, const Array& out, compute_report* report) {
  settings.verify = settings.check_values = false;
  // A callback makes the backend wait between launches, which keeps a driver's hang detection calm.
  if (settings.progress.callback == nullptr) settings.progress = {[](void*, double) { return 0; }};
  std::vector<Residence> operands;
  for (const Array& input : inputs) operands.push_back(lend(device, input, false, operands));
  operands.push_back(lend(device, out, true, operands));
  std::vector<int64_t> offsets;
  offsets.reserve(operands.size());
  for (const Residence& operand : operands) offsets.push_back(operand.offset);
  Plan plan(device, job, settings, offsets);
  if (out.count() == 0) return;

  Residence& result = operands.back();
  std::vector<Buffer*> buffers;
  for (Residence& input : std::span(operands).first(inputs.size())) {
    if (!input.buffer) {
      input.buffer = std::make_shared<Buffer>(device, input.array.layout().bytes());
      input.buffer->write(0, input.array.data(), input.array.layout().bytes());
      if (buffers.empty() && !result.buffer && job->works_in_place()) result.buffer = input.buffer;
    }
    buffers.push_back(input.buffer.get());
  }
  if (!result.buffer) result.buffer = std::make_shared<Buffer>(device, out.layout().bytes());
  buffers.push_back(result.buffer.get());
  plan.run(buffers);
  result.buffer->read(result.offset, out.data(), out.layout().bytes());
  if (report != nullptr) plan.report(*report);
}

void call_on_host(const std::shared_ptr<Device>& device, const std::shared_ptr<const Job>& job,
                  const Settings& settings, compute_report& report) {
  const Array destination = job->output.given.host();
  const std::vector<Array> inputs = host_inputs(*job);
  job->check_inputs(inputs);

  // An input that is also the output must survive verification, and a refusal of the result.
  const Layout& dense = job->output.dense;
  const bool direct = destination.layout().matches(dense) && destination.is_aligned() &&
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
