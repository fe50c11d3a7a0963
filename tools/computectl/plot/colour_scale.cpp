#include "plot/colour_scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace computectl {
namespace {

// Lightness rises all the way, so that the order survives grey print and colour blindness.
Colour ramp(double share) {
  constexpr std::array<Colour, 5> stops{
      {{24, 16, 72}, {36, 84, 160}, {28, 152, 148}, {140, 204, 84}, {255, 240, 110}}};
  const double position = share * (stops.size() - 1);
  const size_t below = std::min(static_cast<size_t>(position), stops.size() - 2);
  return mixed(stops[below], stops[below + 1], position - static_cast<double>(below));
}

}  // namespace

double round_step(double gap) {
  const double power = std::pow(10.0, std::floor(std::log10(gap)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= gap) return factor * power;
  }
  return 10 * power;
}

double ColourScale::share(double value) const {
  if (logarithmic_) {
    const double decades = std::log10(high_) - std::log10(low_);
    return (std::log10(std::clamp(value, low_, high_)) - std::log10(low_)) / decades;
  }
  // Halves, since the whole range may overflow.
  const double half_range = high_ / 2 - low_ / 2;
  return half_range > 0 ? std::clamp((value / 2 - low_ / 2) / half_range, 0.0, 1.0) : 0.5;
}

Colour ColourScale::colour(double value) const {
  return std::isnan(value) ? missing_colour : ramp(share(value));
}

std::vector<double> ColourScale::ticks() const {
  constexpr int most = 8;
  const double low = logarithmic_ ? std::log10(low_) : low_;
  const double high = logarithmic_ ? std::log10(high_) : high_;
  const double step = round_step(std::max(high / most - low / most, logarithmic_ ? 1.0 : 0.0));
  std::vector<double> values;
  for (int n = 0; step > 0 && n <= most; ++n) {
    const double place = (std::ceil(low / step) + n) * step;
    values.push_back(logarithmic_ ? std::pow(10.0, place) : place);
  }
  return values;
}

void ColourScale::draw(Canvas& canvas, const Box& bar) const {
  if (low_ > high_) return;
  for (int y = 0; y < bar.height; ++y) {
    const Colour colour = ramp(low_ == high_ ? 0.5 : 1 - y / (bar.height - 1.0));
    canvas.fill({bar.left, bar.top + y, bar.width, 1}, colour);
  }
  canvas.frame(bar);

  // A narrow range far from zero needs more digits for its labels to differ.
  const double narrowness = std::max(std::abs(low_), std::abs(high_)) / (high_ - low_);
  const int digits =
      high_ > low_ ? 5 + static_cast<int>(std::clamp(std::log10(narrowness), 0., 12.)) : 9;
  const auto label = [&](double value) {
    const int y = bar.bottom() - 1 - static_cast<int>(std::lround(share(value) * (bar.height - 1)));
    canvas.fill({bar.right(), y, 6, 1}, ink);
    draw_text(canvas, fmt::format("{:.{}g}", value + 0.0, digits), bar.right() + 10, y);
  };
  label(low_);
  if (low_ == high_) return;
  label(high_);
  for (const double value : ticks()) {
    const double pixels_from_end = std::min(share(value), 1 - share(value)) * bar.height;
    if (pixels_from_end >= 18) label(value);
  }
}

}  // namespace computectl
