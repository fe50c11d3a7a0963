#include "support/support.hpp"

using namespace tests;

namespace {

// Few distinct heights give flats and ties.
Array terrain(const Shape& shape, unsigned seed, compute_dtype dtype = COMPUTE_FLOAT32) {
  Array grid = random_array(dtype, shape, -8, 8, seed);
  std::mt19937 bits(seed);
  const auto roughen = [&](auto cells) {
    for (auto& cell : cells) {
      if (seed % 2 == 0) cell = std::trunc(cell);
      if (bits() % 100 < seed % 5 * 10) cell = NAN;
    }
  };
  dtype == COMPUTE_FLOAT32 ? roughen(grid.values<float>()) : roughen(grid.values<double>());
  return grid;
}

Array transposed(const Array& grid) {
  const Array other = reordered(grid, Order::fortran);
  Array result(grid.dtype(), {grid.shape()[1], grid.shape()[0]});
  std::copy(other.memory().begin(), other.memory().end(), result.memory().begin());
  return result;
}

void check_centre(const std::vector<int32_t>& middle, const FillOptions& options,
                  const std::vector<int32_t>& expected) {
  const auto grid_with = [](const std::vector<int32_t>& two) {
    return array_of<int32_t>({3, 4},
                             {250, 260, 265, 270, 240, two[0], two[1], 210, 230, 220, 225, 205});
  };
  for (const Call& call : {on_device(), on_reference()}) {
    CHECK(same_bits(fill(call, grid_with(middle), options), grid_with(expected)));
  }
}

}  // namespace

TEST_CASE("grids that other tools have got wrong") {
  check_centre({-1, 100}, {.nodata = -1}, {-1, 100});
  check_centre({-1, 100}, {.nodata = -1, .holes = Holes::wall}, {-1, 205});
  check_centre({200, 200}, {.nodata = -1, .neighbours = 4}, {210, 210});
  check_centre({200, 200}, {.nodata = -1}, {205, 205});
}

TEST_CASE("the device equals Priority-Flood, and the result has a fill's properties") {
  std::mt19937 bits(1);
  for (unsigned seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    const Shape shape{1 + static_cast<int64_t>(bits() % 70), 1 + static_cast<int64_t>(bits() % 70)};
    FillOptions options{.neighbours = seed % 3 == 0 ? 4 : 8};
    const bool wide = seed % 7 == 0;
    if (seed % 4 >= 2 && !wide) options.holes = Holes::wall;
    const Array grid = terrain(shape, seed, wide ? COMPUTE_FLOAT64 : COMPUTE_FLOAT32);
    const Call call = on_device(seed % 11 == 0 ? "nvidia,launch_log2=8" : "");
    const Result filled = fill(call, grid, options);
    const Result expected = fill(on_reference(), grid, options);
    CHECK(same_bits(filled, expected));
    CHECK(filled.report.cells_unreached == expected.report.cells_unreached);
    CHECK(same_bits(fill(call, filled, options), filled));
    CHECK(same_bits(fill(call, transposed(grid), options), transposed(filled)));
    CHECK(same_bits(fill(call, reordered(grid, Order::fortran), options), filled));
    const auto before = as_complex(grid);
    const auto after = as_complex(filled);
    CHECK(std::equal(before.begin(), before.end(), after.begin(), [](auto z, auto w) {
      return std::isnan(z.real()) ? std::isnan(w.real()) : w.real() >= z.real();
    }));
  }
}

TEST_CASE("grids of many tiles, with ties and holes, equal Priority-Flood") {
  for (const Shape& shape : {Shape{131, 517}, Shape{128, 512}, Shape{1000, 3}, Shape{3, 1025}}) {
    const Array grid = random_array(COMPUTE_FLOAT32, shape, 0, 50, 1);
    for (float& cell : grid.values<float>()) cell = cell < 0.005F ? NAN : std::floor(cell);
    for (const int32_t neighbours : {4, 8}) {
      INFO(shape[0] << " rows, " << neighbours << " neighbours");
      CHECK(same_bits(fill(on_device("launch_log2=14"), grid, {.neighbours = neighbours}),
                      fill(on_reference(), grid, {.neighbours = neighbours})));
    }
  }
}

TEST_CASE("with an epsilon every inner cell has a strictly lower neighbour, however small it is") {
  for (const double epsilon : {0.25, 1e-5, 1e-60}) {
    const Array grid = terrain({40, 50}, 10);
    for (float& cell : grid.values<float>()) cell += 1000;
    const Result filled = fill(on_device(), grid, {.epsilon = epsilon});
    const Result lowest = stencil(on_device(), filled);
    int64_t flat = 0;
    for (int n = 0; n < 38 * 48; ++n) {
      const int i = (1 + n / 48) * 50 + 1 + n % 48;
      flat += lowest.values<float>()[i] < filled.values<float>()[i] &&
                      filled.values<float>()[i] >= grid.values<float>()[i]
                  ? 0
                  : 1;
    }
    CHECK(flat == 0);
  }
  CHECK(fill(on_device(), array_of<int16_t>({1, 1}, {3}), {.epsilon = 1}).dtype() ==
        COMPUTE_FLOAT64);
}

TEST_CASE("given outlets replace the edge, and the report counts the water") {
  const Array grid = array_of<float>({1, 7}, {5, 1, 3, 9, 2, NAN, 0});
  const Array depth(COMPUTE_FLOAT64, {1, 7});
  const Array outlets = array_of<double>({1, 7}, {1, 0, 0, 0, 0, 0, 0});
  for (const Call& call : {on_device(), on_reference()}) {
    const Result filled = fill(call, grid, {.outlets = outlets, .depth = depth});
    CHECK(same_bits(filled, array_of<float>({1, 7}, {5, 5, 5, 9, 9, NAN, 0})));
    CHECK(same_bits(depth, array_of<double>({1, 7}, {0, 4, 2, 0, 7, NAN, 0})));
    CHECK(filled.report.cells_raised == 3);
    CHECK(filled.report.cells_unreached == 1);
    CHECK(filled.report.greatest_depth == 7);
    CHECK(filled.report.volume == 13);
  }
}

TEST_CASE("one long chain, of cells or of pits, is followed to its end") {
  const int64_t length = 200000;
  const Array outlets = array_of({1, length}, std::vector<uint8_t>(length));
  outlets.values<uint8_t>()[0] = 1;
  for (const int64_t bump : {0, 3}) {
    const Array grid(COMPUTE_FLOAT32, {1, length});
    for (int64_t i = 0; i < length; ++i)
      grid.values<float>()[i] = static_cast<float>(i + i % 2 * bump);
    CHECK(same_bits(fill(on_device(), grid, {.outlets = outlets}),
                    fill(on_reference(), grid, {.outlets = outlets})));
  }
}

TEST_CASE("narrow and unsigned integers are exact at both ends of their range") {
  const Array bowl = array_of<uint8_t>({3, 3}, {255, 255, 255, 255, 0, 255, 255, 255, 254});
  CHECK(fill(on_device(), bowl).values<uint8_t>()[4] == 254);
}

TEST_CASE("bad input is refused by name") {
  const Array grid = terrain({3, 4}, 0);
  check_refused("epsilon is -1", [&] { fill(on_device(), grid, {.epsilon = -1}); });
  check_refused("neighbours is 6", [&] { fill(on_device(), grid, {.neighbours = 6}); });
  check_refused("outlets has shape (4, 3)",
                [&] { fill(on_device(), grid, {.outlets = transposed(grid)}); });
  check_refused("depth has type float32; the result has type float64",
                [&] { fill(on_device(), grid, {.depth = grid}); });
}
