#include <bit>

#include "support/support.hpp"

using namespace tests;

namespace {

template <class T>
void check_gives(const Shape& shape, const std::vector<T>& grid, const std::vector<T>& expected,
                 const StencilOptions& options = {}) {
  for (const Call& call : {on_device(), on_reference()}) {
    CHECK(same_bits(stencil(call, array_of(shape, grid), options), array_of(shape, expected)));
  }
}

// The index, moved one period or reflection at a time, or -1.
int64_t inside(int64_t i, int64_t n, Edge edge) {
  while (i < 0 || i >= n) {
    if (edge == Edge::ignore || edge == Edge::constant) return -1;
    if (edge == Edge::nearest) return i < 0 ? 0 : n - 1;
    i = edge == Edge::wrap ? i + (i < 0 ? n : -n) : (i < 0 ? -1 : 2 * n - 1) - i;
  }
  return i;
}

Array naive_minimum(const Array& grid, const Array& mask, const StencilOptions& options) {
  const Shape n = grid.shape();
  const Shape k = mask.shape();
  const auto cells = grid.values<float>();
  const auto counts = mask.values<uint8_t>();
  const float beyond =
      options.edge == Edge::constant ? static_cast<float>(options.edge_value) : NAN;
  Array out(COMPUTE_FLOAT32, n);
  for (int64_t i = 0; i < std::ssize(cells); ++i) {
    float least = NAN;
    for (int64_t j = 0; j < std::ssize(counts) && !std::isnan(cells[i]); ++j) {
      const int64_t y = inside(i / n[1] + j / k[1] - k[0] / 2, n[0], options.edge);
      const int64_t x = inside(i % n[1] + j % k[1] - k[1] / 2, n[1], options.edge);
      if (counts[j] != 0) least = std::fmin(least, y < 0 || x < 0 ? beyond : cells[y * n[1] + x]);
    }
    out.values<float>()[i] = least;
  }
  return out;
}

// A third of the cells are 0, to serve as missing.
Array any_bits(compute_dtype dtype, const Shape& shape, std::mt19937& bits) {
  Array grid(dtype, shape);
  const size_t size = compute_dtype_size(dtype);
  for (size_t at = 0; at < grid.memory().size(); at += size) {
    const bool missing = bits() % 3 == 0;
    for (std::byte& byte : grid.memory().subspan(at, size))
      byte = static_cast<std::byte>(missing ? 0 : bits());
  }
  return grid;
}

}  // namespace

TEST_CASE("the centre is left out, and rows do not wrap") {
  check_gives<float>({3, 4}, {9, 8, 7, 1, 2, 6, 5, 9, 9, 9, 9, 9},
                     {2, 2, 1, 5, 6, 2, 1, 1, 2, 2, 5, 5});
}

TEST_CASE("missing cells stay missing and are ignored as neighbours") {
  const auto odd_nan = std::bit_cast<float>(0xffc12345U);
  check_gives<float>({1, 6}, {3, odd_nan, 5, 4, -99, 7}, {-99, NAN, 4, 5, -99, -99},
                     {.nodata = -99});
  check_gives<float>({1, 3}, {3, odd_nan, 5}, {NAN, NAN, NAN});
  check_gives<float>({1, 4}, {-0.0F, 5, 6, 0}, {-0.0F, 6, 5, 0}, {.nodata = 0});
}

TEST_CASE("-0 is less than +0, and infinities are values") {
  check_gives<float>({1, 5}, {0, 1, -0.0F, 1, 0}, {1, -0.0F, 1, -0.0F, 1});
  check_gives<float>({1, 5}, {0, -1, -0.0F, -1, 0}, {-1, 0, -1, 0, -1}, {.maximum = true});
  check_gives<float>({1, 3}, {1, INFINITY, -INFINITY}, {INFINITY, -INFINITY, INFINITY});
}

TEST_CASE("integer grids are exact over their whole range") {
  check_gives<int64_t>({1, 3}, {INT64_MAX - 1, INT64_MAX, INT64_MIN},
                       {INT64_MAX, INT64_MIN, INT64_MAX});
  check_gives<uint8_t>({1, 5}, {255, 254, 7, 200, 7}, {254, 255, 7, 7, 7}, {.nodata = 7});
  check_gives<uint8_t>({1, 1}, {5}, {0}, {.maximum = true});
}

