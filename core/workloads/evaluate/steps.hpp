// The types of an expression: each operation converts its operands as NumPy would, and adds a step.
#pragma once

#include "job/job.hpp"

namespace libcompute::core {

// A step's result, or a number that has no type until it meets one.
struct Term {
  int32_t step = -1;
  std::complex<double> number;
  bool is_complex = false;
  bool is_truth = false;  // The result of a comparison.

  [[nodiscard]] bool is_number() const { return step < 0; }
};

// The functions throw a Failure that names no column.
class Steps {
 public:
  // `usual` is the real type for work on numbers alone.
  Steps(int32_t precision, Dtype usual) : precision_(precision), usual_(usual) {}

  Term input(Dtype dtype);
  // An operation of one or two operands, or for `where` the two values and then the condition.
  Term apply(int32_t operation, std::vector<Term> operands);
  Term power(const Term& base, const Term& exponent);
  // Makes `result` the last step. Only a comparison that `may_be_truth` stays one.
  std::vector<compute_step> finish(const Term& result, bool may_be_truth);

 private:
  [[nodiscard]] Dtype real_type(const Term& a, const Term& b) const;
  Term add(int32_t operation, Dtype dtype, std::span<const Term> operands,
           std::complex<double> number = {});
  Term as(const Term& term, Dtype dtype);

  int32_t precision_;
  Dtype usual_;
  std::vector<compute_step> steps_;
  int numbers_ = 0;
};

}  // namespace libcompute::core
