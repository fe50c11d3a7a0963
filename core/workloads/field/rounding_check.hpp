// Whether rounding took a field past its tolerance, as it can where the terms cancel. It compares
// a few targets with the reference. The verdict does not depend on the pieces that the field is in.
#pragma once

#include "workloads/field/job.hpp"

namespace libcompute::core {

class RoundingCheck {
 public:
  RoundingCheck(const FieldJob& job, Inputs arrays);

  // Takes a box of the output, in C order.
  void add(const Array& out, const Box& box);
  // Fails with COMPUTE_CHECK_FAILED if any weight vector's field misses.
  void judge() const;

 private:
  struct MeanSquare {
    long double sum = 0;  // Holds the square of any double.
    double count = 0;

    void add(std::complex<double> value);
    [[nodiscard]] double root() const {
      return count > 0 ? static_cast<double>(std::sqrt(sum / count)) : 0;
    }
  };
  struct Sizes {
    MeanSquare errors, sample, all;
  };

  const FieldJob& job_;
  Array right_;
  std::vector<int64_t> positions_;  // Of `right_` in the output.
  std::vector<Sizes> vectors_;
};

}  // namespace libcompute::core
