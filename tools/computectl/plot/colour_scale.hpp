// The colours of values, and the labelled bar that explains them.
#pragma once

#include "plot/canvas.hpp"

namespace computectl {

// A grey, which the scale never passes through.
constexpr Colour missing_colour{200, 200, 200};

class ColourScale {
 public:
  // Both finite, or low > high where there is no value to show.
  ColourScale(double low, double high) : low_(low), high_(high) {}

  // From 0 at the lowest value to 1 at the highest.
  [[nodiscard]] double share(double value) const;
  // NaN is missing.
  [[nodiscard]] Colour colour(double value) const;

  // The labels go to the right of `bar`.
  void draw(Canvas& canvas, const Box& bar) const;

 private:
  double low_;
  double high_;
};

// The least of 1, 2 or 5 times a power of ten that is at least `gap`.
double round_step(double gap);

}  // namespace computectl
