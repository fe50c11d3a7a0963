// The map of rivers. A pixel covers a square of cells, and shows their mean height and greatest
// flow.
#include <cmath>

#include "flow/flow.hpp"
#include "plot/canvas.hpp"

namespace computectl {
namespace {

constexpr int64_t most_pixels = 1400;
constexpr int64_t least_pixels = 700;

struct Pixel {
  double height = 0;
  int64_t cells = 0;  // Those with a height.
  double flow = 0;
  int64_t basin = 0;
};

class Pixels {
 public:
  explicit Pixels(const RiverMap& map) {
    const Shape shape = map.accumulation.array.shape();
    span = (std::ranges::max(shape) - 1) / most_pixels + 1;
    rows = (shape[0] - 1) / span + 1;
    columns = (shape[1] - 1) / span + 1;
    all.resize(rows * columns);
    const auto of = [&](int64_t row, int64_t column) -> Pixel& {
      return all[row / span * columns + column / span];
    };
    map.accumulation.for_cells([&](int64_t row, int64_t column, double flow) {
      Pixel& pixel = of(row, column);
      pixel.flow = std::max(pixel.flow, flow);
      if (map.heights == nullptr && flow > 0) ++pixel.cells;
    });
    if (map.basins != nullptr)
      map.basins->for_cells([&](int64_t row, int64_t column, double basin) {
        of(row, column).basin = std::llround(basin);
      });
    if (map.heights == nullptr) return;
    map.heights->for_cells([&](int64_t row, int64_t column, double height) {
      if (!std::isfinite(height) || height == map.nodata) return;
      Pixel& pixel = of(row, column);
      pixel.height += (height - pixel.height) / static_cast<double>(++pixel.cells);
    });
  }

  // The rise towards the east and the south, over two pixels.
  [[nodiscard]] std::array<double, 2> rise(int64_t y, int64_t x) const {
    const auto height = [&](int64_t v, int64_t u) {
      const Pixel& other = all[std::clamp<int64_t>(v, 0, rows - 1) * columns +
                               std::clamp<int64_t>(u, 0, columns - 1)];
      return (other.cells > 0 ? other : all[y * columns + x]).height;
    };
    return {height(y, x + 1) - height(y, x - 1), height(y + 1, x) - height(y - 1, x)};
  }

  int64_t span, rows, columns;
  std::vector<Pixel> all;
};

// Lit from the north-west. Slopes are scaled by their mean, so any relief shows.
std::vector<double> shading(const Pixels& pixels, double aspect) {
  const auto slope_at = [&](int64_t at) {
    const auto [east, south] = pixels.rise(at / pixels.columns, at % pixels.columns);
    return std::array{east, south * aspect};
  };
  double sum = 0;
  double count = 0;
  for (int64_t at = 0; at < std::ssize(pixels.all); ++at) {
    if (pixels.all[at].cells > 0) sum += std::hypot(slope_at(at)[0], slope_at(at)[1]), ++count;
  }
  const double scale = sum > 0 && std::isfinite(sum) ? 0.45 * count / sum : 0;
  std::vector<double> light(pixels.all.size());
  for (int64_t at = 0; at < std::ssize(light); ++at) {
    const auto [east, south] = slope_at(at);
    const double lit =
        (0.5 * scale * (east + south) + 0.707) / std::hypot(1, scale * east, scale * south);
    light[at] = lit > 0 ? std::min(lit, 1.0) : 0;
  }
  return light;
}

}  // namespace

std::string rivers_png(const RiverMap& map) {
  constexpr std::array<Colour, 6> tints{{{230, 159, 0},
                                         {0, 158, 115},
                                         {204, 121, 167},
                                         {213, 94, 0},
                                         {240, 228, 66},
                                         {130, 100, 200}}};
  const Pixels pixels(map);
  const double aspect = map.cell_size[0] / map.cell_size[1];
  const std::vector<double> light = shading(pixels, aspect);
  const double zoom = std::ceil(static_cast<double>(least_pixels) /
                                static_cast<double>(std::max(pixels.rows, pixels.columns)));
  const std::array<double, 2> size{zoom * std::clamp(aspect, 1.0, 4.0),
                                   zoom * std::clamp(1 / aspect, 1.0, 4.0)};
  const auto edge = [&](size_t axis, int64_t pixel) {
    return static_cast<int>(size[axis] * static_cast<double>(pixel));
  };
  Canvas canvas(edge(0, pixels.columns), edge(1, pixels.rows));

  const double greatest = std::ranges::max(pixels.all, {}, &Pixel::flow).flow;
  // A river drains a thousandth of the grid, and at least a few cells.
  const double least = std::min(
      std::max(static_cast<double>(map.accumulation.array.count()) / 1000, 8.0), greatest / 4);
  for (int64_t at = 0; at < std::ssize(light); ++at) {
    const Pixel& pixel = pixels.all[at];
    if (pixel.cells == 0) continue;
    Colour colour = mixed({70, 66, 60}, {255, 252, 244}, light[at]);
    if (pixel.basin > 0) colour = mixed(colour, tints[(pixel.basin - 1) % tints.size()], 0.35);
    if (pixel.flow > least)
      colour = mixed({90, 170, 235}, {0, 45, 160},
                     std::log(pixel.flow / least) / std::log(greatest / least));
    const auto [y, x] = std::div(at, pixels.columns);
    canvas.fill({edge(0, x), edge(1, y), edge(0, x + 1) - edge(0, x), edge(1, y + 1) - edge(1, y)},
                colour);
  }
  for (const Cell& cell : map.points) {
    const Point centre{edge(0, cell[1] / pixels.span) + size[0] / 2,
                       edge(1, cell[0] / pixels.span) + size[1] / 2};
    canvas.line(centre, centre, 13, {255, 255, 255});
    canvas.line(centre, centre, 9, {200, 20, 20});
  }
  return canvas.png();
}

}  // namespace computectl
