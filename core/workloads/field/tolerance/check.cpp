#include "workloads/field/tolerance/check.hpp"

#include <numeric>

#include "workloads/field/rounding_check.hpp"

namespace libcompute::core::fast {
namespace {

constexpr int64_t sample_size = 128;
// The device finds one candidate in each lane of targets.
constexpr int64_t most_lanes = 4096;
constexpr size_t lane_reals = 5;  // As rank_targets gives them.

Array read(Slot slot, Dtype dtype, int64_t count) {
  const Array values(Layout::dense(dtype, {count}));
  (*slot)->read(0, values.data(), values.layout().bytes());
  return values.as(is_complex(dtype) ? COMPUTE_COMPLEX128 : COMPUTE_FLOAT64);
}

}  // namespace

Check::Check(Problem& problem, int64_t room, const Cloud& targets, const Cloud& sources)
    : script_(problem, room),
      all_(targets.all),
      lanes_(std::min(targets.size(), most_lanes)),
      sample_(targets.sample(sample_size).indices),
      weights_(2 * sample_.size(), 1) {
  sample_.resize(weights_.size());
  const Layout places = Layout::dense(problem.places[0].layout.dtype, {std::ssize(sample_), 3});
  places_ = {script_.allocate(places.bytes()), {places}};
  ranks_ = script_.allocate(int64_t{lane_reals} * lanes_ * problem.real_bytes());
  indices_ = script_.upload(sample_);
  script_.on_targets(indices_, {.kernel = "rank_targets",
                                .items = lanes_,
                                .buffers = {ranks_},
                                .integers = {targets.size(), lanes_},
                                .reals = {problem.real_bytes() == 8 ? 0x1p-1022 : 0x1p-126}});
  script_.then([this] { draw(); });
  sums_ = script_.sum_directly(places_, {script_.operand(1), problem.places[1]}, sources.indices,
                               false);
  const int64_t reals = 2 * problem.job.components() * std::ssize(sample_);
  picked_ = script_.allocate(reals * problem.real_bytes());
  script_.on_targets(indices_, {"pick_values", reals, {picked_}});
}

// Priority sampling: a target whose size is under the first priority left out was drawn by chance,
// and stands for the others like it.
void Check::draw() {
  const Array wide =
      read(ranks_, script_.problem().real_bytes() == 8 ? COMPUTE_FLOAT64 : COMPUTE_FLOAT32,
           int64_t{lane_reals} * lanes_);
  const std::span<double> ranks = wide.values<double>();
  // Whatever a faulty device gives must still sort, and name a target.
  for (double& rank : ranks) rank = rank >= 0 ? rank : 0;
  double unit = 0;
  for (size_t n = 3; n < ranks.size(); n += lane_reals) unit = std::max(unit, ranks[n]);
  double squares = 0;
  for (size_t n = 3; n < ranks.size(); n += lane_reals)
    squares += (ranks[n] / unit) * (ranks[n] / unit) * ranks[n + 1];
  norm_ = unit * std::sqrt(squares);

  const int64_t count = std::ssize(sample_) / 2;
  Indices lanes(lanes_);
  std::iota(lanes.begin(), lanes.end(), 0);
  std::ranges::partial_sort(
      lanes, lanes.begin() + std::min(count + 1, lanes_), {},
      [&](uint32_t lane) { return std::pair(-ranks[lane_reals * lane], lane); });
  const auto last = static_cast<double>(script_.problem().job.work().targets - 1);
  const double left_out = count < lanes_ ? ranks[lane_reals * lanes[count]] : 0;
  for (int64_t n = 0; n < count; ++n) {
    const std::span<const double> own = ranks.subspan(lane_reals * lanes[n], 3);
    const double index = lanes[n] + static_cast<double>(lanes_) * own[2];
    sample_[count + n] = static_cast<uint32_t>(std::min(index, last));
    weights_[count + n] = own[1] < left_out ? left_out / own[1] : 1;
  }
  const Array places(Layout::dense(COMPUTE_FLOAT64, {2 * count, 3}));
  for (int64_t n = 0; n < 2 * count; ++n)
    std::ranges::copy(all_[sample_[n]], &places.values<double>()[3 * n]);
  const Layout& layout = places_.place.layout;
  (*places_.slot)->write(0, places.as(layout.dtype).data(), layout.bytes());
  (*indices_)->write(0, sample_.data(), std::ssize(sample_) * int64_t{sizeof(uint32_t)});
}

double Check::error(double done) {
  script_.run(done, 0);
  const int64_t components = script_.problem().job.components();
  const int64_t count = std::ssize(sample_) / 2 * components;
  const Array sums = read(sums_, script_.problem().complex(), 2 * count);
  const Array picked = read(picked_, script_.problem().complex(), 2 * count);
  const auto square = [](Complex z) { return z.real() * z.real() + z.imag() * z.imag(); };
  double worst = 0;
  for (const int64_t first : {int64_t{0}, count}) {
    double largest = 0x1p-1022;
    for (const Complex right : sums.values<const Complex>().subspan(first, count))
      largest = std::max(largest, size_of(right));
    double errors = 0;
    double values = 0;
    for (int64_t n = first; n < first + count; ++n) {
      const Complex right = sums.values<const Complex>()[n];
      errors +=
          square((picked.values<const Complex>()[n] - right) / largest * weights_[n / components]);
      values += square(right / largest * weights_[n / components]);
    }
    const double error = errors == 0 ? 0 : std::sqrt(errors / values);
    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
  }

  // A rare strong target in a sample would make the whole field look stronger than it is.
  const auto targets = static_cast<double>(script_.problem().job.work().targets);
  double squares = 0;
  for (int64_t first = 0; first < count && norm_ > 0; first += components) {
    SampledTarget<double> target;
    for (int64_t n = first; n < first + components; ++n) {
      const Complex right = sums.values<const Complex>()[n];
      target.miss += square((picked.values<const Complex>()[n] - right) / norm_);
      target.size += square(right / norm_);
    }
    squares += target.share(1, 2 * targets / static_cast<double>(sample_.size()));
  }
  return std::max(worst, std::sqrt(squares));
}

}  // namespace libcompute::core::fast
