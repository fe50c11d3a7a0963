// The field on the host, and its error bound.
#include <cmath>

#include "base/double_double.hpp"
#include "field/job.hpp"

namespace libcompute::core {
namespace {

// The inputs in double precision, with positions scaled exactly so that no square overflows.
struct Problem {
  std::vector<double> targets;
  std::vector<double> sources;
  Array weights;
  DoubleDouble half_turns;

  Problem(Inputs arrays, const compute_field_work& work)
      : targets(scaled(arrays[0], work.exponent)),
        sources(scaled(arrays[1], work.exponent)),
        weights(arrays[2].as(COMPUTE_COMPLEX128)),
        half_turns{work.half_turns[0], work.half_turns[1]} {}

  static std::vector<double> scaled(const Array& points, int exponent) {
    const Array wide = points.as(COMPUTE_FLOAT64);
    std::vector<double> values;
    for (const double x : wide.values<const double>()) values.push_back(std::ldexp(x, exponent));
    return values;
  }

  // |k| R / pi.
  [[nodiscard]] DoubleDouble distance(int64_t target, int64_t source) const {
    DoubleDouble square;
    for (int axis = 0; axis < 3; ++axis) {
      const DoubleDouble d = exact_sum(targets[3 * target + axis], -sources[3 * source + axis]);
      square = square + d * d;
    }
    return square.hi == 0 ? square : square_root(square) * half_turns;
  }
};

}  // namespace

void FieldJob::reference(Inputs arrays, const Array& out, const Array* tally) const {
  const Problem problem(arrays, work_);
  const auto weights = problem.weights.values<const std::complex<double>>();
  const Array wide(Layout::dense(COMPUTE_COMPLEX128, out.layout().shape));
  const double sign = work_.negative_k != 0 ? -1 : 1;
  int64_t skipped = 0;
  for (int64_t target = 0; target < work_.targets; ++target) {
    DoubleDouble re;
    DoubleDouble im;
    for (int64_t source = 0; source < work_.sources; ++source) {
      const DoubleDouble r = problem.distance(target, source);
      if (r.hi == 0) {
        ++skipped;
        continue;
      }
      const double phase = (exact_sum(r.hi - 2 * std::rint(r.hi / 2), r.lo) * pi).hi;
      const double size = (r * pi).hi;
      const std::complex<double> wave(std::sin(phase) / size, -sign * std::cos(phase) / size);
      const std::complex<double> term = weights[source] * wave;
      re = re + DoubleDouble{term.real()};
      im = im + DoubleDouble{term.imag()};
    }
    wide.values<std::complex<double>>()[target] = {re.hi, im.hi};
  }
  copy(wide, out);
  if (tally != nullptr) tally->values<int64_t>()[0] = skipped;
}

void FieldJob::check_output(Inputs arrays, const Array& out) const {
  const auto target = first_non_finite(out);
  if (!target) return;
  const Problem problem(arrays, work_);
  const double tiny = smallest_normal(out.dtype());
  double sum = 0;
  bool extreme = false;
  for (int64_t source = 0; source < work_.sources; ++source) {
    const double r = problem.distance(*target, source).hi;
    if (r != 0) sum += std::abs(problem.weights.value_at(source)) / r;
    extreme |= r != 0 && !(r * r > 256 * tiny);
  }
  // Positions can also overflow when they are scaled by k.
  for (const double x : problem.sources) extreme |= !(std::abs(x) * tiny < 1);
  reject_non_finite(out, *target, extreme || !(sum * tiny < 1));
}

// Each term is off by at most (320 u + 64 u^2 kR) of its magnitude. The path difference takes 256 u
// of that: ten roundings of a phase of up to 8 pi. The summation tree is 32 + 8 + 16 additions
// deep, and the polynomials and products take the rest. The pairs account for the second part.
Tolerance FieldJob::tolerance(Inputs arrays) const {
  const Problem problem(arrays, work_);
  const double u = unit_roundoff(output.dense.dtype);
  std::vector<double> magnitudes;
  for (const auto w : problem.weights.values<const std::complex<double>>()) {
    magnitudes.push_back(std::abs(w));
  }
  Tolerance tolerance;
  for (int64_t target = 0; target < work_.targets; ++target) {
    double bound = smallest_normal(output.dense.dtype) * static_cast<double>(work_.sources + 1);
    for (int64_t source = 0; source < work_.sources; ++source) {
      const double phase = problem.distance(target, source).hi * pi.hi;
      if (phase > 0) bound += magnitudes[source] * (320 * u / phase + 64 * u * u);
    }
    tolerance.elements.push_back(bound);
  }
  return tolerance;
}

}  // namespace libcompute::core
