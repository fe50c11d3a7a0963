#include "support/convolution.hpp"

using namespace tests;

namespace {

// Three transforms of at most 24 levels, with roundings that are independent.
constexpr double single_bound = 16 * 0x1p-24;

constexpr std::array all_shapes{ConvolveShape::same, ConvolveShape::full, ConvolveShape::valid,
                                ConvolveShape::circular};
const ConvolveOptions by_fft{.method = ConvolveMethod::fft};

Array noise(const Shape& shape, unsigned seed) {
  return random_array(COMPUTE_FLOAT32, shape, -1, 1, seed);
}
Array positive(const Shape& shape, unsigned seed) {
  return random_array(COMPUTE_FLOAT32, shape, 0, 1, seed);
}

}  // namespace

TEST_CASE("an even kernel is centred as in SciPy") {
  const Array signal = array_of<float>({7}, {-1, 2, 3, -2, 0, 1, 2});
  const Array taps = array_of<float>({4}, {2, 4, -1, 1});
  const auto gives = [&](const ConvolveOptions& options, const std::vector<float>& expected) {
    return relative_l2(convolve(on_device(), signal, taps, options),
                       array_of({std::ssize(expected)}, expected)) < single_bound;
  };
  CHECK(gives({ConvolveShape::full}, {-2, 0, 15, 5, -9, 7, 6, 7, -1, 2}));
  CHECK(gives({ConvolveShape::same}, {0, 15, 5, -9, 7, 6, 7}));
  CHECK(gives({ConvolveShape::same, {2}}, {15, 5, -9, 7, 6, 7, -1}));
  CHECK(gives({ConvolveShape::valid}, {5, -9, 7, 6}));
  CHECK(gives({ConvolveShape::circular, {0}}, {5, -1, 17, 5, -9, 7, 6}));
}

TEST_CASE("seeded ranks, shapes and origins agree with the definition, by either method") {
  std::mt19937 bits(1);
  const auto up_to = [&](int64_t most) { return 1 + static_cast<int64_t>(bits() % most); };
  for (unsigned seed = 0; seed < 360; ++seed) {
    ConvolveOptions options{all_shapes[seed % 4]};
    const unsigned rank = 1 + seed % 3;
    const int64_t longest = std::array{300, 30, 11}[rank - 1];
    Shape n;
    Shape k;
    for (unsigned axis = 0; axis < rank; ++axis) {
      n.push_back(up_to(8) == 1 ? 1 : up_to(longest));
      k.push_back(up_to(8) == 1
                      ? 1
                      : up_to(options.shape == ConvolveShape::valid ? n.back() : longest + 3));
      if (seed % 8 == 0 || seed % 8 == 3) options.origin.push_back(up_to(k.back()) - 1);
    }
    CAPTURE(seed);
    const Array grid = positive(n, seed);
    const Array kernel = positive(k, seed + 1000);
    const Array expected = defining_sum(grid, kernel, options);
    for (const ConvolveMethod method : {ConvolveMethod::fft, ConvolveMethod::direct}) {
      options.method = method;
      CHECK(relative_l2(convolve(on_device(), grid, kernel, options), expected) < single_bound);
      CHECK(relative_l2(convolve(on_reference(), grid, kernel, options), expected) < 0x1p-24);
    }
  }
}

TEST_CASE("long axes go in tiles, and long kernels whole or in rows, along any axis") {
  for (const ConvolveShape shape : all_shapes) {
    for (const auto& [n, k] : std::vector<std::array<Shape, 2>>{{{{4099, 3}, {9, 2}}},
                                                                {{{3, 4099}, {2, 9}}},
                                                                {{{4513, 2}, {4500, 1}}},
                                                                {{{20011}, {300}}},
                                                                {{{4513, 1}, {4500, 1}}},
                                                                {{{1031, 2, 3}, {9, 2, 2}}},
                                                                {{{2, 3, 1201}, {2, 1, 1100}}}}) {
      const std::string name =
          fmt::format("shape {}, {} with {}", static_cast<int>(shape), n[0], k[0]);
      CAPTURE(name);
      const Array grid = noise(n, 1);
      const Array kernel = noise(k, 2);
      const Array expected = defining_sum(grid, kernel, {shape});
      CHECK(relative_l2(convolve(on_device(), grid, kernel, {shape, {}, ConvolveMethod::fft}),
                        expected) < single_bound);
      CHECK(relative_l2(convolve(on_reference(), grid, kernel, {shape}), expected) < 0x1p-24);
    }
  }
}

