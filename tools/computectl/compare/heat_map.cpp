// Pictures of magnitudes, for the HTML report.
#include <fmt/format.h>

#include <array>
#include <cmath>

#include "compare/compare.hpp"
#include "plot/canvas.hpp"

namespace computectl {
namespace {

using namespace libcompute;

constexpr int64_t max_side = 160;
// The palette: zero, then the ramp, then a NaN or an infinity.
constexpr int ramp_steps = 62;
constexpr std::array<Colour, 4> heat_ramp{
    {{255, 232, 160}, {245, 150, 60}, {190, 40, 60}, {50, 10, 60}}};
constexpr Colour zero_colour{238, 241, 245};
constexpr Colour non_finite_colour{0, 160, 255};

Colour colour_of(int index) {
  if (index == 0) return zero_colour;
  if (index > ramp_steps) return non_finite_colour;
  const double place = (index - 1) * (heat_ramp.size() - 1.0) / ramp_steps;
  const auto stop = static_cast<size_t>(place);
  return mixed(heat_ramp[stop], heat_ramp[stop + 1], place - static_cast<double>(stop));
}

std::string base64(const std::string& bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    uint32_t group = 0;
    for (size_t i = at; i < at + 3; ++i)
      group = group << 8 | (i < bytes.size() ? static_cast<uint8_t>(bytes[i]) : 0);
    for (size_t i = 0; i < 4; ++i)
      text += at + i <= bytes.size() ? digits[group >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

// An <img> of palette indices, row by row from the top. A BMP needs only a header, where a PNG
// would need a library on a host that may have none.
std::string image(const std::vector<int>& pixels, int64_t width, const char* style) {
  const int64_t height = std::ssize(pixels) / width;
  const int64_t pitch = (width + 3) / 4 * 4;
  constexpr int64_t colours = ramp_steps + 2;
  constexpr int64_t start = 54 + 4 * colours;
  std::string bmp = "BM";
  const auto put = [&](std::initializer_list<int64_t> words) {
    for (const int64_t word : words) {
      for (int byte = 0; byte < 4; ++byte) bmp += static_cast<char>(word >> (8 * byte));
    }
  };
  constexpr int64_t one_plane_of_bytes = 1 | 8 << 16;
  put({start + pitch * height, 0, start, 40, width, -height, one_plane_of_bytes, 0, 0, 0, 0,
       colours, 0});
  for (int index = 0; index < colours; ++index) {
    const Colour c = colour_of(index);
    put({c[0] << 16 | c[1] << 8 | c[2]});
  }
  for (int64_t at = 0; at < pitch * height; ++at) {
    bmp += static_cast<char>(at % pitch < width ? pixels[at / pitch * width + at % pitch] : 0);
  }
  return fmt::format(R"(<img class="{}" alt="" src="data:image/bmp;base64,{}">)", style,
                     base64(bmp));
}

}  // namespace

std::string heat_map(const Array& a, const View& b, const std::string& caption) {
  const Array sizes(COMPUTE_FLOAT64, a.shape());
  compare(a, b, {.differences = sizes});
  const auto values = sizes.values<double>();

  // The last axis runs across, and all others down. A vector is wrapped into rows.
  const bool wrapped = a.shape().size() < 2;
  const int64_t columns =
      wrapped ? static_cast<int64_t>(std::ceil(std::sqrt(a.count()))) : a.shape().back();
  const int64_t rows = (a.count() + columns - 1) / columns;
  const int64_t width = std::min(columns, max_side);
  const int64_t height = std::min(rows, max_side);
  double largest = 0;
  for (const double value : values)
    largest = std::isfinite(value) ? std::max(largest, value) : largest;
  std::vector<int> pixels(width * height);
  for (int64_t i = 0; i < a.count(); ++i) {
    if (values[i] == 0) continue;
    const int shade = std::isfinite(values[i])
                          ? 1 + static_cast<int>(values[i] / largest * (ramp_steps - 1))
                          : ramp_steps + 1;
    int& pixel = pixels[i / columns * height / rows * width + i % columns * width / columns];
    pixel = std::max(pixel, shade);
  }

  std::vector<int> scale(ramp_steps + 1);
  for (int index = 0; index <= ramp_steps; ++index) scale[index] = index;
  return fmt::format(
      "<figure><figcaption>{} <small>{} &times; {}{}</small></figcaption>{}"
      "<div class=\"scale\">0 {} {:.3g}</div></figure>",
      caption, rows, columns, wrapped ? ", wrapped" : "", image(pixels, width, "map"),
      image(scale, std::ssize(scale), "ramp"), largest);
}

std::string heat_map(const Array& a, const std::string& caption) {
  static const std::complex<double> zero;
  compute_array zeros = View::strided(&zero, a.shape(), Shape(a.shape().size())).raw();
  zeros.dtype = a.dtype();
  return heat_map(a, View(zeros), caption);
}

}  // namespace computectl
