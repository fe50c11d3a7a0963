#include "selftest/guarded.hpp"

#include "selftest/fault.hpp"

namespace libcompute::core {

GuardedBuffer::GuardedBuffer(const std::shared_ptr<Device>& device, Layout dense, int64_t lead)
    : layout_(std::move(dense)),
      lead_(lead),
      buffer_(device, lead + layout_.bytes() + guard_bytes) {
  poison();
}

void GuardedBuffer::poison() {
  const std::vector<std::byte> bytes(buffer_.bytes(), poison_byte);
  buffer_.write(0, bytes.data(), buffer_.bytes());
}

void GuardedBuffer::write(const Array& array) {
  buffer_.write(lead_, array.data(), layout_.bytes());
}

Array GuardedBuffer::read(std::string_view name) {
  for (const bool after : {false, true}) {
    std::vector<std::byte> band(after ? guard_bytes : lead_);
    buffer_.read(after ? lead_ + layout_.bytes() : 0, band.data(), std::ssize(band));
    const int64_t written = std::ssize(band) - std::count(band.begin(), band.end(), poison_byte);
    if (written > 0) {
      throw Fault("out-of-bounds", fmt::format("{} bytes were written {} of {}", written,
                                               after ? "past the end" : "before the start", name));
    }
  }
  Array array(layout_);
  buffer_.read(lead_, array.data(), layout_.bytes());
  return array;
}

GuardedRun::GuardedRun(const std::shared_ptr<Device>& device, const std::shared_ptr<const Job>& job,
                       const Settings& settings)
    : job_(job) {
  constexpr int64_t lead = GuardedBuffer::guard_bytes;
  plan_ = std::make_unique<Plan>(device, job, settings,
                                 Plan::Places::dense(std::vector(job->inputs.size() + 1, lead)));
  for (const Operand& input : job->inputs) {
    buffers_.push_back(std::make_unique<GuardedBuffer>(device, input.dense, lead));
  }
  buffers_.push_back(std::make_unique<GuardedBuffer>(device, job->outputs[0].dense, lead));
  set_inputs(host_inputs(*job));
}

void GuardedRun::set_inputs(std::vector<Array> inputs) {
  inputs_ = std::move(inputs);
  for (size_t i = 0; i < inputs_.size(); ++i) buffers_[i]->write(inputs_[i]);
}

Array GuardedRun::run() {
  buffers_.back()->poison();
  return run_over_last();
}

Array GuardedRun::run_over_last() {
  std::vector<Buffer*> operands;
  for (const auto& guarded : buffers_) operands.push_back(&guarded->buffer());
  plan_->run(operands);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const std::string& name = job_->inputs[i].given.name;
    const int64_t changed = compare(buffers_[i]->read(name), inputs_[i], {}).outside;
    if (changed > 0) {
      throw Fault("input-modified",
                  fmt::format("{} elements of the input {} changed", changed, name));
    }
  }
  return buffers_.back()->read("out");
}

compute_report GuardedRun::report() {
  compute_report report{};
  plan_->report(report);
  return report;
}

}  // namespace libcompute::core