TEST_CASE("a kernel as large as a grid of long axes goes through one transform") {
  for (const ConvolveShape shape :
       {ConvolveShape::same, ConvolveShape::full, ConvolveShape::circular}) {
    for (const Shape& n : {Shape{2, 15, 4500}, Shape{2, 4500, 7}, Shape{1, 3, 1031, 5}}) {
      INFO("shape " << static_cast<int>(shape) << ", " << n[1] << " by " << n[2]);
      const Array grids = noise(n, 1);
      const Array kernel = noise(Shape(n.begin() + 1, n.end()), 2);
      const Result got = convolve(on_device(), grids, kernel, {shape});
      CHECK(relative_l2(got, convolve(on_reference(), grids, kernel, {shape})) < single_bound);
      CHECK(got.report.scratch_bytes < 24 * grids.bytes());
    }
  }
}

TEST_CASE("a line takes a kernel of hundreds of thousands of taps") {
  const Array line = noise({300007}, 1);
  const Array kernel = noise({200003}, 2);
  for (const ConvolveShape shape : all_shapes) {
    CHECK(relative_l2(convolve(on_device(), line, kernel, {shape}),
                      convolve(on_reference(), line, kernel, {shape})) < single_bound);
  }
}

TEST_CASE("circular lengths of every radix are right, as are the lengths just past them") {
  for (const int64_t first : {4, 5, 6, 8, 10, 12, 15, 16}) {
    for (const int64_t rest : {4, 6, 10, 12, 16, 20, 36, 50, 100, 144, 150, 225, 256}) {
      for (const int64_t length : {first * rest, first * rest + 1}) {
        CAPTURE(length);
        const Array line = noise({length}, 1);
        const Array kernel = noise({40}, 2);
        const ConvolveOptions circular{ConvolveShape::circular, {}, ConvolveMethod::fft};
        CHECK(relative_l2(convolve(on_device(), line, kernel, circular),
                          defining_sum(line, kernel, circular)) < single_bound);
      }
    }
  }
}

TEST_CASE("the direct method never turns non-negative data negative, and small kernels take it") {
  const Array grid = positive({40, 37, 33}, 1);
  std::fill_n(grid.values<float>().begin(), grid.count() / 2, 0.0F);
  const auto least = [](const Array& out) { return std::ranges::min(out.values<float>()); };
  const Array small = positive({3, 3, 3}, 2);
  const Array large = positive({7, 9, 7}, 2);
  CHECK(least(convolve(on_device(), grid, small)) == 0);
  CHECK(least(convolve(on_device(), grid, large, {.method = ConvolveMethod::direct})) == 0);
  CHECK(least(convolve(on_device(), grid, small, by_fft)) < 0);
  const Array dense = positive(grid.shape(), 1);
  CHECK(
      same_bits(convolve(on_device(), dense, large), convolve(on_device(), dense, large, by_fft)));
}

TEST_CASE("the bits depend on neither the schedule nor the memory order") {
  const std::string odd =
      "generic,fft.split=1,fft.block=8,fft.in_turn=0,max_group=24,fft.pass_log2=8";
  struct Trial {
    ConvolveOptions options;
    Shape grid, kernel;
    std::string profile;
  };
  for (const auto& [options, n, k, profile] : std::vector<Trial>{
           {{ConvolveShape::circular}, {600, 90}, {15, 16}, odd},
           {{ConvolveShape::circular}, {2, 503, 241}, {15, 16}, "nvidia"},
           {{ConvolveShape::full}, {2, 9, 10, 11}, {6, 5, 6}, "nvidia"},
           {{ConvolveShape::full}, {2, 9, 10, 11}, {6, 5, 6}, "launch_log2=4"},
           {{}, {3, 9001}, {101}, "nvidia,launch_log2=8"},
           {{ConvolveShape::circular}, {5003}, {4601}, "nvidia"},
           {{ConvolveShape::circular}, {2, 5, 37, 41}, {2, 11, 3}, "nvidia,launch_log2=8"},
           {{ConvolveShape::circular}, {15, 4500}, {15, 4500}, "amd,whole.kib=2,launch_log2=12"},
           {{ConvolveShape::full}, {3, 1031, 5}, {3, 1031, 5}, "nvidia"},
           {{}, {37, 41}, {11, 3}, "nvidia,direct.known_log2=0"},
           {{ConvolveShape::full}, {37, 41}, {3, 4}, "direct.known_log2=0"}}) {
    const std::string name = fmt::format("{}, {}", profile, n[0]);
    CAPTURE(name);
    const Array grid = noise(n, 1);
    const Array kernel = noise(k, 2);
    const Result plain = convolve(on_device(), grid, kernel, options);
    CHECK(relative_l2(plain, convolve(on_reference(), grid, kernel, options)) < single_bound);
    CHECK(same_bits(convolve(on_device(profile), grid, kernel, options), plain));
    CHECK(same_bits(convolve(on_device(), reordered(grid, Order::fortran),
                             reordered(kernel, Order::fortran), options),
                    plain));
  }
}

