#include "workloads/scale/job.hpp"

#include <cmath>

namespace libcompute::core {
namespace {

// That of the result. A single block, or one on a batch axis of 1, serves all factors.
Shape scaled_shape(Shape shape, bool batch_first, const Argument& blocks,
                   std::span<const Argument> all_factors) {
  for (const Argument& factors : all_factors) {
    if (factors.layout.rank() == 0) continue;
    if (shape.empty()) factors.reject_shape(blocks.title() + " is a scalar, so it must be one too");
    int64_t& batch = batch_first ? shape.front() : shape.back();
    const bool is_first_list = &factors == all_factors.data() || all_factors[0].layout.rank() == 0;
    if (batch == 1 && factors.layout.rank() == 1 && is_first_list) batch = factors.layout.shape[0];
    if (factors.layout.shape == Shape{batch}) continue;
    if (factors.layout.rank() > 1)
      factors.reject_shape("it must be a list or a scalar, such as one column of a table");
    if (!is_first_list)
      factors.reject_shape(
          fmt::format("it must be ({},), as {} is, or a scalar", batch, all_factors[0].title()));
    const bool fits_other_end =
        factors.layout.shape == Shape{batch_first ? shape.back() : shape[0]};
    factors.reject_shape(fmt::format(
        "it must be ({},) or a scalar, since {} has shape {} and the batch axis is the {} ({})",
        batch, blocks.title(), shape_text(blocks.layout.shape), batch_first ? "first" : "last",
        fits_other_end ? "is the batch axis meant to be the other one?"
                       : "the option one_block makes it one block for all factors"));
  }
  return shape;
}

double size_of(std::complex<double> z) { return std::max(std::abs(z.real()), std::abs(z.imag())); }

// Factors can lose their digits on narrowing although their quotient is an ordinary float32.
void require_no_underflow(const Argument& by, const Array& narrow_by, const Argument& over,
                          const Array& narrow_over) {
  if (is_double(narrow_by.dtype())) return;
  if (!is_double(by.layout.dtype) && !is_double(over.layout.dtype)) return;
  if (narrow_by.count() == 0 || narrow_over.count() == 0) return;
  constexpr float least = std::numeric_limits<float>::min();
  const Array tops = by.before_narrowing(narrow_by);
  const Array bottoms = over.before_narrowing(narrow_over);
  const auto underflows = [](double x) { return x < least && static_cast<float>(x) != x; };
  for (int64_t i = 0; i < std::max(tops.count(), bottoms.count()); ++i) {
    const int64_t top = tops.count() == 1 ? 0 : i;
    const int64_t bottom = bottoms.count() == 1 ? 0 : i;
    const double above = size_of(tops.value_at(top));
    const double below = size_of(bottoms.value_at(bottom));
    if (above / below < least) continue;
    constexpr std::string_view need = "divide the factors first, or use double precision";
    if (underflows(above)) by.reject_value(narrow_by, top, need);
    if (underflows(below)) over.reject_value(narrow_over, bottom, need);
  }
}

std::optional<int64_t> first_zero_factor(const Array& factors) {
  if (!is_complex(factors.dtype())) return first_zero(factors);
  for (int64_t i = 0; i < factors.count(); ++i) {
    if (factors.value_at(i) == 0.0) return i;
  }
  return std::nullopt;
}

}  // namespace

ScaleJob::ScaleJob(int32_t precision, const compute_scale_options& options, Argument blocks,
                   Argument by, std::optional<Argument> over)
    : options_(options) {
  const bool batch_first = options.batch_axis == COMPUTE_BATCH_FIRST;
  std::vector<Argument> given{std::move(blocks), std::move(by)};
  if (over) given.push_back(std::move(*over));
  const std::span factors = std::span(given).subspan(1);
  Shape block_shape = given[0].layout.shape;
  if (options.one_block != 0) {
    if (block_shape.size() == COMPUTE_MAX_RANK)
      given[0].reject_shape("it has no room for another axis");
    block_shape.insert(batch_first ? block_shape.begin() : block_shape.end(), 1);
  }
  const Shape shape = scaled_shape(block_shape, batch_first, given[0], factors);
  const Dtype real = compute_type(
      precision, {given[0].layout.dtype, given[1].layout.dtype, given.back().layout.dtype});
  Order order = given[0].layout.order();
  bool has_complex = false;
  for (const Argument& array : given) {
    has_complex |= is_complex(array.layout.dtype);
    add_input(array, is_complex(array.layout.dtype) ? complex_of(real) : real, order);
  }
  if (has_complex || shape != block_shape) {
    expression_ = as_expression(block_shape);
    order = expression_->outputs[0].dense.order();
  }
  add_output("out", has_complex ? complex_of(real) : real, shape, order, order);

  const int64_t count = outputs[0].dense.count();
  work_ = {.size = sizeof work_, .outer = 1, .batch = 1, .inner = count, .has_over = over ? 1 : 0};
  if (count > 0 && factors[0].layout.rank() + factors.back().layout.rank() > 0) {
    work_.batch = batch_first ? shape.front() : shape.back();
    work_.inner = count / work_.batch;
    const bool batch_is_fastest = batch_first == (order == Order::fortran);
    if (batch_is_fastest) std::swap(work_.outer, work_.inner);
  }
}

std::unique_ptr<EvaluateJob> ScaleJob::as_expression(const Shape& blocks) const {
  Names names;
  std::vector<Argument> arrays;
  for (const Operand& input : inputs) {
    Shape shape = arrays.empty() ? blocks : input.dense.shape;
    if (!shape.empty() && options_.batch_axis == COMPUTE_BATCH_FIRST)
      shape.resize(blocks.size(), 1);
    arrays.push_back(
        {input.given.name, "", Layout::dense(input.dense.dtype, shape, input.dense.order())});
    names.arrays[input.given.name] = input.dense.dtype;
  }
  const char* text = inputs.size() > 2 ? "(by / over) * blocks" : "by * blocks";
  return std::make_unique<EvaluateJob>(parse_expression(text, names, COMPUTE_PRECISION_OF_INPUT),
                                       arrays);
}

std::shared_ptr<const void> ScaleJob::descriptor(int32_t mode) const {
  if (!expression_) return std::make_shared<compute_scale_work>(work_);
  if (mode == COMPUTE_MODE_LIBRARY)
    fail(COMPUTE_UNSUPPORTED, "library mode scales only real blocks, one for each factor");
  return expression_->descriptor(mode);
}

void ScaleJob::check_inputs(Inputs arrays) const {
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i].given.require_finite(arrays[i]);
  if (work_.has_over != 0) {
    if (const auto zero = first_zero_factor(arrays[2])) {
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
      const double value = size_of(wide.value_at(wide.count() == 1 ? 0 : i));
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
  const int64_t count = outputs[0].dense.count();
  for (int64_t at = 0; at < count; ++at) {
    const int64_t i = at / work_.inner % work_.batch;
    const int64_t n = blocks.count() == count
                          ? at
                          : at / work_.inner / work_.batch * work_.inner + at % work_.inner;
    const double value = size_of(blocks.value_at(n));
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
void ScaleJob::reference(Inputs arrays, const Array& out, const Array* tally) const {
  if (out.count() == 0) return;
  if (expression_) return expression_->reference(arrays, out, tally);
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