TEST_CASE("a float32 grid's nodata may be written with eight digits") {
  const float lowest = std::numeric_limits<float>::lowest();
  const Array grid = array_of<float>({1, 3}, {lowest, 2, 3});
  CHECK(vector_of<float>(stencil(on_device(), grid, {.nodata = -3.4028235e38})) ==
        std::vector<float>{lowest, 3, 2});
  Call wide = on_reference();
  wide.precision = Precision::float64;
  CHECK(vector_of<double>(stencil(wide, grid, {.nodata = -3.4028235e38})) ==
        std::vector<double>{lowest, 3, 2});
}

TEST_CASE("any size, order and schedule gives the reference's bits") {
  std::mt19937 bits(1);
  for (unsigned seed = 0; seed < 40; ++seed) {
    const Shape shape{1 + static_cast<int64_t>(bits() % 40), 1 + static_cast<int64_t>(bits() % 40)};
    const Array grid = random_array(COMPUTE_FLOAT32, shape, -5, 5, seed);
    for (float& cell : grid.values<float>()) cell = bits() % 4 == 0 ? NAN : cell;
    const Result expected = stencil(on_reference(), grid);
    for (const char* profile : {"", "run=16", "nvidia,launch_log2=4"}) {
      CHECK(same_bits(stencil(on_device(profile), grid), expected));
    }
    CHECK(same_bits(stencil(on_device(), reordered(grid, Order::fortran)), expected));
  }
}

TEST_CASE("rows of many vectors are exact for every width of cell, with missing cells") {
  std::mt19937 bits(1);
  for (const compute_dtype dtype : {COMPUTE_INT8, COMPUTE_UINT16, COMPUTE_UINT32, COMPUTE_FLOAT32,
                                    COMPUTE_INT64, COMPUTE_FLOAT64}) {
    for (const int64_t columns : {63, 64, 65, 16401}) {
      INFO(std::string(compute_dtype_name(dtype)) << ", " << columns << " columns");
      const Array grid = any_bits(dtype, {35, columns}, bits);
      const StencilOptions options{.maximum = dtype == COMPUTE_UINT16, .nodata = 0};
      CHECK(same_bits(stencil(on_device(), grid, options), stencil(on_reference(), grid, options)));
    }
  }
}

TEST_CASE("every edge rule, window and footprint equals a naive loop") {
  std::mt19937 bits(1);
  const auto up_to = [&](int64_t most) { return 1 + static_cast<int64_t>(bits() % most); };
  for (unsigned seed = 0; seed < 150; ++seed) {
    // Small groups or runs cap the first pass at 4x4, so that a few kernels serve every window.
    const Shape shape{2 + up_to(30), 2 + up_to(30)};
    const Array grid = random_array(COMPUTE_FLOAT32, shape, -5, 5, seed);
    for (float& cell : grid.values<float>()) cell = bits() % 5 == 0 ? NAN : cell;
    StencilOptions options{.edge = static_cast<Edge>(seed % 5), .edge_value = -4.875};
    const int64_t most = seed % 7 == 0 ? 90 : 12;
    Array mask(COMPUTE_UINT8, {3 + up_to(most), 3 + up_to(most)});
    for (uint8_t& cell : mask.values<uint8_t>()) cell = seed % 3 != 0 || bits() % 4 == 0;
    mask.values<uint8_t>()[0] = 1;
    if (seed % 3 == 0) options.footprint = mask;
    if (seed % 3 != 0) options.window = {mask.shape()[0], mask.shape()[1]};
    CAPTURE(seed);
    const Array expected = naive_minimum(grid, mask, options);
    for (const Call& call : {on_device("run=0,group=16,launch_log2=6"),
                             on_device("run=16,stencil.rows=1,launch_log2=6"), on_reference()}) {
      CHECK(same_bits(
          stencil(call, reordered(grid, seed % 2 == 0 ? Order::c : Order::fortran), options),
          expected));
    }
  }
}

