// Device buffers that show a kernel's stray, missing and unwanted writes.
#pragma once

#include "engine/plan.hpp"

namespace libcompute::core {

// An array on the device between two guard bands. Bands and unwritten elements hold a poison that
// is a NaN in every floating type, and is not the canonical one.
class GuardedBuffer {
 public:
  static constexpr int64_t guard_bytes = 4096;

  GuardedBuffer(const std::shared_ptr<Device>& device, Layout dense);

  Buffer& buffer() { return buffer_; }
  void poison();
  void write(const Array& array);
  // Fails if a band was written to. `name` is for that message.
  Array read(std::string_view name);

 private:
  Layout layout_;
  Buffer buffer_;
};

// A job's plan on guarded buffers, with its inputs uploaded.
class GuardedRun {
 public:
  GuardedRun(const std::shared_ptr<Device>& device, const std::shared_ptr<const Job>& job,
             const Settings& settings);

  // Runs into a freshly poisoned output. Fails if an input or a guard band changed.
  Array run();
  compute_report report();

 private:
  std::shared_ptr<const Job> job_;
  std::vector<Array> inputs_;
  std::vector<std::unique_ptr<GuardedBuffer>> buffers_;
  std::unique_ptr<Plan> plan_;
};

}  // namespace libcompute::core
