#include "workloads/evaluate/steps.hpp"

namespace libcompute::core {
namespace {

constexpr int most_numbers = 32;
constexpr size_t most_steps = 512;
constexpr int largest_power = 64;

// Spelt out, since libraries differ in how they round a complex quotient.
std::complex<double> folded(int32_t operation, const Term& left, const Term& right) {
  const std::complex<double> a = left.number;
  const std::complex<double> b = right.number;
  const auto times = [&](std::complex<double> c) {
    return std::complex(a.real() * c.real() - a.imag() * c.imag(),
                        a.real() * c.imag() + a.imag() * c.real());
  };
  switch (operation) {
    case COMPUTE_STEP_ADD: return a + b;
    case COMPUTE_STEP_SUBTRACT: return a - b;
    case COMPUTE_STEP_MULTIPLY: return right.is_complex ? times(b) : a * b.real();
    case COMPUTE_STEP_DIVIDE:
      return right.is_complex ? times(std::conj(b)) / (b.real() * b.real() + b.imag() * b.imag())
                              : a / b.real();
    default: return -a;
  }
}

}  // namespace

Term Steps::add(int32_t operation, Dtype dtype, std::span<const Term> operands,
                std::complex<double> number) {
  if (steps_.size() == most_steps) reject("it has more than {} operations", most_steps);
  compute_step step{
      .operation = operation, .dtype = dtype, .number = {number.real(), number.imag()}};
  std::ranges::transform(operands, step.operands, &Term::step);
  steps_.push_back(step);
  return {static_cast<int32_t>(steps_.size() - 1), 0, is_complex(dtype),
          dtype == COMPUTE_UINT8 && operation != COMPUTE_STEP_INPUT};
}

Term Steps::input(Dtype dtype) { return add(COMPUTE_STEP_INPUT, dtype, {}); }

Dtype Steps::real_type(const Term& a, const Term& b) const {
  if (a.is_number() && b.is_number()) return usual_;
  const auto type_of = [&](const Term& own, const Term& other) {
    return steps_[own.is_number() ? other.step : own.step].dtype;
  };
  return compute_type(precision_, {type_of(a, b), type_of(b, a)});
}

Term Steps::as(const Term& term, Dtype dtype) {
  if (!term.is_number()) {
    const bool is_so = dtype == COMPUTE_UINT8 ? term.is_truth : steps_[term.step].dtype == dtype;
    return is_so ? term : add(COMPUTE_STEP_CONVERT, dtype, {&term, 1});
  }
  if (dtype == COMPUTE_UINT8)
    return as(as(term, term.is_complex ? complex_of(usual_) : usual_), dtype);
  const double size = std::max(std::abs(term.number.real()), std::abs(term.number.imag()));
  if (!is_double(dtype) && is_lost_in_single(size))
    reject("{} is beyond the range of float32; rescale it, or use double precision", size);
  if (++numbers_ > most_numbers) reject("it has more than {} numbers", most_numbers);
  return add(COMPUTE_STEP_NUMBER, dtype, {}, term.number);
}

Term Steps::apply(int32_t operation, std::vector<Term> operands) {
  const Term a = operands[0];
  const Term b = operands[operands.size() > 1 ? 1 : 0];
  const bool complex = a.is_complex || b.is_complex;
  if (operation <= COMPUTE_STEP_NEGATE && a.is_number() && b.is_number()) {
    const std::complex<double> number = folded(operation, a, b);
    return {-1, complex ? number : number.real(), complex};
  }
  const auto is = [&](auto... some) { return ((operation == some) || ...); };
  if (complex &&
      is(COMPUTE_STEP_LESS, COMPUTE_STEP_LESS_EQUAL, COMPUTE_STEP_MINIMUM, COMPUTE_STEP_MAXIMUM))
    reject("complex numbers have no order; take abs or real first");
  if (operation == COMPUTE_STEP_WHERE) operands[2] = as(operands[2], COMPUTE_UINT8);
  if (a.is_truth && b.is_truth && is(COMPUTE_STEP_ADD, COMPUTE_STEP_MULTIPLY, COMPUTE_STEP_WHERE))
    return add(operation, COMPUTE_UINT8, operands);

  const bool compares = operation >= COMPUTE_STEP_LESS && operation <= COMPUTE_STEP_NOT_EQUAL;
  // A mask or a grid of short integers can be compared on a device without float64.
  const auto fits_single = [&](const Term& term) {
    return term.is_number() ? term.number == std::complex<double>(std::complex<float>(term.number))
                            : element_bytes(steps_[term.step].dtype) <= 2;
  };
  const Dtype real =
      compares && fits_single(a) && fits_single(b) ? COMPUTE_FLOAT32 : real_type(a, b);
  const Dtype common = complex ? complex_of(real) : real;
  for (size_t n = 0; n < std::min<size_t>(operands.size(), 2); ++n) {
    // A real factor or divisor scales both parts.
    const bool scales = is(COMPUTE_STEP_MULTIPLY) || (is(COMPUTE_STEP_DIVIDE) && n == 1);
    operands[n] = as(operands[n], scales && !operands[n].is_complex ? real : common);
  }
  if (compares) return add(operation, COMPUTE_UINT8, operands);
  return add(operation, is(COMPUTE_STEP_ABS, COMPUTE_STEP_REAL, COMPUTE_STEP_IMAG) ? real : common,
             operands);
}

Term Steps::power(const Term& base, const Term& exponent) {
  const double wanted = exponent.number.real();
  if (!exponent.is_number() || exponent.is_complex || wanted != std::trunc(wanted) ||
      std::abs(wanted) > largest_power) {
    reject("a power must be a whole number from -{0} to {0}; for others use sqrt, or exp and log",
           largest_power);
  }
  const Term one{-1, 1};
  const Dtype real = real_type(base, base);
  const Dtype dtype = base.is_complex ? complex_of(real) : real;
  if (wanted == 0) return base.is_number() ? one : as(one, dtype);
  std::optional<Term> product;
  Term square = base.is_number() ? base : as(base, dtype);
  for (auto rest = static_cast<int>(std::abs(wanted)); rest > 0; rest /= 2) {
    if (rest % 2 == 1)
      product = product ? apply(COMPUTE_STEP_MULTIPLY, {*product, square}) : square;
    if (rest > 1) square = apply(COMPUTE_STEP_MULTIPLY, {square, square});
  }
  return wanted < 0 ? apply(COMPUTE_STEP_DIVIDE, {one, *product}) : *product;
}

std::vector<compute_step> Steps::finish(const Term& result, bool may_be_truth) {
  const Dtype real = real_type(result, result);
  const Dtype dtype = result.is_truth && may_be_truth ? COMPUTE_UINT8
                      : result.is_complex             ? complex_of(real)
                                                      : real;
  const Term last = as(result, dtype);
  if (last.step + 1 != std::ssize(steps_)) add(COMPUTE_STEP_CONVERT, dtype, {&last, 1});
  return std::move(steps_);
}

}  // namespace libcompute::core
