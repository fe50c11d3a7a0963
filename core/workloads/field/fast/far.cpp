// Blocks that use the direct sum: at their own targets, or at a few nodes that stand for far ones.
//
// Seen from the sources' centre, the field times R exp(-ikR) is smooth in x / z, y / z and 1 / R,
// with z towards the targets. So a Chebyshev series in those three gives it at every target.
#include "workloads/field/fast/stages.hpp"

namespace libcompute::core::fast {
namespace {

// A longer series loses too many digits in single precision.
constexpr int64_t most_nodes = 64;

// Gives the field of the sources at these places, as [place][component].
Slot sum_directly(Script& script, const std::vector<Vector>& places, Cloud sources, bool counts) {
  sources.sort_in_space();
  std::vector<Vector> positions;
  for (const uint32_t index : sources.indices) positions.push_back(sources.all[index]);
  const auto upload = [&](const std::vector<Vector>& points) {
    return Points{script.upload(points), {Layout::dense(COMPUTE_FLOAT64, {std::ssize(points), 3})}};
  };
  const Points targets = upload(places);
  return script.sum_directly(targets, upload(positions), sources.indices, counts);
}

// For a function on [-1, 1] whose phase moves by up to `phase` either way, and that has no
// singularity within `clear` of that interval.
int64_t nodes_for(double digits, double phase, double clear) {
  if (!(clear < 1e15) && phase < 1e-15) return 1;
  double least = 1e6;
  for (double y = 1.0 / 32; y < 40; y *= 1.2) {
    const double height = (exponential(y) - exponential(-y)) / 2;
    if (height <= clear) least = std::min(least, (digits + phase * height) / y);
  }
  return static_cast<int64_t>(std::ceil(least));
}

struct Patch {
  Frame frame;
  Bounds range;  // Of x / z, y / z and 1 / R.
  std::array<int64_t, 3> nodes{};
  Complex k;

  [[nodiscard]] Vector coordinates(const Vector& point) const {
    const Vector own = frame(point);
    return {own[0] / own[2], own[1] / own[2], 1 / length_of(own)};
  }

  // exp(ikR) / R over its value at the nearest target, or the inverse of that.
  [[nodiscard]] Complex carrier(const Vector& point, double sign) const {
    DoubleDouble square;
    for (size_t n = 0; n < 3; ++n) {
      const DoubleDouble apart = exact_sum(point[n], -frame.origin[n]);
      square = square + apart * apart;
    }
    const DoubleDouble r = square_root(square);
    const DoubleDouble further = (r + DoubleDouble{-1 / range.high[2]}) * DoubleDouble{sign};
    const double size = sign > 0 ? 1 / (r.hi * range.high[2]) : r.hi * range.high[2];
    return half_turns(further * DoubleDouble{k.real()} * one_over_pi) *
           (k.imag() == 0 ? size : size * exponential(-k.imag() * further.hi));
  }

  // The first coordinate changes fastest.
  [[nodiscard]] std::vector<Vector> places() const {
    std::vector<Vector> all;
    for (int64_t node = 0; node < nodes[0] * nodes[1] * nodes[2]; ++node) {
      Vector at = range.middle();
      for (int64_t n = 0, rest = node; n < 3; rest /= nodes[n++])
        at[n] += range.sides()[n] / 2 * chebyshev(1, rest % nodes[n], nodes[n]);
      const Vector direction = frame.axes[0] * at[0] + frame.axes[1] * at[1] + frame.axes[2];
      all.push_back(frame.origin + direction * (1 / (at[2] * length_of(direction))));
    }
    return all;
  }
};

// The host's step, from the values at the nodes to the series' coefficients.
class Series {
 public:
  Series(const Patch& patch, const std::vector<Vector>& places, const Layout& layout)
      : nodes_(patch.nodes), layout_(layout) {
    for (const Vector& place : places) factors_.push_back(patch.carrier(place, -1));
    for (size_t axis = 0; axis < 3; ++axis) {
      const int64_t count = nodes_[axis];
      for (int64_t n = 0; n < count * count; ++n)
        weights_[axis].push_back(chebyshev_weight(n / count, n % count, count));
    }
  }

  void fit(Buffer& buffer) const {
    const Array given(layout_);
    buffer.read(0, given.data(), layout_.bytes());
    const Array wide = given.as(COMPUTE_COMPLEX128);
    const std::span<Complex> values = wide.values<Complex>();
    int64_t stride = layout_.shape[1];
    for (int64_t n = 0; n < wide.count(); ++n) values[n] *= factors_[n / stride];
    for (size_t axis = 0; axis < 3; stride *= nodes_[axis++]) {
      const std::vector<Complex> before(values.begin(), values.end());
      const int64_t count = nodes_[axis];
      for (int64_t n = 0; n < wide.count(); ++n) {
        const int64_t degree = n / stride % count;
        Complex sum;
        for (int64_t node = 0; node < count; ++node)
          sum += before[n + (node - degree) * stride] * weights_[axis][degree * count + node];
        values[n] = sum;
      }
    }
    buffer.write(0, wide.as(layout_.dtype).data(), layout_.bytes());
  }

