// Estimates a fast sum's error from two samples of direct sums. One is spread evenly over the
// targets. The other is drawn by their sizes, since a target's error grows with all that was added
// to it, even if that cancelled. So it finds an error that only a few targets have.
#pragma once

#include "workloads/field/fast/script.hpp"

namespace libcompute::core::fast {

class Check {
 public:
  Check(Problem& problem, int64_t room, const Cloud& targets, const Cloud& sources);

  [[nodiscard]] int64_t bytes() const { return script_.bytes(); }
  // The largest estimate of the relative L2 error, for the current weight vector.
  double error(double done);

 private:
  void draw();

  Script script_;
  const Vector* all_;
  int64_t lanes_;
  Indices sample_;  // The even part, and then the drawn one of the same length.
  std::vector<double> weights_;
  double norm_ = 0;  // Of the whole field.
  Points places_;
  Slot ranks_, indices_, sums_, picked_;
};

}  // namespace libcompute::core::fast
