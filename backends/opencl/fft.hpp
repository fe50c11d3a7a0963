// The schedule of one axis's transforms, for fft.cl, and its twiddle tables.
#pragma once

#include "opencl/work.hpp"

namespace libcompute::opencl {

class FftSchedule {
 public:
  // A group takes at least `least_transforms`, and more up to `wanted_group` items, if they fit.
  FftSchedule(Planner& planner, const compute_convolve_axis& axis, bool is_double,
              int64_t wanted_group, int64_t least_transforms);

  // Builds on dft.cl, fft.cl and `file`.
  [[nodiscard]] Program program(std::string_view file, int64_t block) const;

  [[nodiscard]] int64_t group() const { return items_ * transforms_; }
  [[nodiscard]] int64_t groups_for(int64_t count) const { return divide_up(count, transforms_); }
  // The values that a group holds after the forward transform, idle slots included.
  [[nodiscard]] int64_t group_slots() const;
  [[nodiscard]] const Memory& twiddles() const { return twiddles_; }

 private:
  [[nodiscard]] int64_t shared_values() const;
  [[nodiscard]] int64_t local_bytes() const;

  int64_t length_;
  std::array<int64_t, 3> radices_;
  bool is_double_;
  int64_t items_ = 1;
  int64_t transforms_ = 1;
  bool padded_ = false;
  bool split_ = false;
  Memory twiddles_;
};

}  // namespace libcompute::opencl
