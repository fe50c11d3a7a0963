// A job made ready on one device, to run on that device's buffers any number of times.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "devices/device.hpp"
#include "job/job.hpp"

namespace libcompute::core {

class Plan {
 public:
  // The buffers hold the operands as the job's arguments describe them or, with `dense_at`, in
  // their dense layouts from those bytes on.
  Plan(std::shared_ptr<Device> device, std::shared_ptr<const Job> job, Settings settings,
       std::span<const int64_t> dense_at = {});

  // One buffer per input, then the output's.
  void run(std::span<Buffer* const> buffers);
  // Adds the scratch memory, and the last run's tally and verification.
  void report(compute_report& report);

  [[nodiscard]] Device& device() const { return *device_; }

 private:
  class Turn;

  // An operand. Where kernels cannot take its layout, it passes through `staging`.
  struct Slot {
    Argument view;
    Layout dense;
    std::unique_ptr<Buffer> staging;
    std::unique_ptr<Executable> repack;
  };

  Slot make_slot(const Operand& operand, std::optional<int64_t> dense_at, bool is_output) const;
  void check_buffers(std::span<Buffer* const> buffers) const;
  void launch(std::span<Buffer* const> buffers);
  void download(size_t slot, Buffer& buffer, const Array& array) const;
  void upload_output(const Array& out, Buffer& buffer) const;

  std::shared_ptr<Device> device_;
  std::shared_ptr<const Job> job_;
  Settings settings_;
  std::vector<Slot> slots_;
  std::optional<Layout> tally_layout_;
  std::unique_ptr<Buffer> tally_;
  std::unique_ptr<Executable> executable_;  // Null if the output is empty.
  int64_t scratch_bytes_ = 0;
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;  // Of the mutex.
  bool has_run_ = false;
  compute_report verification_{};
};

}  // namespace libcompute::core
