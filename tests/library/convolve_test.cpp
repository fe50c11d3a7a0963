#include "support/support.hpp"

using namespace tests;

namespace {

// Three transforms of at most 24 levels, with roundings that are independent.
constexpr double single_error = 16 * 0x1p-24;

// The definition, in float64, for float32 arrays in C order.
Array by_definition(const Array& grid, const Array& kernel, const ConvolveOptions& options) {
  const Shape n = grid.shape();
  const Shape k = kernel.shape();
  Shape size = n;
  Shape shift = options.origin.empty() ? Shape{(k[0] - 1) / 2, (k[1] - 1) / 2} : options.origin;
  if (options.shape == ConvolveShape::full) {
    size = {n[0] + k[0] - 1, n[1] + k[1] - 1};
    shift = {0, 0};
  } else if (options.shape == ConvolveShape::valid) {
    size = {n[0] - k[0] + 1, n[1] - k[1] + 1};
    shift = {k[0] - 1, k[1] - 1};
  }
  const auto cell = [&](int axis, int64_t i) {
    if (options.shape == ConvolveShape::circular) return (i % n[axis] + n[axis]) % n[axis];
    return i < n[axis] ? i : -1;
  };
  Array out(COMPUTE_FLOAT64, size);
  const auto cells = grid.values<float>();
  const auto taps = kernel.values<float>();
  for (int64_t o = 0; o < out.count(); ++o) {
    double sum = 0;
    for (int64_t j = 0; j < std::ssize(taps); ++j) {
      const int64_t y = cell(0, o / size[1] + shift[0] - j / k[1]);
      const int64_t x = cell(1, o % size[1] + shift[1] - j % k[1]);
      if (y >= 0 && x >= 0) sum += double{taps[j]} * cells[y * n[1] + x];
    }
    out.values<double>()[o] = sum;
  }
  return out;
}

Array noise(const Shape& shape, unsigned seed) {
  return random_array(COMPUTE_FLOAT32, shape, -1, 1, seed);
}
Array positive(const Shape& shape, unsigned seed) {
  return random_array(COMPUTE_FLOAT32, shape, 0, 1, seed);
}

}  // namespace

TEST_CASE("an even kernel is centred as in SciPy") {
  const Array signal = array_of<float>({1, 7}, {-1, 2, 3, -2, 0, 1, 2});
  const Array taps = array_of<float>({1, 4}, {2, 4, -1, 1});
  const auto gives = [&](const ConvolveOptions& options, const std::vector<float>& expected) {
    return relative_l2(convolve(on_device(), signal, taps, options),
                       array_of({1, std::ssize(expected)}, expected)) < single_error;
  };
  CHECK(gives({ConvolveShape::full}, {-2, 0, 15, 5, -9, 7, 6, 7, -1, 2}));
  CHECK(gives({ConvolveShape::same}, {0, 15, 5, -9, 7, 6, 7}));
  CHECK(gives({ConvolveShape::same, {0, 2}}, {15, 5, -9, 7, 6, 7, -1}));
  CHECK(gives({ConvolveShape::valid}, {5, -9, 7, 6}));
  CHECK(gives({ConvolveShape::circular, {0, 0}}, {5, -1, 17, 5, -9, 7, 6}));
}

TEST_CASE("seeded shapes and origins agree with the definition") {
  std::mt19937 bits(1);
  const auto up_to = [&](int64_t most) { return 1 + static_cast<int64_t>(bits() % most); };
  for (unsigned seed = 0; seed < 120; ++seed) {
    ConvolveOptions options{static_cast<ConvolveShape>(seed % 4)};
    // Odd sizes keep to the few padded lengths, and so to few compiles.
    const Shape n{2 * up_to(15) - 1, 2 * up_to(15) - 1};
    const bool valid = options.shape == ConvolveShape::valid;
    const Shape k{up_to(valid ? n[0] : 35), up_to(valid ? n[1] : 35)};
    if (seed % 8 == 0 || seed % 8 == 3) options.origin = {up_to(k[0]) - 1, up_to(k[1]) - 1};
    CAPTURE(seed);
    const Array grid = positive(n, seed);
    const Array kernel = positive(k, seed + 1000);
    const Array expected = by_definition(grid, kernel, options);
    CHECK(relative_l2(convolve(on_device(), grid, kernel, options), expected) < single_error);
    CHECK(relative_l2(convolve(on_reference(), grid, kernel, options), expected) < 0x1p-24);
  }
}

