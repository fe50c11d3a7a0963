// Whether a field's digits are right: some targets against the reference in double precision, from
// the caller's own weights. The error bound alone allows any result where the terms cancel.
#include <map>

#include "base/double_double.hpp"
#include "workloads/field/rounding_check.hpp"

namespace libcompute::core {
namespace {

// Whether the weights at each distance add up to zero, as on a plane of antisymmetry.
bool cancels_exactly(Inputs arrays, int64_t vectors, int64_t output) {
  std::map<std::pair<double, double>, std::complex<double>> weights;
  for (int64_t source = 0; source < arrays[1].count() / 3; ++source) {
    DoubleDouble square;
    for (int axis = 0; axis < 3; ++axis) {
      const DoubleDouble apart = exact_sum(arrays[0].value_at(output / vectors * 3 + axis).real(),
                                           -arrays[1].value_at(3 * source + axis).real());
      square = square + apart * apart;
    }
    if (square.hi > 0)
      weights[{square.hi, square.lo}] += arrays[2].value_at(source * vectors + output % vectors);
  }
  return std::ranges::all_of(weights, [](const auto& sum) { return sum.second == 0.0; });
}

}  // namespace

void FieldJob::audit(Inputs arrays, const Array& out, double share) const {
  if (out.count() == 0) return;
  std::vector<Array> own(arrays.begin(), arrays.end());
  for (size_t n = 2; n < own.size(); ++n) own[n] = inputs[n].given.before_narrowing(own[n]);
  const int64_t pairs = work_.sources * work_.vectors;
  const std::optional<Sample> some =
      sample(own, std::min(256 * pairs, static_cast<int64_t>(0x1p22 * share)));
  const Inputs part = some ? Inputs(some->inputs) : Inputs(own);
  const FieldJob job(COMPUTE_PRECISION_DOUBLE, options_, arguments_of(part));
  const Array sums(job.outputs[0].dense);
  job.reference(part, sums, nullptr);
  // The bound is 320 u of the terms, and the reference is within 4 u.
  const Tolerance unresolved = job.tolerance(part).times(4 / three_digits / 320);
  DigitCount digits;
  for (int64_t n = 0; n < sums.count(); ++n) {
    const std::complex<double> sum = sums.value_at(n);

    const int64_t position = some ? some->positions[n] : n;
    // Symmetry often leaves a derivative exactly 0, so only those that can be resolved count.
    if (std::abs(sum) > unresolved.elements[n]) {
      if (std::abs(sum) > negligible()) digits.add(out, position, sum);
    } else if (!has_derivatives() && unresolved.elements[n] > 0x1p10 * negligible() &&
               !cancels_exactly(part, work_.vectors, n)) {
      digits.add(out, position, std::nullopt);
    }
  }
  if (4 * digits.lacking > digits.checked)
    reject_digits(digits, out, cancellation_advice(out.dtype()));
  audit_tolerance(own, out);
}

void FieldJob::audit_tolerance(Inputs arrays, const Array& out) const {
  if (options_.tolerance == 0 || out.count() == 0) return;
  RoundingCheck check(*this, arrays);
  check.add(out, Box::of(outputs[0].dense.shape));
  check.judge();
}

}  // namespace libcompute::core
