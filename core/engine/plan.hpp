// A job made ready on one device, to run on that device's buffers any number of times.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "devices/device.hpp"
#include "engine/screening.hpp"

namespace libcompute::core {

// On the host, or in buffers.
bool may_overlap(const Argument& a, const Argument& b);

class Plan {
 public:
  // The buffers hold the operands as the job's arguments describe them, unless this says otherwise.
  struct Places {
    // For each operand: the byte from which it lies in its dense layout.
    std::vector<std::optional<int64_t>> dense_at;
    bool converts = false;  // Whether an input may have another type than the kernels take.
    bool stages_output = false;
    bool screens = false;
    Shape identity;  // With the members above, all that makes one such plan differ from another.

    static Places dense(std::span<const int64_t> offsets) {
      return {{offsets.begin(), offsets.end()}};
    }
    bool operator==(const Places&) const = default;
  };
  enum class IfDoubtful { go_on, stop };

  Plan(std::shared_ptr<Device> device, std::shared_ptr<const Job> job, Settings settings,
       const Places& places);
  Plan(std::shared_ptr<Device> device, const std::shared_ptr<const Job>& job,
       const Settings& settings)
      : Plan(std::move(device), job, settings,
             {.screens = settings.check_values && !settings.verify}) {}

  // Refuses a buffer that cannot hold this view.
  static void require_room(const Argument& view, const Buffer* buffer, const Device& device,
                           bool is_output);
  // Whether writing the output could spoil an input that the work, or its checks, still need.
  static bool would_race(const Job& job, size_t input, const Argument& view, const Buffer& buffer,
                         const Argument& out, const Buffer& out_buffer);

  // One buffer per input, then the output's.
  void run(std::span<Buffer* const> buffers);
  // Runs with the checks of values on the device, and says whether the host would find nothing.
  // To stop leaves any input that the output overlaps as it was.
  bool run_screened(std::span<Buffer* const> buffers, IfDoubtful choice);
  // Takes a new array for the workload's replaceable option. `job_with` makes the job that has it,
  // from a copy on the host.
  void replace(Argument array, const std::function<std::shared_ptr<Job>(Argument)>& job_with);
  [[nodiscard]] bool can_screen() const { return needs_no_checks_ || screening_; }
  void listen(const Progress& progress) { settings_.progress = progress; }
  [[nodiscard]] int64_t scratch_bytes() const {
    return scratch_bytes_ + (executable_ ? executable_->scratch_bytes() : 0);
  }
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

  // The way of a replacing array to the plugin, which is kept for the next one like it.
  struct Inlet {
    Placement from;
    std::unique_ptr<Buffer> staging;
    std::unique_ptr<Executable> repack;
  };

  void prepare_screening();
  void pass_on(const Argument& array, const Replacement& way);
  Slot make_slot(const Operand& operand, std::optional<int64_t> dense_at, bool is_output,
                 const Places& places) const;
  void check_buffers(std::span<Buffer* const> buffers) const;
  bool launch(std::span<Buffer* const> buffers, std::optional<IfDoubtful> screened = std::nullopt);
  void download(size_t slot, Buffer& buffer, const Array& array) const;
  void upload_output(const Array& out, Buffer& buffer) const;

  std::shared_ptr<Device> device_;
  std::shared_ptr<const Job> job_;
  Settings settings_;
  std::vector<Slot> slots_;
  std::vector<Placement> placements_;  // Of the executable's operands.
  int64_t scratch_limit_ = 0;
  bool screens_ = false;
  Inlet inlet_;
  std::optional<Layout> tally_layout_;
  std::unique_ptr<Buffer> tally_;
  std::unique_ptr<Executable> executable_;  // Null if the output is empty.
  std::unique_ptr<Screening> screening_;
  bool needs_no_checks_ = false;
  int64_t scratch_bytes_ = 0;  // Beside the executable's.
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;  // Of the mutex.
  bool has_run_ = false;
  compute_report verification_{};
};

}  // namespace libcompute::core
