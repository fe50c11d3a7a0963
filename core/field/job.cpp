#include "field/job.hpp"

#include <array>
#include <cmath>
#include <cstring>

#include "base/double_double.hpp"

namespace libcompute::core {
namespace {

compute_field_work derive_arithmetic(int64_t targets, int64_t sources, double k, Dtype real) {
  int k_exponent = 0;
  const DoubleDouble half_turns = DoubleDouble{std::frexp(std::abs(k), &k_exponent)} * one_over_pi;
  int shift = 0;
  const double hi = std::frexp(half_turns.hi, &shift);
  return {.size = sizeof(compute_field_work),
          .targets = targets,
          .sources = sources,
          .half_turns = {hi, std::ldexp(half_turns.lo, -shift)},
          .exponent = k_exponent + shift,
          .negative_k = k < 0 ? 1 : 0,
          // Short runs keep the rounding of a sum of like terms, which does not average out, small.
          .run = 32,
          .block = 256,
          .segment = 4096,
          // At twice this, a lattice's cancellation takes the error past the promised 2e-6.
          .far_radius = 4,
          // In double precision the series would need so many terms as to save nothing.
          .distant_radii = is_double(real) ? 0 : 128};
}

// The largest difference between a coordinate of one array and the same coordinate of the other.
double reach(const Array& targets, const Array& sources) {
  return visit_real(targets.dtype(), [&]<class Real>(Real) {
    const auto range = [](std::span<const Real> points, size_t axis) {
      std::array<double, 2> ends{INFINITY, -INFINITY};
      for (size_t i = axis; i < points.size(); i += 3) {
        ends = {std::min<double>(ends[0], points[i]), std::max<double>(ends[1], points[i])};
      }
      return ends;
    };
    double largest = 0;
    for (size_t axis = 0; axis < 3; ++axis) {
      const auto t = range(targets.values<const Real>(), axis);
      const auto s = range(sources.values<const Real>(), axis);
      largest = std::max({largest, t[1] - s[0], s[1] - t[0]});
    }
    return largest;
  });
}

}  // namespace

FieldJob::FieldJob(int32_t precision, const compute_field_options& options, Argument targets,
                   Argument sources, Argument weights)
    : options_(options) {
  if (options.form != COMPUTE_FORM_SPHERICAL) {
    fail(COMPUTE_UNSUPPORTED, "the green form is not supported; only exp(ikR)/(ikR) is");
  }
  if (options.k_imag != 0) fail(COMPUTE_UNSUPPORTED, "a complex k is not supported");
  if (!std::isfinite(options.k) || options.k == 0) {
    reject("k is {}; it must be finite and not zero", options.k);
  }
  targets.require_real();
  sources.require_real();
  Shape shape = targets.layout.shape;
  if (shape.empty() || shape.back() != 3) targets.reject_shape("it must be (..., 3)");
  shape.pop_back();
  if (sources.layout.rank() != 2 || sources.layout.shape[1] != 3) {
    sources.reject_shape("it must be (N, 3)");
  }
  const int64_t count = sources.layout.shape[0];
  if (weights.layout.rank() == 2 && weights.layout.shape[0] == count) {
    fail(COMPUTE_UNSUPPORTED, "{} has shape {}; only one vector of weights, ({},), is supported",
         weights.title(), shape_text(weights.layout.shape), count);
  }
  if (weights.layout.shape != Shape{count}) {
    weights.reject_shape(fmt::format("it must be ({},), one weight for each source", count));
  }

  const Dtype real =
      compute_type(precision, {targets.layout.dtype, sources.layout.dtype, weights.layout.dtype});
  // Positions are never narrowed: that alone would ruin the phase.
  const Dtype positions =
      compute_type(COMPUTE_PRECISION_OF_INPUT, {targets.layout.dtype, sources.layout.dtype, real});
  const Dtype weight_type = is_complex(weights.layout.dtype) ? complex_of(real) : real;
  set_output(complex_of(real), shape, targets.layout.order(), Order::c);
  add_input(std::move(targets), positions);
  add_input(std::move(sources), positions);
  add_input(std::move(weights), weight_type);
  work_ = derive_arithmetic(output.dense.count(), count, options.k, real);
}

std::shared_ptr<const void> FieldJob::descriptor(int32_t /*mode*/) const {
  return std::make_shared<compute_field_work>(work_);
}

std::optional<Layout> FieldJob::tally(int32_t /*mode*/) const {
  return Layout::dense(COMPUTE_UINT64, {});
}

void FieldJob::read_tally(const Array& tally, compute_report& report) const {
  report.pairs_skipped = tally.values<int64_t>()[0];
}

void FieldJob::check_inputs(Inputs arrays) const {
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i].given.require_finite(arrays[i]);
  // Beyond these the phase, held in two reals, is off by more than about 1e-4.
  const bool single = !is_double(output.dense.dtype);
  const double limit = single ? 1e10 : 1e27;
  const double distance = reach(arrays[0], arrays[1]);
  const double phase = std::abs(options_.k) * distance;
  if (distance > 0 && phase < (single ? 1e-15 : 1e-150)) {
    reject("kR is at most about {:.2g}, whose square {} precision cannot hold", phase,
           single ? "single" : "double");
  }
  if (phase > limit) {
    reject("kR reaches {:.2g} between targets and sources; {} precision holds a phase up to {:.0e}",
           phase, single ? "single" : "double", limit);
  }
}

std::optional<Sample> FieldJob::sample(Inputs arrays, int64_t effort) const {
  const int64_t count = std::max<int64_t>(effort / std::max<int64_t>(work_.sources, 1), 16);
  if (count >= work_.targets) return std::nullopt;
  Sample part;
  const Array targets(Layout::dense(arrays[0].dtype(), {count, 3}));
  const int64_t point_bytes = targets.layout().strides[0];
  const int64_t gaps = count - 1;
  const int64_t last = work_.targets - 1;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t position = last / gaps * i + last % gaps * i / gaps;
    part.positions.push_back(position);
    std::memcpy(targets.data() + i * point_bytes, arrays[0].data() + position * point_bytes,
                point_bytes);
  }
  part.inputs = {targets, arrays[1], arrays[2]};
  part.job = std::make_shared<FieldJob>(
      is_double(output.dense.dtype) ? COMPUTE_PRECISION_DOUBLE : COMPUTE_PRECISION_SINGLE, options_,
      Argument::of("targets", targets), Argument::of("sources", arrays[1]),
      Argument::of("weights", arrays[2]));
  return part;
}

}  // namespace libcompute::core
