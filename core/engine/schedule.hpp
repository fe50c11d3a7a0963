// Hands out the pieces of a region to devices, each by its memory and its measured speed. It is not
// thread-safe.
#pragma once

#include <functional>

#include "base/box.hpp"

namespace libcompute::core {

class Schedule {
 public:
  // Whether a device may take a box as one piece.
  using Fits = std::function<bool(size_t device, const Box& box)>;

  Schedule(const Cutter& cutter, const Box& region, size_t devices, Fits fits);

  // Nothing once the device has no more to do.
  std::optional<Box> take(size_t device);
  // `seconds` is the device's time, with that of its streams side by side counted once.
  void finish(size_t device, const Box& box, double seconds);
  // Takes back a piece that was too large for the device, unless it cannot be cut.
  bool take_back(size_t device, const Box& box);

  [[nodiscard]] int64_t cells_left() const { return left_; }
  [[nodiscard]] int64_t cells_done(size_t device) const { return devices_[device].done; }

 private:
  struct Pace {
    int64_t most = INT64_MAX;  // Cells in a piece.
    int64_t done = 0;
    int64_t pieces = 0;
    int64_t last = 0;
    double rate = 0;  // Cells per second, in the last piece.
    bool retired = false;
  };

  [[nodiscard]] double rate_of_others(size_t device) const;
  [[nodiscard]] int64_t wanted_cells(size_t device) const;

  const Cutter& cutter_;
  Fits fits_;
  std::vector<Box> boxes_;  // The next is the last.
  std::vector<Pace> devices_;
  int64_t left_;
  int64_t probe_cells_;
};

}  // namespace libcompute::core
