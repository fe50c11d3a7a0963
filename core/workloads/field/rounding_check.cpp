#include "workloads/field/rounding_check.hpp"

#include <numeric>

namespace libcompute::core {
namespace {

long double square(std::complex<long double> value) {
  return value.real() * value.real() + value.imag() * value.imag();
}

}  // namespace

std::optional<double> SampledField::excess_error(const FieldJob& job) const {
  const auto count = static_cast<long double>(targets.size());
  const long double others = static_cast<long double>(job.work().targets) / count;
  long double misses = 0;
  long double shares = 0;
  for (const auto& target : targets) {
    misses += target.miss;
    shares += target.share(all, others);
  }
  const auto error = static_cast<double>(std::sqrt(shares));
  // Such an estimate scatters by up to 0.7 / sqrt(count) of itself.
  const long double margin = others > 1 ? 1 + 4 / std::sqrt(count) : 1;
  const bool is_too_large =
      error * margin > job.options().tolerance && std::sqrt(misses / count) > job.negligible();
  // A NaN or an infinity in the field speaks for itself.
  return is_too_large && std::isfinite(all) ? std::optional(error) : std::nullopt;
}

RoundingCheck::RoundingCheck(const FieldJob& job, Inputs arrays)
    : job_(job), squares_(job.work().vectors) {
  for (const int64_t targets : {0, 256}) {
    std::optional<Sample> some =
        job.sample(arrays, targets * job.work().sources * job.work().vectors);
    const bool is_whole = !some;
    if (is_whole) {
      some.emplace().inputs.assign(arrays.begin(), arrays.end());
      some->positions.resize(job.outputs[0].dense.count());
      std::iota(some->positions.begin(), some->positions.end(), 0);
    }
    trials_.push_back({*some, std::vector<std::complex<double>>(some->positions.size())});
    if (is_whole) break;
  }
}

void RoundingCheck::add(const Array& out, const Box& box) {
  const int64_t components = job_.components();
  const bool has_vectors = job_.inputs[2].dense.rank() == 2;
  const size_t axis = box.begin.size() - 1 - job_.work().is_gradient;
  const int64_t first = has_vectors ? box.begin[axis] : 0;
  const int64_t count = has_vectors ? box.end[axis] - first : 1;
  for (int64_t n = 0, end = out.count(); n < end; ++n)
    squares_[first + n / components % count] += square(out.value_at(n));

  for (auto& [sample, given] : trials_) {
    for (size_t n = 0; n < given.size(); ++n) {
      const Shape index = job_.outputs[0].dense.index_of(sample.positions[n]);
      int64_t at = 0;
      bool is_inside = true;
      for (size_t a = 0; a < index.size(); ++a) {
        is_inside &= box.begin[a] <= index[a] && index[a] < box.end[a];
        at = at * (box.end[a] - box.begin[a]) + index[a] - box.begin[a];
      }
      if (is_inside) given[n] = out.value_at(at);
    }
  }
}

double RoundingCheck::excess_error(const Trial& trial) const {
  const Job& part = trial.sample.job ? *trial.sample.job : job_;
  const Array right(part.outputs[0].dense.retyped(COMPUTE_COMPLEX128));
  part.reference(trial.sample.inputs, right, nullptr);
  const int64_t components = job_.components();
  const int64_t each = components * job_.work().vectors;
  double worst = 0;
  for (int64_t vector = 0; vector < job_.work().vectors; ++vector) {
    SampledField field{.all = squares_[vector]};
    for (int64_t first = vector * components; first < right.count(); first += each) {
      auto& target = field.targets.emplace_back();
      for (int64_t n = first; n < first + components; ++n) {
        target.miss += square(trial.given[n] - right.value_at(n));
        target.size += square(right.value_at(n));
      }
    }
    worst = std::max(worst, field.excess_error(job_).value_or(0));
  }
  return worst;
}

void RoundingCheck::judge() const {
  const double tolerance = job_.options().tolerance;
  double error = 0;
  for (const Trial& trial : trials_) {
    error = excess_error(trial);
    if (error == 0) return;
    if (error > 2 * tolerance) break;
  }
  fail(COMPUTE_CHECK_FAILED,
       "the field has a relative error of about {:.1e}, which {} over the tolerance of {}. Its "
       "terms cancel or its phases are too large{}",
       error, error > tolerance ? "is" : "may be", tolerance,
       is_double(job_.outputs[0].dense.dtype) ? ", even for double precision"
                                              : ", so use double precision");
}

}  // namespace libcompute::core
