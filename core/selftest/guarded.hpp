// Device buffers that show a kernel's stray, missing and unwanted writes.
#pragma once

#include "engine/plan.hpp"

namespace libcompute::core {

// An array on the device, with a guard band of `lead` bytes before it and one after it. The bands
// and unwritten elements hold poison.
class GuardedBuffer {
 public:
  static constexpr int64_t guard_bytes = 4096;

  GuardedBuffer(const std::shared_ptr<Device>& device, Layout dense, int64_t lead);

  Buffer& buffer() { return buffer_; }
  void poison();
  void write(const Array& array);
  // Throws a Fault if a band was written to. `name` is for that message.
  Array read(std::string_view name);

 private:
  Layout layout_;
  int64_t lead_;
  Buffer buffer_;
};

// A job's plan on guarded buffers, with its inputs uploaded.
class GuardedRun {
 public:
  GuardedRun(const std::shared_ptr<Device>& device, const std::shared_ptr<const Job>& job,
             const Settings& settings);

  void set_inputs(std::vector<Array> inputs);
  // Runs into a freshly poisoned output. Throws a Fault if an input or a guard band changed.
  Array run();
  // The same, into an output that holds the last result.
  Array run_over_last();
  compute_report report();

 private:
  std::shared_ptr<const Job> job_;
  std::vector<Array> inputs_;
  std::vector<std::unique_ptr<GuardedBuffer>> buffers_;
  std::unique_ptr<Plan> plan_;
};

}  // namespace libcompute::core