TEST_CASE("long axes go in tiles, and long kernels in pieces, along either axis") {
  for (const ConvolveShape shape :
       {ConvolveShape::same, ConvolveShape::full, ConvolveShape::valid, ConvolveShape::circular}) {
    for (const auto& [n, k] : std::vector<std::array<Shape, 2>>{
             {{{4099, 3}, {9, 2}}}, {{{3, 4099}, {2, 9}}}, {{{4513, 1}, {4500, 1}}}}) {
      CAPTURE(static_cast<int>(shape));
      const Array grid = noise(n, 1);
      const Array kernel = noise(k, 2);
      CAPTURE(kernel.count());
      const Array expected = by_definition(grid, kernel, {shape});
      CHECK(relative_l2(convolve(on_device(), grid, kernel, {shape}), expected) < single_error);
      CHECK(relative_l2(convolve(on_reference(), grid, kernel, {shape}), expected) < 0x1p-24);
    }
  }
}

TEST_CASE("the bits depend on neither the schedule nor the memory order") {
  for (const auto& [shape, n] : {std::pair(ConvolveShape::circular, Shape{600, 90}),
                                 std::pair(ConvolveShape::same, Shape{2, 503, 497})}) {
    const Array grid = noise(n, 1);
    const Array kernel = noise({5, 6}, 2);
    const Result plain = convolve(on_device(), grid, kernel, {shape});
    CHECK(relative_l2(plain, convolve(on_reference(), grid, kernel, {shape})) < single_error);
    for (const char* profile :
         {"nvidia", "generic,fft.split=1,fft.block=8,max_group=24,fft.pass_log2=8"}) {
      CAPTURE(profile);
      CHECK(same_bits(convolve(on_device(profile), grid, kernel, {shape}), plain));
    }
    CHECK(same_bits(convolve(on_device(), reordered(grid, Order::fortran),
                             reordered(kernel, Order::fortran), {shape}),
                    plain));
  }
}

TEST_CASE("each grid of a batch gets the bits it would get alone") {
  const Array grids = noise({3, 9, 11}, 1);
  const Array kernel = noise({3, 3}, 2);
  const Result all = convolve(on_device(), grids, kernel);
  const Result last = convolve(on_device(), View(grids.values<float>().last(99), {9, 11}), kernel);
  CHECK(std::equal(last.memory().rbegin(), last.memory().rend(), all.memory().rbegin()));
}

TEST_CASE("library mode gives a second opinion on every shape") {
  Call library = on_device();
  library.mode = Mode::library;
  // All four pad to 16x16.
  for (const auto& [shape, side] :
       {std::pair(ConvolveShape::same, 13), std::pair(ConvolveShape::full, 10),
        std::pair(ConvolveShape::valid, 16), std::pair(ConvolveShape::circular, 13),
        std::pair(ConvolveShape::circular, 16)}) {
    const Array grid = noise({side, side}, 1);
    const Array kernel = noise({4, 4}, 2);
    const Result got = convolve(library, grid, kernel, {shape});
    CHECK(relative_l2(got, by_definition(grid, kernel, {shape})) < single_error);
    CHECK(got.report.spectrum_checksum > 0);
  }
}

TEST_CASE("a kernel at either end of the type's range loses nothing") {
  for (const double size : {1e-36, 1e36}) {
    const Array kernel = random_array(COMPUTE_FLOAT32, {5, 5}, 0, size, 2);
    const Array grid = noise({25, 25}, 1);
    CHECK(relative_l2(convolve(on_device(), grid, kernel), by_definition(grid, kernel, {})) <
          single_error);
  }
}

TEST_CASE("empty arrays give empty results") {
  CHECK(convolve(on_device(), noise({0, 5}, 1), noise({3, 3}, 1), {ConvolveShape::full}).shape() ==
        Shape{0, 7});
  CHECK(convolve(on_device(), noise({4, 5}, 1), noise({3, 0}, 1)).count() == 0);
  CHECK(convolve(on_device(), noise({0, 4, 5}, 1), noise({3, 3}, 1)).shape() == Shape{0, 4, 5});
}

TEST_CASE("bad input is refused by name") {
  const Array grid = noise({4, 5}, 1);
  const auto run = [](const Array& x, const Array& k, const ConvolveOptions& options = {}) {
    return [=] { convolve(on_device(), x, k, options); };
  };
  check_refused("kernel has shape (5, 2); the shape `valid`",
                run(grid, noise({5, 2}, 1), {ConvolveShape::valid}));
  check_refused("origin[1] is 5", run(grid, grid, {ConvolveShape::same, {0, 5}}));
  check_refused("origin applies only", run(grid, grid, {ConvolveShape::full, {0, 0}}));
  check_refused("grid has shape (5,)", run(noise({5}, 1), grid));
  check_error(COMPUTE_UNSUPPORTED, "only 2-D kernels", run(grid, noise({5}, 1)));
  const Array poisoned = array_of<float>({2, 2}, {1, 2, NAN, 4});
  check_refused("grid[1, 0] is nan", run(poisoned, grid));
  check_refused("kernel[1, 0] is nan", run(grid, poisoned));
  check_refused("beyond the range of float32",
                run(random_array(COMPUTE_FLOAT32, {4, 5}, 1e38, 3e38, 1), grid));
}
