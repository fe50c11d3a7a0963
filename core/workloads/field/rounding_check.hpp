// Whether rounding took a field past its tolerance, as it can where the terms cancel. It compares
// a few targets with the reference. The verdict does not depend on the pieces that the field is in.
#pragma once

#include "workloads/field/job.hpp"

namespace libcompute::core {

// The squares of one target's error and of its right value.
template <class Real>
struct SampledTarget {
  Real miss = 0;
  Real size = 0;

  // Its part in the squared relative error of a field whose squares add up to `all`. It stands for
  // `others` targets, or for fewer if the field has no room for so many of its size.
  [[nodiscard]] Real share(Real all, Real others) const {
    return miss == 0 ? 0 : miss / std::max(size, all / others);
  }
};

// One weight vector's field. A long double holds the square of any double.
struct SampledField {
  std::vector<SampledTarget<long double>> targets;
  long double all = 0;

  // An estimate of its relative L2 error, unless that is safely within the job's tolerance.
  [[nodiscard]] std::optional<double> excess_error(const FieldJob& job) const;
};

class RoundingCheck {
 public:
  RoundingCheck(const FieldJob& job, Inputs arrays);

  // Takes a box of the output, in C order.
  void add(const Array& out, const Box& box);
  // Fails with COMPUTE_CHECK_FAILED if any weight vector's field misses.
  void judge() const;

 private:
  // Some targets' problem, and what the output has for them.
  struct Trial {
    Sample sample;
    std::vector<std::complex<double>> given;
  };

  // The largest excess error of any weight vector's field, or 0.
  [[nodiscard]] double excess_error(const Trial& trial) const;

  const FieldJob& job_;
  std::vector<Trial> trials_;         // A larger one settles what the first leaves open.
  std::vector<long double> squares_;  // Of each weight vector's field.
};

}  // namespace libcompute::core
