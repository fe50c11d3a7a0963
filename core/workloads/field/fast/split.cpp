#include "workloads/field/fast/split.hpp"

#include <array>

namespace libcompute::core::fast {
namespace {

// The powers' coefficients, highest first, of the polynomial with these values at Chebyshev nodes.
std::vector<Complex> polynomial_through(const std::vector<Complex>& values) {
  const int64_t count = std::ssize(values);
  std::vector<Complex> powers(count);
  std::vector<double> own(count + 1);
  std::vector<double> before(count + 1);
  own[0] = before[1] = 1;
  for (int64_t degree = 0; degree < count; ++degree) {
    Complex coefficient;
    for (int64_t n = 0; n < count; ++n)
      coefficient += values[n] * chebyshev_weight(degree, n, count);
    for (int64_t n = 0; n < count; ++n) powers[count - 1 - n] += coefficient * own[n];
    for (int64_t n = 0; n <= count; ++n) before[n] = (n > 0 ? 2 * own[n - 1] : 0) - before[n];
    std::swap(own, before);
  }
  return powers;
}

// The short part for one variance, as a sum of Gaussians by double-exponential quadrature.
class ShortPart {
 public:
  ShortPart(Complex k, double variance) : k_(k), start_(1 / std::sqrt(2 * variance)) {
    constexpr double step = 0.1;
    for (int n = -40; n <= 130; ++n) {
      const double fading = exponential(-n * step);
      const double beyond = start_ * exponential(n * step - fading);
      const double square = (start_ + beyond) * (start_ + beyond);
      terms_.emplace_back(square, 2 / std::sqrt(pi.hi) * step * beyond * (1 + fading) *
                                      exponential(k * k / (4 * square)));
    }
  }

  // r g, r^2 g' and r^3 (g'' - g' / r), for r of at least 1e-3.
  [[nodiscard]] std::array<Complex, 3> at(double r) const {
    std::array<Complex, 3> sums{};
    for (const auto& [square, weight] : terms_) {
      const double x = r * r * square;
      if (x > 60) break;
      const Complex term = weight * (r * exponential(-x));
      sums = {sums[0] + term, sums[1] - 2 * x * term, sums[2] + 4 * x * x * term};
    }
    return sums;
  }

  // Those three, in powers of 2 r / reach - 1.
  [[nodiscard]] std::array<std::vector<Complex>, 3> polynomials(double reach,
                                                                int64_t degree) const {
    std::array<std::vector<Complex>, 3> values;
    for (int64_t node = 0; node <= degree; ++node) {
      const std::array<Complex, 3> three = at(reach * (1 + chebyshev(1, node, degree + 1)) / 2);
      for (size_t n = 0; n < 3; ++n) values[n].push_back(three[n]);
    }
    for (std::vector<Complex>& some : values) some = polynomial_through(some);
    return values;
  }

  // G less the short part, at r = 0.
  [[nodiscard]] Complex smooth_at_zero() const {
    Complex sum = 1;
    Complex term = 1;
    for (int n = 1; n < 60; ++n) {
      term *= k_ * k_ / (4 * start_ * start_ * n);
      sum -= term / (2.0 * n - 1);
    }
    return Complex(0, 1) * k_ + 2 / std::sqrt(pi.hi) * start_ * sum;
  }

 private:
  Complex k_;
  double start_;
  std::vector<std::pair<double, Complex>> terms_;
};

double gaussian_volume(double variance) {
  return 2 * pi.hi * variance * std::sqrt(2 * pi.hi * variance);
}

}  // namespace

// The worst alias has the size exp(-v (4 pi^2 / 9 - k^2 / 2)).
Split::Split(double digits) {
  constexpr double growth = most_phase_per_cell * most_phase_per_cell / 2;
  variance = digits / (4 * pi.hi * pi.hi / 9 - growth);
  window = 2 * static_cast<int64_t>(std::ceil(std::sqrt(2 * variance / 3 * digits)));
  segments = (window + 6) / 4;
  reach = std::sqrt(2 * variance * (digits - 2 + growth * variance));
  ratio = std::clamp<int64_t>(static_cast<int64_t>(40 / reach), 2, 4);
  degree = 2 * window;
}

Complex Split::outer_factor(Complex k) const {
  const double volume = gaussian_volume(variance / 3);
  return exponential(k * k * (variance / 3)) / (volume * volume);
}

std::vector<Complex> Split::outer_kernel(Complex k) const {
  const ShortPart own(k, variance / 3);
  std::vector<Complex> values{own.smooth_at_zero()};
  for (int64_t square = 1; static_cast<double>(square) < reach * reach; ++square) {
    const double r = std::sqrt(square);
    values.push_back((exponential(Complex(0, r) * k) - own.at(r)[0]) / r);
  }
  for (const Complex factor = outer_factor(k); Complex & value : values) value *= factor;
  return values;
}

// The table may be long, so the coarser grid's part comes from a polynomial, in that grid's cells.
std::vector<Complex> Split::inner_kernel(Complex k, double coarser, double longest) const {
  const ShortPart own(k, variance / 3);
  const ShortPart wide(k * coarser, variance * (1 - 2 / (3 * coarser * coarser)));
  const std::vector<Complex> powers = wide.polynomials(reach, degree)[0];
  std::vector<Complex> values{own.smooth_at_zero() - wide.smooth_at_zero() / coarser};
  const double end = std::min(reach * coarser, longest);
  for (int64_t square = 1; static_cast<double>(square) < end * end; ++square) {
    const double r = std::sqrt(square);
    const double x = 2 * r / (reach * coarser) - 1;
    Complex sum;
    for (const Complex power : powers) sum = sum * x + power;
    values.push_back((sum - own.at(r)[0]) / r);
  }
  for (const Complex factor = outer_factor(k); Complex & value : values) value *= factor;
  return values;
}

std::vector<Complex> Split::short_part(Complex k) const {
  const ShortPart own(k, variance);
  std::vector<Complex> all;
  for (const std::vector<Complex>& powers : own.polynomials(reach, degree))
    std::ranges::copy(powers, std::back_inserter(all));
  // The smooth part obeys Helmholtz's equation, with the Gaussian as its source.
  const Complex middle = own.smooth_at_zero();
  const Complex source =
      4 * pi.hi * exponential(k * k * (variance / 2)) / gaussian_volume(variance);
  all.insert(all.end(), {-middle, (source + k * k * middle) / 3.0});
  return all;
}

}  // namespace libcompute::core::fast
