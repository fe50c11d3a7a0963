// An expression cell by cell, with the maths library in long double, rounded to each step's type.
// Beside each value goes a bound on how far a device's may lie from it.
#include <numbers>
#include <numeric>

#include "workloads/evaluate/job.hpp"
#include "workloads/evaluate/total.hpp"

namespace libcompute::core {
namespace {

using Wide = std::complex<long double>;

struct Bounded {
  Wide value;
  long double error = 0;
};

// Twice the most that docs/evaluate.md gives for any function, in unit roundoffs.
constexpr double function_error = 16;

// Real arithmetic in long double would round twice.
template <class Real>
Wide arithmetic(int32_t operation, Real a, Real b) {
  switch (operation) {
    case COMPUTE_STEP_ADD: return a + b;
    case COMPUTE_STEP_SUBTRACT: return a - b;
    case COMPUTE_STEP_MULTIPLY: return a * b;
    case COMPUTE_STEP_DIVIDE: return a / b;
    default: return std::sqrt(a);
  }
}

Wide value_of(const compute_step& step, Wide a, Wide b, Wide condition, bool has_real_b,
              bool has_real_a) {
  const int32_t operation = step.operation;
  const bool complex = is_complex(step.dtype);
  const bool is_arithmetic = (operation >= COMPUTE_STEP_ADD && operation <= COMPUTE_STEP_DIVIDE) ||
                             operation == COMPUTE_STEP_SQRT;
  if (is_arithmetic && !complex) {
    return visit_real(step.dtype, [&]<class Real>(Real) {
      return arithmetic(operation, static_cast<Real>(a.real()), static_cast<Real>(b.real()));
    });
  }
  switch (operation) {
    case COMPUTE_STEP_ADD: return a + b;
    case COMPUTE_STEP_SUBTRACT: return a - b;
    case COMPUTE_STEP_MULTIPLY:
      return has_real_b ? a * b.real() : has_real_a ? a.real() * b : a * b;
    case COMPUTE_STEP_DIVIDE: return has_real_b ? a / b.real() : a / b;
    case COMPUTE_STEP_NEGATE: return -a;
    case COMPUTE_STEP_LESS: return a.real() < b.real() ? 1 : 0;
    case COMPUTE_STEP_LESS_EQUAL: return a.real() <= b.real() ? 1 : 0;
    case COMPUTE_STEP_EQUAL: return a == b ? 1 : 0;
    case COMPUTE_STEP_NOT_EQUAL: return a != b ? 1 : 0;
    case COMPUTE_STEP_WHERE: return condition.real() != 0 ? a : b;
    case COMPUTE_STEP_MINIMUM: return lesser(a.real(), b.real());
    case COMPUTE_STEP_MAXIMUM: return -lesser(-a.real(), -b.real());
    case COMPUTE_STEP_ABS: return std::abs(a);
    case COMPUTE_STEP_SQRT: return std::sqrt(a);
    case COMPUTE_STEP_REAL: return a.real();
    case COMPUTE_STEP_IMAG: return a.imag();
    case COMPUTE_STEP_CONJ: return std::conj(a);
    case COMPUTE_STEP_EXP: return complex ? std::exp(a) : std::exp(a.real());
    case COMPUTE_STEP_LOG: return complex ? std::log(a) : std::log(a.real());
    case COMPUTE_STEP_SIN: return complex ? std::sin(a) : std::sin(a.real());
    case COMPUTE_STEP_COS: return complex ? std::cos(a) : std::cos(a.real());
    default: return a;
  }
}

// What the operands' errors can do to the exact result.
long double spread_of(const compute_step& step, const Bounded& a, const Bounded& b,
                      const Bounded& condition, Wide result) {
  if (a.error + b.error + condition.error == 0) return 0;
  const long double x = std::abs(a.value);
  const long double y = std::abs(b.value);
  const bool may_cross_cut =
      is_complex(step.dtype) && a.value.real() < a.error && std::abs(a.value.imag()) <= a.error;
  switch (step.operation) {
    case COMPUTE_STEP_MULTIPLY: return x * b.error + y * a.error + a.error * b.error;
    case COMPUTE_STEP_DIVIDE:
      return y > b.error ? (a.error + x / y * b.error) / (y - b.error) : INFINITY;
    case COMPUTE_STEP_LESS:
    case COMPUTE_STEP_LESS_EQUAL:
    case COMPUTE_STEP_EQUAL:
    case COMPUTE_STEP_NOT_EQUAL: return std::abs(a.value - b.value) > a.error + b.error ? 0 : 1;
    case COMPUTE_STEP_CONVERT: return step.dtype != COMPUTE_UINT8 ? a.error : x > a.error ? 0 : 1;
    case COMPUTE_STEP_WHERE:
      if (condition.error > 0) return std::abs(a.value - b.value) + a.error + b.error;
      return condition.value.real() != 0 ? a.error : b.error;
    case COMPUTE_STEP_SQRT:
      return may_cross_cut || x <= a.error ? 2 * std::sqrt(x + a.error)
                                           : a.error / std::sqrt(x - a.error);
    case COMPUTE_STEP_EXP: return std::abs(result) * std::expm1(a.error);
    case COMPUTE_STEP_LOG:
      return x <= a.error ? INFINITY
                          : -std::log1p(-a.error / x) + (may_cross_cut ? 2 * std::numbers::pi : 0);
    case COMPUTE_STEP_SIN:
    case COMPUTE_STEP_COS:
      return a.error * (is_complex(step.dtype) ? std::cosh(std::abs(a.value.imag()) + a.error) : 1);
    default: return a.error + b.error;
  }
}

Wide rounded_to(Dtype dtype, Wide value) {
  if (is_integer(dtype)) return value != Wide() ? 1 : 0;
  return visit_real(dtype, [&]<class Real>(Real) {
    return Wide(static_cast<Real>(value.real()),
                is_complex(dtype) ? static_cast<Real>(value.imag()) : 0);
  });
}

Bounded step_on(const compute_step& step, std::span<const compute_step> steps,
                std::span<const Bounded> before) {
  const auto [first, second, third] = step.operands;
  const int32_t operation = step.operation;
  if (operation == COMPUTE_STEP_NUMBER)
    return {rounded_to(step.dtype, {step.number[0], step.number[1]})};
  const bool is_unary = operation == COMPUTE_STEP_CONVERT || operation == COMPUTE_STEP_NEGATE ||
                        operation >= COMPUTE_STEP_ABS;
  const Bounded& a = before[first];
  const Bounded b = is_unary ? Bounded{} : before[second];
  const Bounded condition = operation == COMPUTE_STEP_WHERE ? before[third] : Bounded{};
  const bool complex_a = is_complex(steps[first].dtype);
  const Wide value = rounded_to(step.dtype, value_of(step, a.value, b.value, condition.value,
                                                     !is_complex(steps[second].dtype), !complex_a));
  const long double spread = spread_of(step, a, b, condition, value);
  const bool is_ours = operation >= COMPUTE_STEP_EXP || complex_a || is_complex(step.dtype);
  if (is_integer(step.dtype) || (spread == 0 && !is_ours)) return {value, spread};
  const long double rounding = (is_ours ? function_error : 2) * unit_roundoff(step.dtype);
  const long double error =
      spread + rounding * (std::abs(value) + spread + smallest_normal(step.dtype));
  return {value, std::isnan(error) ? INFINITY : error};
}

Wide element_of(const Array& array, int64_t position) {
  return visit_dtype(array.dtype(),
                     [&]<class T>(T) { return Wide(array.values<const T>()[position]); });
}

}  // namespace

template <class Visitor>
void EvaluateJob::interpret(Inputs arrays, const Visitor& visitor) const {
  const std::vector<compute_step>& steps = expression_.steps;
  std::vector<Shape> strides;
  for (size_t n = 0; n < arrays.size(); ++n) strides.push_back(strides_of(n));
  std::vector<Bounded> values(steps.size());
  for (int64_t cell = 0; cell < cells_.count(); ++cell) {
    const Shape index = cells_.index_of(cell);
    for (size_t n = 0; n < arrays.size(); ++n)
      values[n] = {element_of(arrays[n], std::inner_product(index.begin(), index.end(),
                                                            strides[n].begin(), int64_t{0}))};
    for (size_t n = arrays.size(); n < steps.size(); ++n)
      values[n] = step_on(steps[n], steps, values);
    visitor(cell, values.back());
  }
}

void EvaluateJob::reference(Inputs arrays, const Array& out, const Array* /*tally*/) const {
  const bool reduces = expression_.reduction != COMPUTE_REDUCE_NONE;
  Total total(expression_.reduction, cells_.dtype);
  interpret(arrays, [&](int64_t cell, const Bounded& result) {
    reduces ? total.add(std::complex<double>(result.value)) : store_value(out, cell, result.value);
  });
  if (reduces) copy(total.result(), out);
}

// Real arithmetic leaves no room at all.
Tolerance EvaluateJob::tolerance(Inputs arrays) const {
  const auto is_ours = [](const compute_step& step) {
    return step.operation >= COMPUTE_STEP_EXP || is_complex(step.dtype);
  };
  if (std::ranges::none_of(expression_.steps, is_ours)) return {};
  Tolerance bounds;
  long double all = 0;
  interpret(arrays, [&](int64_t /*cell*/, const Bounded& result) {
    if (expression_.reduction == COMPUTE_REDUCE_NONE)
      bounds.elements.push_back(static_cast<double>(result.error));
    all = expression_.reduction == COMPUTE_REDUCE_SUM
              ? all + result.error +
                    2 * unit_roundoff(cells_.dtype) * (std::abs(result.value) + result.error)
              : std::max(all, result.error);
  });
  if (bounds.elements.empty())
    bounds.elements.push_back(std::isnan(all) ? INFINITY : static_cast<double>(all));
  return bounds;
}

}  // namespace libcompute::core
