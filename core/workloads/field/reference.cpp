// The field on the host, and its error bound.
#include <array>
#include <cmath>

#include "base/double_double.hpp"
#include "workloads/field/job.hpp"

namespace libcompute::core {
namespace {

using Complex = std::complex<double>;

// The inputs in double precision, with positions scaled exactly so that no square overflows.
class Problem {
 public:
  Problem(Inputs arrays, const compute_field_work& work, const compute_field_options& options)
      : targets(scaled(arrays[0], work.exponent)),
        sources(scaled(arrays[1], work.exponent)),
        weights_(arrays[2].as(COMPUTE_COMPLEX128)),
        vectors_(work.vectors),
        k_(std::ldexp(options.k, -work.exponent), std::ldexp(options.k_imag, -work.exponent)),
        half_turns_(DoubleDouble{k_.real()} * one_over_pi),
        factor_(options.form == COMPUTE_FORM_GREEN ? std::ldexp(one_over_pi.hi / 4, work.exponent)
                                                   : 1.0 / (Complex(0, 1) * k_)) {}

  [[nodiscard]] std::span<const Complex> weights(int64_t source) const {
    return weights_.values<const Complex>().subspan(source * vectors_, vectors_);
  }

  // R, in the scaled unit.
  [[nodiscard]] DoubleDouble distance(int64_t target, int64_t source) const {
    DoubleDouble square;
    for (int axis = 0; axis < 3; ++axis) {
      const DoubleDouble d = exact_sum(targets[3 * target + axis], -sources[3 * source + axis]);
      square = square + d * d;
    }
    return square.hi == 0 ? square : square_root(square);
  }

  [[nodiscard]] double growth(DoubleDouble r) const {
    if (k_.imag() == 0) return 1;
    const DoubleDouble exponent = r * DoubleDouble{-k_.imag()};
    return std::exp(exponent.hi) * (1 + exponent.lo);
  }

  [[nodiscard]] Complex wave(DoubleDouble r) const {
    const DoubleDouble turned = r * half_turns_;
    const double phase = (exact_sum(turned.hi - 2 * std::rint(turned.hi / 2), turned.lo) * pi).hi;
    return factor_ * Complex(std::cos(phase), std::sin(phase)) * (growth(r) / r.hi);
  }

  [[nodiscard]] double wavenumber() const { return std::abs(k_); }
  [[nodiscard]] double factor() const { return std::abs(factor_); }

  std::vector<double> targets;
  std::vector<double> sources;

 private:
  static std::vector<double> scaled(const Array& points, int exponent) {
    const Array wide = points.as(COMPUTE_FLOAT64);
    std::vector<double> values;
    for (const double x : wide.values<const double>()) values.push_back(std::ldexp(x, exponent));
    return values;
  }

  Array weights_;
  int64_t vectors_;
  Complex k_;
  DoubleDouble half_turns_;
  Complex factor_;  // Of exp(ikR) / R.
};

}  // namespace

void FieldJob::reference(Inputs arrays, const Array& out, const Array* tally) const {
  const Problem problem(arrays, work_, options_);
  const Array wide(Layout::dense(COMPUTE_COMPLEX128, out.layout().shape));
  Complex* result = wide.values<Complex>().data();
  int64_t skipped = 0;
  for (int64_t target = 0; target < work_.targets; ++target) {
    std::vector<std::array<DoubleDouble, 2>> sums(work_.vectors);
    for (int64_t source = 0; source < work_.sources; ++source) {
      const DoubleDouble r = problem.distance(target, source);
      if (r.hi == 0) {
        ++skipped;
        continue;
      }
      const Complex wave = problem.wave(r);
      for (int64_t v = 0; v < work_.vectors; ++v) {
        const Complex term = problem.weights(source)[v] * wave;
        sums[v] = {sums[v][0] + DoubleDouble{term.real()}, sums[v][1] + DoubleDouble{term.imag()}};
      }
    }
    for (const auto& [re, im] : sums) *result++ = {re.hi, im.hi};
  }
  copy(wide, out);
  if (tally != nullptr) tally->values<int64_t>()[0] = skipped;
}

void FieldJob::check_output(Inputs arrays, const Array& out) const {
  const auto position = first_non_finite(out);
  if (!position) return;
  const Problem problem(arrays, work_, options_);
  const double tiny = smallest_normal(out.dtype());
  // On the far path, a wave grows to a block's centre and then on to a source.
  const double margin = std::max(problem.factor(), 1.0) * (options_.k_imag != 0 ? 0x1p20 : 2);
  double sum = 0;
  bool extreme = false;
  for (int64_t source = 0; source < work_.sources; ++source) {
    const DoubleDouble r = problem.distance(*position / work_.vectors, source);
    if (r.hi == 0) continue;
    const double growth = std::max(problem.growth(r), 1.0) * margin;
    // On the distant path, weights add up before they are divided by R.
    sum +=
        std::abs(problem.weights(source)[*position % work_.vectors]) * growth / std::min(r.hi, 1.0);
    extreme |= !(r.hi * r.hi > 1024 * tiny) || !(growth * tiny < 1);
  }
  // Positions can also overflow when they are scaled by k.
  for (const double x : problem.sources) extreme |= !(std::abs(x) * tiny < 1);
  reject_non_finite(out, *position, extreme || !(sum * tiny < 1));
}

// Each term is off by at most (320 u + 64 u^2 kR) of its magnitude. The path difference takes 256 u
// of that: ten roundings of a phase of up to 8 pi. The summation tree is 32 + 8 + 16 additions
// deep, and the polynomials and products take the rest. The pairs account for the second part.
// With a complex k the same errors enter the decay too, which makes half as much again, and a
// decay within 2^20 of underflow can be lost.
Tolerance FieldJob::tolerance(Inputs arrays) const {
  const Problem problem(arrays, work_, options_);
  const bool damped = options_.k_imag != 0;
  const double u = unit_roundoff(outputs[0].dense.dtype);
  const double tiny = smallest_normal(outputs[0].dense.dtype);
  const double least = tiny * static_cast<double>(work_.sources + 1);
  std::vector<double> magnitudes;
  for (int64_t source = 0; source < work_.sources; ++source) {
    for (const Complex w : problem.weights(source))
      magnitudes.push_back(std::abs(w) * problem.factor());
  }
  Tolerance tolerance{std::vector<double>(work_.targets * work_.vectors, least)};
  for (int64_t target = 0; target < work_.targets; ++target) {
    for (int64_t source = 0; source < work_.sources; ++source) {
      const DoubleDouble r = problem.distance(target, source);
      if (r.hi == 0) continue;
      const double relative = 320 * u + 64 * u * u * problem.wavenumber() * r.hi;
      const double bound =
          (damped ? 1.5 * relative * problem.growth(r) + 0x1p20 * tiny : relative) / r.hi;
      for (int64_t v = 0; v < work_.vectors; ++v) {
        tolerance.elements[target * work_.vectors + v] +=
            magnitudes[source * work_.vectors + v] * bound;
      }
    }
  }
  return tolerance;
}

}  // namespace libcompute::core
