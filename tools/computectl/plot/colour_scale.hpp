// The colours of values, and the labelled bar that explains them.
#pragma once

#include "plot/canvas.hpp"

namespace computectl {

// A grey, which the scale never passes through.
constexpr Colour missing_colour{200, 200, 200};

class ColourScale {
 public:
  // The ends are finite, or low > high where there is no value to show. The scale is logarithmic
  // for positive values whose mean lies so low that a linear one would show only their peak.
  ColourScale(double low, double high, double mean)
      : low_(low), high_(high), logarithmic_(low > 0 && mean < high / 50) {}

  [[nodiscard]] bool is_logarithmic() const { return logarithmic_; }
  // From 0 at the lowest value to 1 at the highest.
  [[nodiscard]] double share(double value) const;
  // NaN is missing.
  [[nodiscard]] Colour colour(double value) const;

  // The labels go to the right of `bar`.
  void draw(Canvas& canvas, const Box& bar) const;

 private:
  // Round values, some of which may lie beyond the ends.
  [[nodiscard]] std::vector<double> ticks() const;

  double low_;
  double high_;
  bool logarithmic_;
};

// The least of 1, 2 or 5 times a power of ten that is at least `gap`.
double round_step(double gap);

}  // namespace computectl
