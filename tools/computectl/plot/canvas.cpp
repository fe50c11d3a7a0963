#include "plot/canvas.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace computectl {

Colour mixed(Colour a, Colour b, double share) {
  for (size_t i = 0; i < a.size(); ++i) {
    a[i] = static_cast<uint8_t>(std::lround(a[i] + share * (b[i] - a[i])));
  }
  return a;
}

Canvas::Canvas(int width, int height)
    : width_(width), height_(height), pixels_(width * height, Colour{255, 255, 255}) {}

void Canvas::blend(int x, int y, Colour colour, double share) {
  if (x < 0 || x >= width_ || y < 0 || y >= height_ || share <= 0) return;
  Colour& pixel = pixels_[y * width_ + x];
  pixel = mixed(pixel, colour, std::min(share, 1.0));
}

void Canvas::fill(const Box& box, Colour colour) {
  for (int y = box.top; y < box.bottom(); ++y) {
    for (int x = box.left; x < box.right(); ++x) blend(x, y, colour, 1);
  }
}

void Canvas::frame(const Box& box) {
  for (const int y : {box.top - 1, box.bottom()}) fill({box.left - 1, y, box.width + 2, 1}, ink);
  for (const int x : {box.left - 1, box.right()}) fill({x, box.top, 1, box.height}, ink);
}

void Canvas::line(Point from, Point to, double thickness, Colour colour) {
  const Point along{to.x - from.x, to.y - from.y};
  const double length_squared = std::max(along.x * along.x + along.y * along.y, 1e-9);
  const auto low = [&](double a, double b) { return static_cast<int>(std::min(a, b) - thickness); };
  const auto high = [&](double a, double b) {
    return static_cast<int>(std::max(a, b) + thickness);
  };
  for (int y = low(from.y, to.y); y <= high(from.y, to.y); ++y) {
    for (int x = low(from.x, to.x); x <= high(from.x, to.x); ++x) {
      const Point off{x - from.x, y - from.y};
      const double share = std::clamp((off.x * along.x + off.y * along.y) / length_squared, 0., 1.);
      const double distance = std::hypot(off.x - share * along.x, off.y - share * along.y);
      blend(x, y, colour, thickness / 2 + 0.5 - distance);
    }
  }
}

std::string Canvas::png() const {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(width_),
                  .height = static_cast<png_uint_32>(height_),
                  .format = PNG_FORMAT_RGB};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels_.data(), 0, nullptr) == 0) {
    throw std::runtime_error(std::string("cannot draw the plot: ") + image.message);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace computectl
