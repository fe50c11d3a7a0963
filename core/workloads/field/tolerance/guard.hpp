// Holds a direct sum to the tolerance. The verdict is that of the host's RoundingCheck, which is
// slow. So the device first sums the same targets in double precision, and mostly finds no doubt.
#pragma once

#include "workloads/field/fast/script.hpp"

namespace libcompute::core::fast {

class Guard {
 public:
  // It leaves all to the host if it needs more than `room` bytes, or the device has no float64.
  Guard(const Problem& problem, int64_t room);
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

  [[nodiscard]] int64_t bytes() const { return script_ ? script_->bytes() : 0; }
  // Waits for the sum on these operands, and fails if it missed.
  void run(std::span<Buffer* const> operands);

 private:
  // A team's result for one real of the output.
  struct Compared {
    double sum;  // Without the job's factor.
    double given;
  };

  void write_script();
  [[nodiscard]] bool is_beyond_doubt();

  Problem problem_;
  std::vector<int64_t> targets_;
  std::optional<Script> script_;
  int64_t teams_ = 1;  // Of work-items, for each sum.
  Slot results_ = nullptr;
  std::vector<Compared> compared_;
};

}  // namespace libcompute::core::fast