 private:
  std::array<int64_t, 3> nodes_;
  Layout layout_;
  std::vector<Complex> factors_;
  std::array<std::vector<double>, 3> weights_;
};

void write_far(const Patch& patch, Script& script, const Cloud& targets, const Cloud& sources) {
  const std::vector<Vector> places = patch.places();
  const Slot values = sum_directly(script, places, sources, false);
  const Layout layout = Layout::dense(script.problem().complex(),
                                      {std::ssize(places), script.problem().job.components()});
  script.then([values, series = Series(patch, places, layout)] { series.fit(**values); });

  std::vector<double> coordinates;
  std::vector<Complex> carriers;
  for (int64_t target = 0; target < targets.size(); ++target) {
    const Vector own = patch.coordinates(targets[target]) - patch.range.middle();
    for (size_t n = 0; n < 3; ++n)
      coordinates.push_back(patch.nodes[n] > 1 ? 2 * own[n] / patch.range.sides()[n] : 0);
    carriers.push_back(patch.carrier(targets[target], 1));
  }
  script.add_to_targets(targets.indices, {.kernel = "add_series",
                                          .items = targets.size(),
                                          .buffers = {script.upload_reals(coordinates),
                                                      script.upload_complex(carriers), values},
                                          .integers = {patch.nodes.begin(), patch.nodes.end()},
                                          .terms = layout.count() / 8});
}

}  // namespace

Way direct_way(const Accuracy& accuracy, const Cloud& targets, const Cloud& sources) {
  const auto write = [](Script& script, Cloud own, const Cloud& others) {
    own.sort_in_space();
    std::vector<Vector> places;
    Indices shares;
    for (const uint32_t index : own.indices) {
      shares.insert(shares.end(), {static_cast<uint32_t>(places.size()), 0, 1});
      places.push_back(own.all[index]);
    }
    script.add_to_targets(own.indices,
                          {"add_values",
                           own.size(),
                           {script.upload(shares), sum_directly(script, places, others, true)},
                           {},
                           {1, 0}});
  };
  return {stage_cost + accuracy.pair * static_cast<double>((targets.size() + 64) * sources.size()),
          0, write};
}

Way far_way(const Accuracy& accuracy, Complex k, const Cloud& targets, const Cloud& sources) {
  const Vector centre = sources.bounds().middle();
  const Cloud some = targets.sample(1024);
  Vector direction{};
  for (int64_t n = 0; n < some.size(); ++n)
    direction = direction + (some[n] - centre) * (1 / length_of(some[n] - centre));
  Patch patch{.frame = Frame::along(centre, 2, direction, {}), .k = k};
  for (int64_t n = 0; n < targets.size(); ++n) {
    const Vector own = patch.frame(targets[n]);
    if (!(own[2] > length_of(own) / 2)) return {};
    patch.range.add(patch.coordinates(targets[n]));
  }
  Vector half{};
  double radius = 0;
  for (int64_t source = 0; source < sources.size(); ++source) {
    const Vector own = patch.frame(sources[source]);
    for (size_t n = 0; n < 3; ++n) half[n] = std::max(half[n], std::abs(own[n]));
    radius = std::max(radius, dot(own, own));
  }
  radius = std::sqrt(radius);
  const double nearness = radius * patch.range.high[2];
  if (!(nearness < 0.6)) return {};

  const double phase = size_of(k) / (1 - nearness / 2);
  const Vector spans = patch.range.sides() * 0.5;
  for (size_t n = 0; n < 2; ++n) {
    const double slope = std::max(-patch.range.low[n], patch.range.high[n]);
    const double width = std::min(half[n] + slope * half[2] / 2, radius);
    patch.nodes[n] =
        nodes_for(accuracy.digits, phase * width * spans[n], 0.8 * (1 - nearness) / spans[n]);
  }
  patch.nodes[2] = nodes_for(accuracy.digits, phase * radius * radius / 2 * spans[2],
                             0.8 * (1 - nearness) / (radius * spans[2]));
  const auto nodes =
      static_cast<double>(patch.nodes[0]) * static_cast<double>(patch.nodes[1] * patch.nodes[2]);
  Way way{3 * stage_cost +
          nodes * (1e5 + accuracy.pair * (0.6 * static_cast<double>(sources.size()) +
                                          0.1 * static_cast<double>(targets.size())))};
  if (std::ranges::max(patch.nodes) <= most_nodes) way.write = std::bind_front(write_far, patch);
  return way;
}

}  // namespace libcompute::core::fast
