// An RGB picture, with the few ways of drawing that plots need. y grows downwards.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace computectl {

using Colour = std::array<uint8_t, 3>;

constexpr Colour ink{30, 30, 30};

struct Point {
  double x, y;
};

struct Box {
  int left, top, width, height;

  [[nodiscard]] int right() const { return left + width; }
  [[nodiscard]] int bottom() const { return top + height; }
};

class Canvas {
 public:
  // Starts white. What is drawn outside it is dropped.
  Canvas(int width, int height);

  void fill(const Box& box, Colour colour);
  // One pixel wide, around the box.
  void frame(const Box& box);
  // With round ends and smoothed edges.
  void line(Point from, Point to, double thickness, Colour colour);

  [[nodiscard]] std::string png() const;

 private:
  void blend(int x, int y, Colour colour, double share);

  int width_;
  int height_;
  std::vector<Colour> pixels_;
};

// From `a` at share 0 to `b` at share 1.
Colour mixed(Colour a, Colour b, double share);

constexpr int letter_width = 12;

enum class Align { left, centre, right };

// `y` is the height of the text's middle. Letters are drawn as capitals.
void draw_text(Canvas& canvas, std::string_view text, int x, int y, Align align = Align::left);

}  // namespace computectl
