#include "workloads/scale/job.hpp"

#include <cmath>

namespace libcompute::core {
namespace {

void require_factors(const Argument& factors, const Argument& blocks, bool batch_first) {
  factors.require_real();
  if (factors.layout.rank() == 0) return;
  const Shape& shape = blocks.layout.shape;
  if (shape.empty()) factors.reject_shape(blocks.title() + " is a scalar, so it must be one too");
  const int64_t batch = batch_first ? shape.front() : shape.back();
  if (factors.layout.shape == Shape{batch}) return;
  const bool fits_other_end = factors.layout.shape == Shape{batch_first ? shape.back() : shape[0]};
  factors.reject_shape(fmt::format(
      "it must be ({},) or a scalar, since {} has shape {} and the batch axis is the {}{}", batch,
      blocks.title(), shape_text(shape), batch_first ? "first" : "last",
      fits_other_end ? " (is the batch axis meant to be the other one?)" : ""));
}

// Factors can lose their digits on narrowing although their quotient is an ordinary float32.
void require_no_underflow(const Argument& by, const Array& narrow_by, const Argument& over,
                          const Array& narrow_over) {
  if (narrow_by.dtype() != COMPUTE_FLOAT32) return;
  if (by.layout.dtype != COMPUTE_FLOAT64 && over.layout.dtype != COMPUTE_FLOAT64) return;
  if (narrow_by.count() == 0 || narrow_over.count() == 0) return;
  constexpr float least = std::numeric_limits<float>::min();
  const Array wide_by = by.host().as(COMPUTE_FLOAT64);
  const Array wide_over = over.host().as(COMPUTE_FLOAT64);
  const auto tops = wide_by.values<const double>();
  const auto bottoms = wide_over.values<const double>();
  const auto underflows = [](double x) {
    return std::abs(x) < least && static_cast<float>(x) != x;
  };
  for (int64_t i = 0; i < std::max(std::ssize(tops), std::ssize(bottoms)); ++i) {
    const int64_t top = tops.size() == 1 ? 0 : i;
    const int64_t bottom = bottoms.size() == 1 ? 0 : i;
    if (std::abs(tops[top] / bottoms[bottom]) < least) continue;
    constexpr std::string_view need = "divide the factors first, or use double precision";
    if (underflows(tops[top])) by.reject_value(narrow_by, top, need);
    if (underflows(bottoms[bottom])) over.reject_value(narrow_over, bottom, need);
  }
}

}  // namespace

ScaleJob::ScaleJob(int32_t precision, const compute_scale_options& options, Argument blocks,
                   Argument by, std::optional<Argument> over)
    : options_(options) {
  const bool batch_first = options.batch_axis == COMPUTE_BATCH_FIRST;
  blocks.require_real();
  require_factors(by, blocks, batch_first);
  if (over) require_factors(*over, blocks, batch_first);
  const Dtype dtype = compute_type(
      precision, {blocks.layout.dtype, by.layout.dtype, over.value_or(by).layout.dtype});

  const Order order = blocks.layout.order();
  const Shape& shape = blocks.layout.shape;
  const int64_t count = blocks.layout.count();
  work_ = {.size = sizeof work_, .outer = 1, .batch = 1, .inner = count, .has_over = over ? 1 : 0};
  if (count > 0 && by.layout.rank() + over.value_or(by).layout.rank() > 0) {
    work_.batch = batch_first ? shape.front() : shape.back();
    work_.inner = count / work_.batch;
    const bool batch_is_fastest = batch_first == (order == Order::fortran);
    if (batch_is_fastest) std::swap(work_.outer, work_.inner);
  }
  add_output("out", dtype, shape, order, order);
  add_input(std::move(blocks), dtype, order);
  add_input(std::move(by), dtype);
  if (over) add_input(std::move(*over), dtype);
}

std::shared_ptr<const void> ScaleJob::descriptor(int32_t /*mode*/) const {
  return std::make_shared<compute_scale_work>(work_);
}

void ScaleJob::check_inputs(Inputs arrays) const {
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i].given.require_finite(arrays[i]);
  if (work_.has_over != 0) {
    if (const auto zero = first_zero(arrays[2])) {
      inputs[2].given.reject_value(arrays[2], *zero, "every divisor must be non-zero");
    }
    require_no_underflow(inputs[1].given, arrays[1], inputs[2].given, arrays[2]);
  }
  require_products_kept(arrays);
}

// A block's value or its factor can be lost in single precision although their product is not.
void ScaleJob::require_products_kept(Inputs arrays) const {
  const auto is_narrowed = [&](size_t n) {
    return n < inputs.size() && is_double(inputs[n].given.layout.dtype) &&
           !is_double(outputs[0].dense.dtype);
  };
  const bool has_narrowed_factors = is_narrowed(1) || is_narrowed(2);
  if ((!is_narrowed(0) && !has_narrowed_factors) || arrays[0].count() == 0) return;
  std::vector<double> factors(work_.batch, 1);
  for (size_t n = 1; n < inputs.size(); ++n) {
    const Array wide = inputs[n].given.before_narrowing(arrays[n]);
    for (int64_t i = 0; i < work_.batch; ++i) {
      const double value = wide.value_at(wide.count() == 1 ? 0 : i).real();
      factors[i] = n == 1 ? value : factors[i] / value;
    }
  }
  // No lost value is large enough for a factor under 2^14 to bring it into the range.
  const auto is_risky = [&](double factor) {
    return (has_narrowed_factors && is_lost_in_single(factor)) ||
           (is_narrowed(0) && std::abs(factor) >= 0x1p14);
  };
  if (std::ranges::none_of(factors, is_risky)) return;
  const Array blocks = inputs[0].given.before_narrowing(arrays[0]);
  for (int64_t n = 0; n < blocks.count(); ++n) {
    const int64_t i = n / work_.inner % work_.batch;
    const double value = blocks.value_at(n).real();
    if (std::abs(value * factors[i]) < smallest_normal(COMPUTE_FLOAT32)) continue;
    constexpr std::string_view need =
        "its product would fit, so rescale the inputs or use double precision";
    if (is_lost_in_single(value)) inputs[0].given.reject_value(arrays[0], n, need);
    if (has_narrowed_factors && std::abs(factors[i]) < 1 && is_lost_in_single(factors[i])) {
      inputs[1].given.reject_value(arrays[1], arrays[1].count() == 1 ? 0 : i, need);
    }
  }
}

// The definition fixes both roundings, so the reference has the output's own precision, and the
// tolerance is the same bits.
void ScaleJob::reference(Inputs arrays, const Array& out, const Array* /*tally*/) const {
  if (out.count() == 0) return;
  visit_real(out.dtype(), [&]<class Real>(Real) {
    const auto value = [&](size_t input, int64_t i) {
      return arrays[input].values<const Real>()[arrays[input].count() == 1 ? 0 : i];
    };
    std::vector<Real> factors(work_.batch);
    for (int64_t i = 0; i < work_.batch; ++i) {
      factors[i] = work_.has_over != 0 ? value(1, i) / value(2, i) : value(1, i);
    }
    const auto blocks = arrays[0].values<const Real>();
    const auto scaled = out.values<Real>();
    for (int64_t n = 0; n < std::ssize(scaled); ++n) {
      const Real product = factors[n / work_.inner % work_.batch] * blocks[n];
      scaled[n] = std::isnan(product) ? std::numeric_limits<Real>::quiet_NaN() : product;
    }
  });
}

}  // namespace libcompute::core
