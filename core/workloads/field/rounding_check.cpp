#include "workloads/field/rounding_check.hpp"

#include <numeric>

namespace libcompute::core {

void RoundingCheck::MeanSquare::add(std::complex<double> value) {
  for (const long double part : {value.real(), value.imag()}) sum += part * part;
  ++count;
}

RoundingCheck::RoundingCheck(const FieldJob& job, Inputs arrays)
    : job_(job), vectors_(job.work().vectors) {
  const std::optional<Sample> some = job.sample(arrays, 0);
  const Job& part = some ? *some->job : job;
  right_ = Array(part.outputs[0].dense.retyped(COMPUTE_COMPLEX128));
  part.reference(some ? Inputs(some->inputs) : arrays, right_, nullptr);
  positions_.resize(right_.count());
  std::iota(positions_.begin(), positions_.end(), 0);
  if (some) positions_ = some->positions;
}

void RoundingCheck::add(const Array& out, const Box& box) {
  const int64_t components = job_.components();
  const bool has_vectors = job_.inputs[2].dense.rank() == 2;
  const size_t axis = box.begin.size() - 1 - job_.work().is_gradient;
  const int64_t first = has_vectors ? box.begin[axis] : 0;
  const int64_t count = has_vectors ? box.end[axis] - first : 1;
  const auto sizes_at = [&](int64_t n) -> Sizes& {
    return vectors_[first + n / components % count];
  };
  for (int64_t n = 0, end = out.count(); n < end; ++n) sizes_at(n).all.add(out.value_at(n));

  for (int64_t n = 0; n < std::ssize(positions_); ++n) {
    const Shape index = job_.outputs[0].dense.index_of(positions_[n]);
    int64_t at = 0;
    bool is_inside = true;
    for (size_t a = 0; a < index.size(); ++a) {
      is_inside &= box.begin[a] <= index[a] && index[a] < box.end[a];
      at = at * (box.end[a] - box.begin[a]) + index[a] - box.begin[a];
    }
    if (!is_inside) continue;
    sizes_at(at).errors.add(out.value_at(at) - right_.value_at(n));
    sizes_at(at).sample.add(right_.value_at(n));
  }
}

void RoundingCheck::judge() const {
  const Dtype dtype = job_.outputs[0].dense.dtype;
  for (const auto& [errors, sample, all] : vectors_) {
    // A sample that hits a rare strong target overstates the error as much as the field.
    const double error = errors.root() / std::max(sample.root(), all.root());
    if (error > job_.options().tolerance && errors.root() > job_.negligible()) {
      fail(COMPUTE_CHECK_FAILED,
           "the field has a relative error of about {:.1e}, which is over the tolerance of {}. Its "
           "terms cancel or its phases are too large{}",
           error, job_.options().tolerance,
           is_double(dtype) ? ", even for double precision" : ", so use double precision");
    }
  }
}

}  // namespace libcompute::core
