#pragma once

#include "workloads/evaluate/expression.hpp"

namespace libcompute::core {

class EvaluateJob final : public Job {
 public:
  // `arrays` are in the order of their names. A partial sum's output is the digits of work.h.
  EvaluateJob(Expression expression, std::vector<Argument> arrays, bool is_partial = false);

  [[nodiscard]] int32_t workload() const override { return COMPUTE_WORK_EVALUATE; }
  [[nodiscard]] std::shared_ptr<const void> descriptor(int32_t mode) const override;
  [[nodiscard]] bool works_in_place(size_t input) const override {
    return expression_.reduction == COMPUTE_REDUCE_NONE &&
           inputs[input].dense.matches(outputs[0].dense) &&
           inputs[input].dense.shape == cells_.shape;
  }
  // As in NumPy, NaNs and infinities are values. Only narrowing can lose something.
  void check_inputs(Inputs arrays) const override;
  [[nodiscard]] std::optional<Screen> screen(int32_t /*mode*/) const override { return Screen{}; }
  void reference(Inputs arrays, const Array& out, const Array* tally) const override;
  [[nodiscard]] Tolerance tolerance(Inputs arrays) const override;
  void run_in_pieces(SplitCall& call) const override;

 private:
  // Of an input along each axis of the cells, in elements.
  [[nodiscard]] Shape strides_of(size_t input) const;
  [[nodiscard]] std::shared_ptr<EvaluateJob> part(const Box& box) const;
  void reduce_in_pieces(SplitCall& call) const;
  template <class Visitor>
  void interpret(Inputs arrays, const Visitor& visitor) const;

  Expression expression_;
  bool is_partial_;
  Layout cells_;  // Before any reduction.
};

}  // namespace libcompute::core