TEST_CASE("each grid of a batch gets the bits it would get alone") {
  for (const Shape& shape : {Shape{99}, Shape{9, 11}, Shape{3, 3, 11}}) {
    Shape batch = shape;
    batch.insert(batch.begin(), 5);
    const Array grids = noise(batch, 1);
    const Array kernel = noise(Shape(shape.size(), 3), 2);
    for (const ConvolveOptions& options : {ConvolveOptions{}, by_fft}) {
      const Result all = convolve(on_device(), grids, kernel, options);
      const Result last =
          convolve(on_device(), View(grids.values<float>().last(99), shape), kernel, options);
      CHECK(std::equal(last.memory().rbegin(), last.memory().rend(), all.memory().rbegin()));
    }
  }
}

TEST_CASE("library mode gives a second opinion on every shape and rank") {
  Call library = on_device();
  library.mode = Mode::library;
  const auto agrees = [&](ConvolveShape shape, const Shape& cells, const Shape& taps) {
    const Array grid = noise(cells, 1);
    const Array kernel = noise(taps, 2);
    const Result got = convolve(library, grid, kernel, {shape});
    return relative_l2(got, defining_sum(grid, kernel, {shape})) < single_bound &&
           got.report.spectrum_checksum > 0;
  };
  // Every axis pads to 16.
  for (const auto& [shape, side] :
       {std::pair(ConvolveShape::same, 13), std::pair(ConvolveShape::full, 10),
        std::pair(ConvolveShape::valid, 16), std::pair(ConvolveShape::circular, 13),
        std::pair(ConvolveShape::circular, 16)}) {
    CHECK(agrees(shape, {side, side}, {4, 4}));
    CHECK(agrees(shape, {3, side, 1}, {1, 4, 1}));
    CHECK(agrees(shape, {side, side, side}, {4, 4, 4}));
  }
  check_error(COMPUTE_UNSUPPORTED, "library mode has no direct method", [&] {
    convolve(library, noise({9}, 1), noise({3}, 1), {.method = ConvolveMethod::direct});
  });
}

TEST_CASE("a kernel at either end of the type's range loses nothing") {
  for (const double size : {1e-36, 1e36}) {
    const Array kernel = random_array(COMPUTE_FLOAT32, {5, 5}, 0, size, 2);
    const Array grid = noise({25, 25}, 1);
    CHECK(relative_l2(convolve(on_device(), grid, kernel, by_fft), defining_sum(grid, kernel, {})) <
          single_bound);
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
  check_refused("origin[1] lies outside kernel", run(grid, grid, {ConvolveShape::same, {0, 5}}));
  check_refused("origin applies only", run(grid, grid, {ConvolveShape::full, {0, 0}}));
  check_refused("grid has shape (5,)", run(noise({5}, 1), grid));
  check_refused("one, two or three dimensions",
                run(noise({2, 2, 2, 2}, 1), noise({2, 2, 2, 2}, 1)));
  check_refused("origin has 1 indices", run(grid, grid, {ConvolveShape::same, {0}}));
  check_refused("2^22 taps at most",
                run(grid, noise({2049, 2048}, 1), {.method = ConvolveMethod::direct}));
  check_refused(
      "folded onto the grid, is beyond the range of float32",
      run(grid, random_array(COMPUTE_FLOAT32, {9, 9}, 2e38, 3e38, 1), {ConvolveShape::circular}));
  const Array poisoned = array_of<float>({2, 2}, {1, 2, NAN, 4});
  check_refused("grid[1, 0] is nan", run(poisoned, grid));
  check_refused("kernel[1, 0] is nan", run(grid, poisoned));
  check_refused("beyond the range of float32",
                run(random_array(COMPUTE_FLOAT32, {4, 5}, 1e38, 3e38, 1), grid));
}
