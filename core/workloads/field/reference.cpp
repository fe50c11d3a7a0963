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
        dipoles_(arrays.size() > 3 ? arrays[3].as(COMPUTE_COMPLEX128) : Array()),
        vectors_(work.vectors),
        has_dipoles_(work.has_dipoles != 0),
        is_gradient_(work.is_gradient != 0),
        unit_(std::ldexp(1.0, work.exponent)),
        k_(std::ldexp(options.k, -work.exponent), std::ldexp(options.k_imag, -work.exponent)),
        half_turns_(DoubleDouble{k_.real()} * one_over_pi),
        factor_(options.form == COMPUTE_FORM_GREEN ? std::ldexp(one_over_pi.hi / 4, work.exponent)
                                                   : 1.0 / (Complex(0, 1) * k_)) {
    for (const Complex weight : weights_.values<const Complex>())
      sizes_.push_back(std::abs(weight));
  }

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

  // What multiplies the wave in each component of a vector's field.
  [[nodiscard]] std::array<Complex, 3> strength(int64_t target, int64_t source, int64_t vector,
                                                double r) const {
    const Complex weight = weights(source)[vector];
    if (!has_dipoles_ && !is_gradient_) return {weight};
    std::array<double, 3> direction{};
    Complex along;
    for (int axis = 0; axis < 3; ++axis) {
      direction[axis] = (targets[3 * target + axis] - sources[3 * source + axis]) / r;
      along += dipole(source, vector, axis) * direction[axis];
    }
    const Complex rate = Complex(0, 1) * k_ - 1 / r;
    if (!is_gradient_) return {weight - along * rate};
    const Complex radial = weight * rate - along * (-k_ * k_ - 3.0 * rate / r);
    std::array<Complex, 3> all;
    for (int axis = 0; axis < 3; ++axis)
      all[axis] = unit_ * (radial * direction[axis] - dipole(source, vector, axis) * rate / r);
    return all;
  }

  // A bound on each of those, as if nothing in it cancelled.
  [[nodiscard]] double magnitude(int64_t source, int64_t vector, double r) const {
    const double weight = sizes_[source * vectors_ + vector];
    if (!has_dipoles_ && !is_gradient_) return weight;
    double dipoles = 0;
    for (int axis = 0; axis < 3; ++axis) dipoles += std::abs(dipole(source, vector, axis));
    const double rate = wavenumber() + 2 / r;
    return (weight + dipoles * rate) * (is_gradient_ ? rate * unit_ : 1);
  }

  [[nodiscard]] double wavenumber() const { return std::abs(k_); }
  [[nodiscard]] double factor() const { return std::abs(factor_); }

  std::vector<double> targets;
  std::vector<double> sources;

 private:
  [[nodiscard]] Complex dipole(int64_t source, int64_t vector, int axis) const {
    return has_dipoles_
               ? dipoles_.values<const Complex>()[(source * vectors_ + vector) * 3 + axis] * unit_
               : 0;
  }

  static std::vector<double> scaled(const Array& points, int exponent) {
    const Array wide = points.as(COMPUTE_FLOAT64);
    std::vector<double> values;
    for (const double x : wide.values<const double>()) values.push_back(std::ldexp(x, exponent));
    return values;
  }

  Array weights_;
  Array dipoles_;
  int64_t vectors_;
  bool has_dipoles_;
  bool is_gradient_;
  double unit_;  // Scaled lengths in a length of 1.
  Complex k_;
  DoubleDouble half_turns_;
  Complex factor_;             // Of exp(ikR) / R.
  std::vector<double> sizes_;  // Of the weights.
};

}  // namespace

void FieldJob::reference(Inputs arrays, const Array& out, const Array* tally) const {
  const Problem problem(arrays, work_, options_);
  const Array wide(Layout::dense(COMPUTE_COMPLEX128, out.layout().shape));
  Complex* result = wide.values<Complex>().data();
  int64_t skipped = 0;
  for (int64_t target = 0; target < work_.targets; ++target) {
    std::vector<std::array<DoubleDouble, 2>> sums(work_.vectors * components());
    for (int64_t source = 0; source < work_.sources; ++source) {
      const DoubleDouble r = problem.distance(target, source);
      if (r.hi == 0) {
        ++skipped;
        continue;
      }
      const Complex wave = problem.wave(r);
      for (int64_t v = 0; v < work_.vectors; ++v) {
        const std::array<Complex, 3> strength = problem.strength(target, source, v, r.hi);
        for (int64_t c = 0; c < components(); ++c) {
          const Complex term = strength[c] * wave;
          auto& [re, im] = sums[v * components() + c];
          re = re + DoubleDouble{term.real()};
          im = im + DoubleDouble{term.imag()};
        }
      }
    }
    for (const auto& [re, im] : sums) *result++ = {re.hi, im.hi};
  }
  copy(wide, out);
  if (tally == nullptr) return;
  std::ranges::fill(tally->values<int64_t>(), 0);
  tally->values<int64_t>()[0] = skipped;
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
    const DoubleDouble r = problem.distance(*position / components() / work_.vectors, source);
    if (r.hi == 0) continue;
    const double growth = std::max(problem.growth(r), 1.0) * margin;
    // On the distant path, weights add up before they are divided by R.
    sum += problem.magnitude(source, *position / components() % work_.vectors, r.hi) * growth /
           std::min(r.hi, 1.0);
    extreme |=
        !(r.hi * r.hi * (has_derivatives() ? r.hi : 1) > 1024 * tiny) || !(growth * tiny < 1);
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
  const int64_t each = work_.vectors * components();
  const double factor = problem.factor();
  Tolerance tolerance{std::vector<double>(work_.targets * each, least)};
  for (int64_t target = 0; target < work_.targets; ++target) {
    for (int64_t source = 0; source < work_.sources; ++source) {
      const DoubleDouble r = problem.distance(target, source);
      if (r.hi == 0) continue;
      const double relative = 320 * u + 64 * u * u * problem.wavenumber() * r.hi;
      const double bound =
          (damped ? 1.5 * relative * problem.growth(r) + 0x1p20 * tiny : relative) / r.hi;
      for (int64_t n = 0; n < each; ++n)
        tolerance.elements[target * each + n] +=
            problem.magnitude(source, n / components(), r.hi) * factor * bound;
    }
  }
  return tolerance;
}

}  // namespace libcompute::core
