#include "workloads/field/job.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/double_double.hpp"
#include "base/extremes.hpp"

namespace libcompute::core {
namespace {

// The larger part of k.
double scale_of(const compute_field_options& options) {
  return std::max(std::abs(options.k), std::abs(options.k_imag));
}

// Everything that follows from k and the form.
void derive_wave(compute_field_work& work, const compute_field_options& options) {
  const double mantissa = std::frexp(scale_of(options), &work.exponent);
  const DoubleDouble re{std::ldexp(options.k, -work.exponent)};
  const DoubleDouble im{std::ldexp(options.k_imag, -work.exponent)};
  const DoubleDouble units = mantissa == 0 ? DoubleDouble{1} : DoubleDouble{mantissa} * one_over_pi;
  int shift = 0;
  work.units[0] = std::frexp(units.hi, &shift);
  work.units[1] = std::ldexp(units.lo, -shift);
  work.exponent += shift;
  work.negative_k = options.k < 0 ? 1 : 0;
  work.medium = mantissa == 0         ? COMPUTE_MEDIUM_STATIC
                : options.k_imag != 0 ? COMPUTE_MEDIUM_DAMPED
                                      : COMPUTE_MEDIUM_LOSSLESS;
  if (mantissa != 0) {
    const DoubleDouble turning = (options.k < 0 ? -re : re) / mantissa;
    const DoubleDouble growth = -im / mantissa * pi * log2_e;
    std::ranges::copy(std::array{turning.hi, turning.lo}, work.turning);
    std::ranges::copy(std::array{growth.hi, growth.lo}, work.growth);
  }
  // The sums lack 2 / pi times units / 4 for the green form, and times scale / (i k) otherwise.
  if (options.form == COMPUTE_FORM_GREEN) {
    work.factor[0] = work.units[0] * one_over_pi.hi / 2;
    work.factor_exponent = work.exponent;
  } else {
    const double size = 2 * one_over_pi.hi * (mantissa * mantissa / (re * re + im * im).hi);
    work.factor[0] = -size * (im.hi / mantissa);
    work.factor[1] = -size * (re.hi / mantissa);
  }
  if (options.result == COMPUTE_FIELD_GRADIENT) {
    for (double& part : work.factor) part *= work.units[0];
    work.factor_exponent += work.exponent;
  }
}

compute_field_work derive_arithmetic(int64_t targets, int64_t sources, int64_t vectors,
                                     const compute_field_options& options, Dtype real) {
  compute_field_work work{
      .size = sizeof work,
      .targets = targets,
      .sources = sources,
      .vectors = vectors,
      // Short runs keep the rounding of a sum of like terms, which does not average out, small.
      .run = 32,
      .block = 256,
      .segment = 4096,
      // At twice this, a lattice's cancellation takes the error past the promised 2e-6.
      .far_radius = 4};
  derive_wave(work, options);
  if (work.medium == COMPUTE_MEDIUM_LOSSLESS) work.distant_radii = is_double(real) ? 512 : 128;
  return work;
}

void require_wavenumber(const compute_field_options& options) {
  if (!std::isfinite(options.k) || !std::isfinite(options.k_imag)) {
    reject("k is {}{}; it must be finite", options.k,
           options.k_imag != 0 ? fmt::format("{:+}i", options.k_imag) : "");
  }
  if (scale_of(options) == 0 && options.form != COMPUTE_FORM_GREEN) {
    reject("k is 0, and exp(ikR)/(ikR) divides by it; only the form green takes k = 0");
  }
}

void require_tolerance(const compute_field_options& options, Dtype real) {
  const double least = is_double(real) ? 1e-10 : 1e-5;
  if (options.tolerance != 0 && !(options.tolerance >= least && options.tolerance <= 1e-2)) {
    reject(
        "tolerance is {}; it must be from 1e-2 to 1e-5 in single precision, or to 1e-10 in double, "
        "and this is {}",
        options.tolerance, is_double(real) ? "double precision" : "single precision");
  }
  if (options.method == COMPUTE_FIELD_FAST && options.tolerance == 0)
    reject("the method fast needs a tolerance");
}

constexpr size_t lanes = 24;

// The least and the greatest coordinate in each lane of several points. Lane n has axis n % 3.
template <class Real>
[[gnu::always_inline]] inline auto ranges_of(std::span<const Real> points) {
  std::array<std::array<Real, lanes>, 2> ends;
  ends[0].fill(INFINITY);
  ends[1].fill(-INFINITY);
  const auto add = [&](size_t lane, Real x) {
    ends[0][lane] = x < ends[0][lane] ? x : ends[0][lane];
    ends[1][lane] = x > ends[1][lane] ? x : ends[1][lane];
  };
  size_t at = 0;
  for (; at + lanes <= points.size(); at += lanes) {
#pragma GCC unroll 1
    for (size_t n = 0; n < lanes; ++n) add(n, points[at + n]);
  }
  for (; at < points.size(); ++at) add(at % lanes, points[at]);
  return ends;
}

// The largest difference between a coordinate of one array and the same coordinate of the other.
double reach(const Array& targets, const Array& sources) {
  return visit_real(targets.dtype(), [&]<class Real>(Real) {
    const auto t = in_widest_vectors<ranges_of<Real>>(targets.values<const Real>());
    const auto s = in_widest_vectors<ranges_of<Real>>(sources.values<const Real>());
    double largest = 0;
    for (size_t i = 0; i < lanes; ++i) {
      for (size_t j = i % 3; j < lanes; j += 3)
        largest = std::max({largest, double{t[1][i]} - s[0][j], double{s[1][j]} - t[0][i]});
    }
    return largest;
  });
}

}  // namespace

FieldJob::FieldJob(int32_t precision, const compute_field_options& options,
                   std::vector<Argument> arrays)
    : options_(options) {
  Argument& targets = arrays[0];
  Argument& sources = arrays[1];
  Argument& weights = arrays[2];
  require_wavenumber(options);
  targets.require_real();
  sources.require_real();
  Shape shape = targets.layout.shape;
  if (shape.empty() || shape.back() != 3) targets.reject_shape("it must be (..., 3)");
  shape.pop_back();
  if (sources.layout.rank() != 2 || sources.layout.shape[1] != 3) {
    sources.reject_shape("it must be (N, 3)");
  }
  const int64_t count = sources.layout.shape[0];
  const int rank = weights.layout.rank();
  if (rank < 1 || rank > 2 || weights.layout.shape[0] != count) {
    weights.reject_shape(
        fmt::format("it must be ({0},), one weight for each source, or ({0}, B)", count));
  }
  const int64_t vectors = rank == 2 ? weights.layout.shape[1] : 1;
  const int64_t target_count = targets.layout.count() / 3;
  if (rank == 2) shape.push_back(vectors);
  if (options.result == COMPUTE_FIELD_GRADIENT) shape.push_back(3);
  Shape dipoles = weights.layout.shape;
  dipoles.push_back(3);
  if (arrays.size() > 3 && arrays[3].layout.shape != dipoles)
    arrays[3].reject_shape(
        fmt::format("it must be {}, three components for each weight", shape_text(dipoles)));

  const Dtype real = compute_type(precision, {targets.layout.dtype, sources.layout.dtype,
                                              weights.layout.dtype, arrays.back().layout.dtype});
  require_tolerance(options, real);
  // Positions are never narrowed: that alone would ruin the phase.
  const Dtype positions =
      compute_type(COMPUTE_PRECISION_OF_INPUT, {targets.layout.dtype, sources.layout.dtype, real});

  add_output("out", complex_of(real), shape, targets.layout.order(), Order::c);
  add_input(std::move(targets), positions);
  add_input(std::move(sources), positions);
  for (Argument& strengths : std::span(arrays).subspan(2)) {
    const Dtype dtype = is_complex(strengths.layout.dtype) ? complex_of(real) : real;
    add_input(std::move(strengths), dtype);
  }
  work_ = derive_arithmetic(target_count, count, vectors, options, real);
  work_.has_dipoles = arrays.size() > 3 ? 1 : 0;
  work_.is_gradient = options.result == COMPUTE_FIELD_GRADIENT ? 1 : 0;
}

std::complex<double> FieldJob::factor() const {
  if (options_.form == COMPUTE_FORM_GREEN) return one_over_pi.hi / 4;
  const double scale = scale_of(options_);
  const double re = options_.k / scale;
  const double im = options_.k_imag / scale;
  return std::complex(-im, -re) / (scale * (re * re + im * im));
}

std::shared_ptr<FieldJob> FieldJob::direct_on(std::vector<Argument> arrays) const {
  return std::make_shared<FieldJob>(precision_of(outputs[0].dense.dtype), options_,
                                    std::move(arrays));
}

std::shared_ptr<FieldJob> FieldJob::direct() const {
  std::vector<Argument> arguments;
  arguments.reserve(inputs.size());
  for (const Operand& input : inputs) arguments.push_back({"", "", input.dense});
  return direct_on(arguments);
}

std::vector<Argument> FieldJob::arguments_of(Inputs arrays) {
  constexpr std::array names{"targets", "sources", "weights", "dipoles"};
  std::vector<Argument> all;
  for (const Array& array : arrays) all.push_back(Argument::of(names.at(all.size()), array));
  return all;
}

std::shared_ptr<const void> FieldJob::descriptor(int32_t /*mode*/) const {
  auto work = std::make_shared<compute_field_work>(work_);
  work->carry = carry;
  return work;
}

std::optional<Layout> FieldJob::tally(int32_t /*mode*/) const {
  return Layout::dense(COMPUTE_UINT64, {});
}

void FieldJob::read_tally(const Array& tally, compute_report& report) const {
  add_figure(report, pairs_skipped, tally.value_at(0).real());
  if (options_.tolerance != 0)
    add_figure(report, sampled_error,
               tally.count() > 1 ? std::bit_cast<double>(tally.values<const uint64_t>()[1]) : 0);
}

double FieldJob::checked_reach(Inputs arrays, bool is_whole) const {
  for (int32_t i = 0; i < 3 + work_.has_dipoles; ++i) inputs[i].given.require_finite(arrays[i]);
  const double distance = reach(arrays[0], arrays[1]);
  check_reach(distance, is_whole);
  if (distance > 0 && !is_double(outputs[0].dense.dtype)) {
    const double divisor = options_.form == COMPUTE_FORM_GREEN ? 4 * pi.hi : scale_of(options_);
    const double slope = scale_of(options_) + 1 / distance;
    const double gain = static_cast<double>(work_.sources) / (divisor * distance) *
                        (work_.is_gradient != 0 ? slope : 1);
    inputs[2].given.require_no_underflow(gain);
    if (work_.has_dipoles != 0) inputs[3].given.require_no_underflow(gain * slope);
  }
  return distance;
}

void FieldJob::check_reach(double distance, bool is_whole) const {
  // Beyond these the phase, held in two reals, is off by more than about 1e-4.
  const bool single = !is_double(outputs[0].dense.dtype);
  const double limit = single ? 1e10 : 1e27;
  if (work_.medium == COMPUTE_MEDIUM_STATIC) {
    if (distance > (is_whole ? 0 : 1) && std::abs(std::log10(distance)) > (single ? 15 : 150)) {
      reject("R reaches {:.2g}, whose square {} precision cannot hold; change the unit of length",
             distance, single ? "single" : "double");
    }
    return;
  }
  const double phase = scale_of(options_) * distance;
  if (is_whole && distance > 0 && phase < (single ? 1e-15 : 1e-150)) {
    reject("kR is at most about {:.2g}, whose square {} precision cannot hold{}", phase,
           single ? "single" : "double",
           options_.form == COMPUTE_FORM_GREEN ? "; k = 0 gives the same field" : "");
  }
  if (phase > limit) {
    reject("kR reaches {:.2g} between targets and sources; {} precision holds a phase up to {:.0e}",
           phase, single ? "single" : "double", limit);
  }
}

// Two coordinates that differ do so by at least a unit roundoff of the smaller, if neither is 0.
std::optional<Screen> FieldJob::screen(int32_t /*mode*/) const {
  const auto passes = [this](Screen::Surveyed found, Screen::Surveyed /*units*/, double /*bound*/) {
    Extremes points = found[0];
    points.add(found[1]);
    try {
      check_reach(points.greatest - points.least, true);
      if (std::isfinite(points.nearest))
        check_reach(points.nearest * unit_roundoff(inputs[0].dense.dtype), true);
    } catch (const Failure&) {
      return false;
    }
    return true;
  };
  return Screen{passes, Screen::one_unit(outputs[0].dense)};
}

std::vector<int64_t> FieldJob::sampled_targets(int64_t effort) const {
  const int64_t terms = std::max<int64_t>(work_.sources * work_.vectors, 1);
  std::vector<int64_t> chosen(std::min(std::max<int64_t>(effort / terms, 16), work_.targets));
  const int64_t gaps = std::ssize(chosen) - 1;
  const int64_t last = work_.targets - 1;
  for (int64_t i = 1; i <= gaps; ++i) chosen[i] = last / gaps * i + last % gaps * i / gaps;
  return chosen;
}

std::optional<Sample> FieldJob::sample(Inputs arrays, int64_t effort) const {
  const std::vector<int64_t> chosen = sampled_targets(effort);
  const int64_t count = std::ssize(chosen);
  if (count == work_.targets) return std::nullopt;
  Sample part;
  const Array targets(Layout::dense(arrays[0].dtype(), {count, 3}));
  const int64_t point_bytes = targets.layout().strides[0];
  for (int64_t i = 0; i < count; ++i) {
    const int64_t position = chosen[i];
    const int64_t each = work_.vectors * components();
    for (int64_t v = 0; v < each; ++v) part.positions.push_back(position * each + v);
    std::memcpy(targets.data() + i * point_bytes, arrays[0].data() + position * point_bytes,
                point_bytes);
  }
  part.inputs.assign(arrays.begin(), arrays.end());
  part.inputs[0] = targets;
  part.job = direct_on(arguments_of(part.inputs));
  return part;
}

}  // namespace libcompute::core
