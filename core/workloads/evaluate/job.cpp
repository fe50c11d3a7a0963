#include "workloads/evaluate/job.hpp"

namespace libcompute::core {
namespace {

Shape broadcast(const std::vector<Argument>& arrays) {
  Shape shape;
  for (size_t n = 0; n < arrays.size(); ++n) {
    const Shape& own = arrays[n].layout.shape;
    const Shape before = shape;
    shape.insert(shape.begin(), own.size() - std::min(own.size(), shape.size()), 1);
    for (size_t axis = 0; axis < own.size(); ++axis) {
      int64_t& extent = shape[shape.size() - own.size() + axis];
      if (own[axis] != 1 && extent != 1 && own[axis] != extent) {
        arrays[n].reject_shape(fmt::format("that does not broadcast with {}, the shape of {}{}",
                                           shape_text(before), arrays[0].title(),
                                           n > 1 ? " and the others before it" : ""));
      }
      if (own[axis] != 1) extent = own[axis];
    }
  }
  return shape;
}

// Fortran's only if no array that has an order has C's.
Order order_of(const std::vector<Argument>& arrays) {
  Order order = Order::c;
  for (const Argument& array : arrays) {
    if (std::ranges::count_if(array.layout.shape, [](int64_t extent) { return extent > 1; }) < 2)
      continue;
    if ((order = array.layout.order()) == Order::c) break;
  }
  return order;
}

struct EvaluateDescriptor {
  compute_evaluate_work work{};
  Shape strides;
};

}  // namespace

EvaluateJob::EvaluateJob(Expression expression, std::vector<Argument> arrays, bool is_partial)
    : expression_(std::move(expression)),
      is_partial_(is_partial),
      cells_(Layout::dense(expression_.steps.back().dtype, broadcast(arrays), order_of(arrays))) {
  const bool reduces = expression_.reduction != COMPUTE_REDUCE_NONE;
  if (expression_.reduction > COMPUTE_REDUCE_SUM && cells_.count() == 0)
    reject("the arrays are empty, so they have no least or greatest value");
  if (is_partial) {
    add_output("out", COMPUTE_INT64, {is_complex(cells_.dtype) ? 2 : 1, COMPUTE_SUM_WORDS},
               Order::c, Order::c);
  } else {
    add_output("out", cells_.dtype, reduces ? Shape() : cells_.shape, cells_.order(),
               cells_.order());
  }
  for (Argument& array : arrays) {
    const Order order = array.layout.order();
    add_input(std::move(array), expression_.steps[inputs.size()].dtype, order);
  }
}

Shape EvaluateJob::strides_of(size_t input) const {
  const Layout& own = inputs[input].dense;
  Shape strides(cells_.rank() - own.rank());
  for (int axis = 0; axis < own.rank(); ++axis)
    strides.push_back(own.shape[axis] > 1 ? own.strides[axis] / element_bytes(own.dtype) : 0);
  return strides;
}

// Axes go in the order of the output's memory, and merge where every input runs straight on.
std::shared_ptr<const void> EvaluateJob::descriptor(int32_t /*mode*/) const {
  std::vector<Shape> given;
  for (size_t n = 0; n < inputs.size(); ++n) given.push_back(strides_of(n));
  Shape shape{1};
  std::vector<Shape> merged(inputs.size(), Shape{0});
  for (int n = 0; n < cells_.rank(); ++n) {
    const int axis = cells_.order() == Order::c ? n : cells_.rank() - 1 - n;
    const int64_t extent = cells_.shape[axis];
    if (extent == 1) continue;
    bool runs_on = true;
    for (size_t i = 0; i < inputs.size(); ++i)
      runs_on &= merged[i].back() == given[i][axis] * extent;
    if (!runs_on && shape.back() != 1) shape.push_back(1);
    shape.back() *= extent;
    for (size_t i = 0; i < inputs.size(); ++i) {
      merged[i].resize(shape.size());
      merged[i].back() = given[i][axis];
    }
  }
  const auto made = std::make_shared<EvaluateDescriptor>();
  for (const Shape& one : merged) made->strides.insert(made->strides.end(), one.begin(), one.end());
  made->work = {.size = sizeof made->work,
                .steps = expression_.steps.data(),
                .step_count = std::ssize(expression_.steps),
                .inputs = std::ssize(inputs),
                .rank = std::ssize(shape),
                .strides = made->strides.data(),
                .reduction = expression_.reduction,
                .is_partial = is_partial_ ? 1 : 0};
  std::ranges::copy(shape, made->work.shape);
  return {made, &made->work};
}

void EvaluateJob::check_inputs(Inputs arrays) const {
  for (size_t n = 0; n < inputs.size(); ++n) {
    if (!inputs[n].is_narrowed() || is_integer(inputs[n].given.layout.dtype)) continue;
    const Array wide = inputs[n].given.before_narrowing(arrays[n]);
    const auto values = wide.values<const double>();
    const auto overflows = [](double x) {
      return std::isfinite(x) && std::isinf(static_cast<float>(x));
    };
    const auto refuse = [&](auto found) {
      inputs[n].given.reject_value(arrays[n],
                                   (found - values.begin()) / (is_complex(wide.dtype()) ? 2 : 1),
                                   "rescale it, or use double precision");
    };
    if (const auto found = std::ranges::find_if(values, overflows); found != values.end())
      refuse(found);
    // A few tiny values among larger ones are the tails of a bell.
    const auto lost = std::ranges::find_if(values, is_lost_in_single);
    if (lost != values.end() && !inputs[n].given.has_value_kept_in_single()) refuse(lost);
  }
}

}  // namespace libcompute::core