TEST_CASE("windows on integer grids, across many tiles") {
  const Array grid(COMPUTE_INT16, {300, 700});
  std::mt19937 bits(1);
  for (int16_t& cell : grid.values<int16_t>())
    cell = static_cast<int16_t>(bits() % 9 == 0 ? 7 : bits());
  for (const std::array<int64_t, 2> window : {std::array<int64_t, 2>{1, 2}, {32, 32}, {33, 150}}) {
    const StencilOptions options{.maximum = true, .nodata = 7, .window = window};
    const Result expected = stencil(on_reference(), grid, options);
    for (const char* profile : {"", "run=0"})
      CHECK(same_bits(stencil(on_device(profile), grid, options), expected));
  }
}

TEST_CASE(
    "windows and footprints are exact over several of the CPU's tiles, for every width of cell") {
  std::mt19937 bits(1);
  int edge = 0;
  for (const compute_dtype dtype :
       {COMPUTE_INT8, COMPUTE_UINT16, COMPUTE_INT32, COMPUTE_FLOAT32, COMPUTE_FLOAT64}) {
    INFO(std::string(compute_dtype_name(dtype)));
    const Array grid = any_bits(dtype, {70, 4231}, bits);
    const StencilOptions common{
        .maximum = edge == 1, .nodata = 0, .edge = static_cast<Edge>(edge), .edge_value = 100};
    ++edge;
    StencilOptions rectangle = common;
    rectangle.window =
        dtype == COMPUTE_FLOAT32 ? std::array<int64_t, 2>{2, 301} : std::array<int64_t, 2>{7, 2};
    StencilOptions footprint = common;
    footprint.footprint = array_of<uint8_t>({2, 5}, {1, 0, 0, 1, 0, 0, 1, 0, 0, 1});
    for (const StencilOptions& options : {rectangle, footprint}) {
      CHECK(same_bits(stencil(on_device("local_kib=32"), grid, options),
                      stencil(on_reference(), grid, options)));
    }
  }
}

TEST_CASE("a 64-bit grid takes every route") {
  const Array grid = random_array(COMPUTE_FLOAT64, {70, 300}, -1, 1, 1);
  const StencilOptions options{.edge = Edge::wrap, .window = {5, 40}};
  CHECK(same_bits(stencil(on_device("generic"), grid, options),
                  stencil(on_reference(), grid, options)));
}

TEST_CASE("four neighbours leave out the corners") {
  check_gives<float>({3, 3}, {1, 9, 2, 8, 5, 7, 3, 6, 4}, {8, 1, 7, 1, 6, 2, 6, 3, 6},
                     {.neighbours = 4});
}

TEST_CASE("an output that is the input gives the out-of-place result") {
  const Array grid = random_array(COMPUTE_FLOAT32, {33, 65}, 0, 1, 1);
  const Result expected = stencil(on_reference(), grid);
  Call call = on_device();
  call.verify = true;
  stencil_into(call, grid, grid);
  CHECK(same_bits(grid, expected));
}

TEST_CASE("bad input is refused by name") {
  check_refused("grid has shape (2,)", [] {
    stencil(on_device(), std::vector<float>(2), {.window = {3, 3}});
  });
  check_refused("grid has type complex64", [] {
    stencil(on_device(), random_array(COMPUTE_COMPLEX64, {2, 2}, 0, 1, 1));
  });
  check_refused("nodata is -9999, which the uint8 cells", [] {
    stencil(on_device(), array_of<uint8_t>({1, 1}, {1}), {.nodata = -9999});
  });
  Call narrow = on_device();
  narrow.precision = Precision::float32;
  check_refused("grid[0, 1] is 1e+40", [&] {
    stencil(narrow, array_of<double>({1, 2}, {1, 1e40}));
  });
  check_refused("that is the nodata value", [&] {
    stencil(narrow, array_of<double>({1, 2}, {1, 1e-60}), {.nodata = 0});
  });
  Call library = on_device();
  library.mode = Mode::library;
  check_error(COMPUTE_UNSUPPORTED, "only for convolve and scale", [&] {
    stencil(library, array_of<float>({1, 1}, {1}));
  });
}
