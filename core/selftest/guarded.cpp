#include "selftest/guarded.hpp"

namespace libcompute::core {
namespace {

constexpr std::byte poison_byte{0xff};

}  // namespace

GuardedBuffer::GuardedBuffer(const std::shared_ptr<Device>& device, Layout dense)
    : layout_(std::move(dense)), buffer_(device, layout_.bytes() + 2 * guard_bytes) {
  poison();
}

void GuardedBuffer::poison() {
  const std::vector<std::byte> bytes(buffer_.bytes(), poison_byte);
  buffer_.write(0, bytes.data(), buffer_.bytes());
}

void GuardedBuffer::write(const Array& array) {
  buffer_.write(guard_bytes, array.data(), layout_.bytes());
}

Array GuardedBuffer::read(std::string_view name) {
  std::vector<std::byte> band(guard_bytes);
  for (const bool after : {false, true}) {
    buffer_.read(after ? guard_bytes + layout_.bytes() : 0, band.data(), guard_bytes);
    const int64_t written = guard_bytes - std::count(band.begin(), band.end(), poison_byte);
    if (written > 0) {
      fail(COMPUTE_CHECK_FAILED, "{} bytes were written {} of {}", written,
           after ? "past the end" : "before the start", name);
    }
  }
  Array array(layout_);
  buffer_.read(guard_bytes, array.data(), layout_.bytes());
  return array;
}

GuardedRun::GuardedRun(const std::shared_ptr<Device>& device, const std::shared_ptr<const Job>& job,
                       const Settings& settings)
    : job_(job), inputs_(host_inputs(*job)) {
  for (const Array& input : inputs_) {
    buffers_.push_back(std::make_unique<GuardedBuffer>(device, input.layout()));
    buffers_.back()->write(input);
  }
  buffers_.push_back(std::make_unique<GuardedBuffer>(device, job->output.dense));
  plan_ = std::make_unique<Plan>(device, job, settings, GuardedBuffer::guard_bytes);
}

Array GuardedRun::run() {
  buffers_.back()->poison();
  std::vector<Buffer*> operands;
  for (const auto& guarded : buffers_) operands.push_back(&guarded->buffer());
  plan_->run(operands);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const std::string& name = job_->inputs[i].given.name;
    const int64_t changed = compare(buffers_[i]->read(name), inputs_[i], {}).outside;
    if (changed > 0)
      fail(COMPUTE_CHECK_FAILED, "{} elements of the input {} changed", changed, name);
  }
  return buffers_.back()->read("out");
}

compute_report GuardedRun::report() {
  compute_report report{};
  plan_->report(report);
  return report;
}

}  // namespace libcompute::core
