#include "plot/plot.hpp"

#include <cmath>

#include "plot/canvas.hpp"
#include "plot/colour_scale.hpp"
#include "plot/slice.hpp"

namespace computectl {
namespace {

// In pixels.
constexpr int longest_side = 720;
constexpr int shortest_side = 120;
constexpr int curve_height = 400;
constexpr int shortest_bar = 240;

struct Range {
  double low = INFINITY;
  double high = -INFINITY;
  double sum = 0;
  double count = 0;
  bool has_missing = false;

  void include(double value) {
    has_missing = has_missing || std::isnan(value);
    if (!std::isfinite(value)) return;
    low = std::min(low, value);
    high = std::max(high, value);
    sum += value;
    count += 1;
  }
};

// The cells [first, last) that one of `pixels` covers; at least one.
std::pair<int64_t, int64_t> cells_under(int pixel, int pixels, int64_t cells) {
  const int64_t first = pixel * cells / pixels;
  return {first, std::max(first + 1, (pixel + 1) * cells / pixels)};
}

// A pixel shows the mean of its valid cells, since picking one would turn fine fringes into coarse.
double pixel_value(const Slice& slice, const Box& area, int x, int y) {
  const auto [top, bottom] = cells_under(y, area.height, slice.rows);
  const auto [left, right] = cells_under(x, area.width, slice.columns);
  double sum = 0;
  double count = 0;
  for (int64_t row = top; row < bottom; ++row) {
    for (int64_t column = left; column < right; ++column) {
      const double value = slice.at(row, column);
      sum += std::isnan(value) ? 0 : value;
      count += std::isnan(value) ? 0 : 1;
    }
  }
  return count == 0 ? NAN : sum / count;
}

void draw_map(Canvas& canvas, const Box& area, const Slice& slice, const ColourScale& scale) {
  for (int y = 0; y < area.height; ++y) {
    for (int x = 0; x < area.width; ++x) {
      canvas.fill({area.left + x, area.top + y, 1, 1},
                  scale.colour(pixel_value(slice, area, x, y)));
    }
  }
}

// The colour bar is level with the curve, so its labels are the vertical axis too.
void draw_curve(Canvas& canvas, const Box& area, const Slice& slice, const ColourScale& scale) {
  const int places = static_cast<int>(std::min<int64_t>(slice.columns, area.width));
  const double spacing = static_cast<double>(area.width) / std::max(places, 1);
  std::optional<Point> previous;
  for (int place = 0; place < places; ++place) {
    const auto [first, last] = cells_under(place, places, slice.columns);
    Range range;
    for (int64_t i = first; i < last; ++i) range.include(slice.at(0, i));
    if (range.low > range.high) {
      const auto left = static_cast<int>(place * spacing);
      const int width = static_cast<int>((place + 1) * spacing) - left;
      canvas.fill({area.left + left, area.top, width, area.height}, missing_colour);
      previous.reset();
      continue;
    }
    for (const double value : {range.low, range.high}) {
      const Point point{area.left + (place + 0.5) * spacing,
                        area.bottom() - 1 - scale.share(value) * (area.height - 1)};
      if (previous) canvas.line(*previous, point, 1, ink);
      canvas.line(point, point, spacing >= 6 ? 7 : 3, scale.colour(value));
      previous = point;
    }
  }
}

// Calls `mark` with round indices at least `gap` pixels apart, and the pixel of each.
template <class Mark>
void for_ticks(int64_t cells, int pixels, int gap, const Mark& mark) {
  const double cells_per_pixel = static_cast<double>(cells) / pixels;
  const auto step = static_cast<int64_t>(round_step(std::max(gap * cells_per_pixel, 1.0)));
  for (int64_t cell = 0; cell < cells; cell += step) {
    mark(std::to_string(cell),
         static_cast<int>((static_cast<double>(cell) + 0.5) / cells_per_pixel));
  }
}

int width_of(int64_t number) {
  return static_cast<int>(std::to_string(number).size()) * letter_width;
}

void draw_axes(Canvas& canvas, const Box& area, const Slice& slice) {
  canvas.frame(area);
  for_ticks(slice.columns, area.width, width_of(slice.columns) + 36,
            [&](const std::string& label, int x) {
              canvas.fill({area.left + x, area.bottom(), 1, 6}, ink);
              draw_text(canvas, label, area.left + x, area.bottom() + 18, Align::centre);
            });
  draw_text(canvas, slice.rows == 1 ? "index" : "column", area.left + area.width / 2,
            area.bottom() + 42, Align::centre);
  if (slice.rows == 1) return;
  for_ticks(slice.rows, area.height, 48, [&](const std::string& label, int y) {
    canvas.fill({area.left - 6, area.top + y, 6, 1}, ink);
    draw_text(canvas, label, area.left - 12, area.top + y, Align::right);
  });
  draw_text(canvas, "row", area.left - 12, area.top - 22, Align::right);
}

// Cells are square unless that would make a sliver.
Box area_for(const Slice& slice) {
  Box area{std::max(width_of(slice.rows), 3 * letter_width) + 28, 68, longest_side, curve_height};
  if (slice.rows == 1) return area;
  const int64_t longest = std::max(slice.rows, slice.columns);
  // Whole pixels to a cell, where cells are large enough for uneven ones to show.
  const int64_t side =
      longest <= longest_side / 2 ? longest_side / longest * longest : longest_side;
  area.width = std::max(static_cast<int>(side * slice.columns / longest), shortest_side);
  area.height = std::max(static_cast<int>(side * slice.rows / longest), shortest_side);
  return area;
}

}  // namespace

std::string plot_png(const Array& array, const PlotOptions& options) {
  const Slice slice(array, options);
  Range range;
  for (int64_t row = 0; row < slice.rows; ++row) {
    for (int64_t column = 0; column < slice.columns; ++column) range.include(slice.at(row, column));
  }
  const ColourScale scale(range.low, range.high, range.sum / range.count);
  const Box area = area_for(slice);
  const Box bar{area.right() + 32, area.top, 24, std::max(area.height, shortest_bar)};
  Canvas canvas(std::max(bar.right() + 18 * letter_width, 600), bar.bottom() + 64);

  (slice.rows == 1 ? draw_curve : draw_map)(canvas, area, slice, scale);
  draw_axes(canvas, area, slice);
  scale.draw(canvas, bar);
  const std::string remark = array.count() == 0    ? ": no cells"
                             : slice.index.empty() ? ""
                                                   : ", slice " + slice.index;
  draw_text(canvas, options.title + remark, area.left, 22);
  if (range.low <= range.high) {
    const std::string quantity = is_complex(array.dtype()) ? "intensity |E|^2" : "value";
    draw_text(canvas, quantity + (scale.is_logarithmic() ? ", log" : ""), bar.left, bar.top - 22);
  }
  if (range.has_missing) {
    const Box swatch{bar.left, bar.bottom() + 24, bar.width, 16};
    canvas.fill(swatch, missing_colour);
    canvas.frame(swatch);
    draw_text(canvas, "missing", swatch.right() + 10, swatch.top + 8);
  }
  return canvas.png();
}

}  // namespace computectl
