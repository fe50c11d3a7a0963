// The rows of `computectl bench` that a convolution's shapes name.
#include <fmt/ranges.h>

#include "bench/inputs.hpp"
#include "bench/rows.hpp"
#include "common/errors.hpp"
#include "formats/base/numbers.hpp"
#include "formats/base/text.hpp"

namespace computectl {
namespace {

using libcompute::Request;
using libcompute::View;

Shape shape_in(const std::string& name, const std::string& text) {
  Shape shape;
  for (const std::string& part : parts_of(text, 'x')) {
    const int64_t extent = parse_integer(part).value_or(0);
    if (extent < 1 || extent >> 40 != 0) {
      reject("the row '{}' has the size '{}'; write one as 101 or 4000x3000", name, text);
    }
    shape.push_back(extent);
  }
  return shape;
}

// The nearest of 8, 9, 10 and 12 times a power of two.
int64_t smooth_near(int64_t count) {
  const int64_t unit =
      std::max<int64_t>(static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(count))) / 8, 1);
  const std::array sizes{8 * unit, 9 * unit, 10 * unit, 12 * unit, 16 * unit};
  return *std::min_element(sizes.begin(), sizes.end(), [&](int64_t a, int64_t b) {
    return std::abs(a - count) < std::abs(b - count);
  });
}

// In `hot` data a few cells of 10^12 drown the rest.
BenchWork convolve_work(const std::string& data, const std::string& shape, Request request,
                        Shape cells, Shape taps, double size) {
  // A kernel that fills the grid grows with it, to sizes that need no padding either.
  const bool fills = taps == cells;
  for (int64_t& extent : cells) extent = scaled(extent, size, 1, static_cast<double>(cells.size()));
  if (fills && size != 1) std::ranges::transform(cells, cells.begin(), smooth_near);
  if (fills) taps = cells;
  const bool is_complex = data == "complex";
  const auto values = [&](const Shape& sides, uint64_t seed) {
    return random_array<float>(is_complex ? COMPUTE_COMPLEX64 : COMPUTE_FLOAT32, sides,
                               data == "hot" ? 0 : -1, 1, seed);
  };
  const Array grid = values(cells, 1);
  for (int64_t at = 0; at < grid.count() && data.starts_with("hot");
       at += 64 * View(COMPUTE_FLOAT32, taps).count() + 1)
    grid.values<float>()[at] = 1e12F;
  request.set("grid", grid).set("kernel", values(taps, 2));
  const std::string kind = is_complex ? "complex-" + shape
                           : shape == "circular" && taps.size() == 1 && cells.size() == 2 ? "rows"
                                                                                          : shape;
  const BenchWork work{fmt::format("{}, {} with {}", is_complex ? "complex, " + shape : shape,
                                   fmt::join(cells, "x"), fmt::join(taps, "x")),
                       kind,
                       {cells, taps},
                       {grid},
                       request};
  return data.empty() || is_complex ? work : as_call(work, shape);
}

}  // namespace

BenchRow convolution_row(const std::string& name) {
  std::vector<std::string> parts = parts_of(name, ':');
  const bool has_prefix =
      parts[0] == "complex" || parts[0] == "call" || parts[0] == "hot" || parts[0] == "hot-signed";
  const std::string data = has_prefix ? parts[0] : "";
  if (has_prefix) parts.erase(parts.begin());
  if (parts.size() != 3 && parts.size() != 4) {
    reject("the row '{}' must be SHAPE:GRID:KERNEL[:METHOD], as in same:4000x3000:129x129", name);
  }
  const bool is_edge = parts[0] == "nearest" || parts[0] == "reflect" || parts[0] == "mirror";
  Request request = Request("convolve").set_word(is_edge ? "edge" : "shape", parts[0]);
  if (parts.size() == 4) request.set_word("method", parts[3]);
  const Shape cells = shape_in(name, parts[1]);
  const Shape taps = shape_in(name, parts[2]);
  const auto make = [=](Limits& /*limits*/, double size) {
    return convolve_work(data, parts[0], request, cells, taps, size);
  };
  return {.name = name, .make = make, .has_library_mode = true};
}

}  // namespace computectl
