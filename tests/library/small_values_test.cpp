// The default convolution keeps the small values that a plain transform drowns in its noise.
#include "support/convolution.hpp"

using namespace tests;

namespace {

const ConvolveOptions plain_transform{.method = ConvolveMethod::fft};

template <class Real = float>
Array bell(const Shape& shape, double width) {
  Array array(dtype_of<Real>(), shape);
  for (int64_t at = 0; at < array.count(); ++at) {
    double square = 0;
    for (int64_t axis = std::ssize(shape) - 1, rest = at; axis >= 0; rest /= shape[axis--]) {
      const int64_t apart = rest % shape[axis] - (shape[axis] - 1) / 2;
      square += static_cast<double>(apart * apart);
    }
    array.values<Real>()[at] = static_cast<Real>(std::exp(-square / (2 * width * width)));
  }
  return array;
}

template <class Real = float>
Array with_hot_spots(const Shape& shape, double low, double high, double heat, int64_t every) {
  Array array = random_array(dtype_of<Real>(), shape, low, high, 1);
  for (int64_t at = every / 3; at < array.count(); at += every)
    array.values<Real>()[at] = static_cast<Real>(heat);
  return array;
}

// The worst relative error of any output that its type can hold. Zeros must be exact.
template <class Real = float>
double worst_error(const Array& grid, const Array& kernel, const ConvolveOptions& options = {}) {
  const auto got = as_complex(convolve(on_device(), grid, kernel, options));
  const auto expected = as_complex(defining_sum<Real>(grid, kernel, options));
  double worst = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    const double size =
        std::max<double>(std::abs(expected[i]), 1e3 * std::numeric_limits<Real>::min());
    worst = std::max(worst, std::abs(got[i] - expected[i]) / size);
  }
  return worst;
}

}  // namespace

TEST_CASE("a hot spot leaves every cell its digits") {
  const Array grid = with_hot_spots({64, 64}, 0.5, 1, 1e9, 4096);
  const Array kernel = bell({15, 15}, 2);
  CHECK(worst_error(grid, kernel, plain_transform) > 1e-2);
  for (const ConvolveShape shape :
       {ConvolveShape::same, ConvolveShape::full, ConvolveShape::valid, ConvolveShape::circular}) {
    CHECK(worst_error(grid, kernel, {.shape = shape}) < 1e-5);
  }
  CHECK(worst_error(grid, kernel, {.origin = {0, 14}}) < 1e-5);
  CHECK(worst_error(with_hot_spots({13, 11, 14}, 0.5, 1, 1e12, 2002), bell({5, 6, 3}, 1)) < 1e-5);
  CHECK(worst_error(with_hot_spots({5003}, 0.5, 1, 1e12, 1000), bell({101}, 9)) < 1e-5);
  CHECK(worst_error<double>(with_hot_spots<double>({64, 60}, 0.5, 1, 1e20, 3000),
                            bell<double>({9, 9}, 2)) < 1e-14);
}

TEST_CASE("a cold strip of a twentieth of the cells is kept") {
  const Array grid = random_array(COMPUTE_FLOAT32, {200, 200}, 1e6, 1e6, 1);
  for (int64_t row = 0; row < 200; ++row) std::fill_n(&grid.values<float>()[200 * row], 20, 0.01F);
  CHECK(worst_error(grid, bell({21, 21}, 2)) < 1e-5);
}

TEST_CASE("the tails of a bell are kept, among zeros that stay zero") {
  CHECK(worst_error(with_hot_spots({300, 64}, 0, 0, 5, 20000), bell({15, 15}, 1)) < 1e-5);
  CHECK(worst_error(bell({64, 64}, 3), bell({15, 15}, 2)) < 1e-5);
}

TEST_CASE("sums that cancel, and large kernels, are exact") {
  const Array mixed = random_array(COMPUTE_FLOAT32, {15, 15}, -1, 1, 2);
  CHECK(worst_error(with_hot_spots({64, 64}, -1, 1, -1e30, 4096), mixed) < 1e-7);
  CHECK(worst_error(with_hot_spots({13, 11, 14}, -1, 1, 1e12, 2002), bell({5, 6, 3}, 1)) < 1e-7);
  CHECK(worst_error(with_hot_spots({700, 600}, -1, 1, 1e12, 9101), bell({9, 9}, 2)) < 1e-7);

  // A difference of heights that are far above their own spread.
  Array step = random_array(COMPUTE_FLOAT32, {9, 8}, 0, 0, 1);
  for (int64_t at = 0; at < step.count(); ++at) step.values<float>()[at] = at < 36 ? 1 : -1;
  CHECK(worst_error(random_array(COMPUTE_FLOAT32, {64, 60}, 1e6, 1e6 + 1, 1), step,
                    {.shape = ConvolveShape::valid}) < 1e-7);

  CHECK(worst_error(bell({3001}, 100), bell({40001}, 50), {.shape = ConvolveShape::full}) < 1e-7);
  const Array wide = with_hot_spots<double>({64, 60}, -1e-200, 1e-200, 1e250, 3000);
  CHECK(worst_error<double>(wide, bell<double>({9, 9}, 0.5)) < 1e-15);
}

TEST_CASE("non-negative data never come out negative, and other bits stay") {
  const Array grid = random_array(COMPUTE_FLOAT32, {64, 60}, 0.5, 1, 1);
  const Array kernel = random_array(COMPUTE_FLOAT32, {9, 9}, 0.5, 1, 2);
  for (const Array& ordinary : {grid, random_array(COMPUTE_FLOAT32, {64, 60}, -1, 1, 3),
                                with_hot_spots({64, 60}, 0.5, 1, 1e4, 3000)}) {
    CHECK(same_bits(convolve(on_device(), ordinary, kernel),
                    convolve(on_device(), ordinary, kernel, plain_transform)));
  }
  // A few of these sums pass so near zero that they lack digits, but the typical one has four.
  const Array raised = random_array(COMPUTE_FLOAT32, {64, 60}, 100, 101, 1);
  const Array waves = random_array(COMPUTE_FLOAT32, {9, 8}, 0, 0, 1);
  for (int64_t at = 0; at < waves.count(); ++at) waves.values<float>()[at] = at % 2 == 0 ? 1 : -1;
  CHECK(same_bits(convolve(on_device(), raised, waves),
                  convolve(on_device(), raised, waves, plain_transform)));

  for (float& cell : grid.values<float>().first(2000)) cell = 0;
  for (float& cell : grid.values<float>().last(900)) cell = 0;
  const Array clamped = convolve(on_device(), grid, kernel, plain_transform);
  REQUIRE(std::ranges::min(clamped.values<float>()) < 0);
  for (float& cell : clamped.values<float>()) cell = cell < 0 ? 0 : cell;
  CHECK(same_bits(convolve(on_device(), grid, kernel), clamped));
}

TEST_CASE("the data alone decide: not the split, the batch or the schedule") {
  struct Case {
    Shape grid, kernel;
    double low;
    int64_t every;
  };
  for (const auto& [shape, taps, low, every] :
       std::vector<Case>{{{60, 30011}, {9, 11}, 0, 700001},
                         {{20011, 40}, {9, 11}, -1, 500009},
                         {{40, 59, 47}, {9, 11}, 0, 9001},
                         {{3, 60011}, {101}, 0, 40009},
                         {{4000037}, {4601}, -1, 3000017}}) {
    const Array grid = with_hot_spots(shape, low, 1, 1e12, every);
    std::fill_n(grid.values<float>().end() - grid.count() / 8, grid.count() / 8, 0);
    const Array kernel = bell(taps, static_cast<double>(taps[0]) / 4);
    for (const ConvolveOptions& options : {ConvolveOptions{}, {.shape = ConvolveShape::circular}}) {
      const Result whole = convolve(on_device(), grid, kernel, options);
      CHECK(!same_bits(whole, convolve(on_device(), grid, kernel,
                                       {.shape = options.shape, .method = ConvolveMethod::fft})));
      const Array parts(whole.dtype(), whole.shape());
      for (int64_t part = 0; part < 5; ++part) {
        Call call = on_device();
        std::tie(call.part, call.parts) = std::pair(part, 5);
        convolve_into(call, grid, kernel, parts, options);
      }
      CHECK(same_bits(parts, whole));
    }
  }

  const Array batch = with_hot_spots({3, 64, 64}, 0.5, 1, 1e9, 20000);
  const Array kernel = bell({15, 15}, 2);
  Call checked = on_device("nvidia");
  checked.verify = true;
  checked.memory_limit = 150000;
  const Result together = convolve(checked, batch, kernel);
  CHECK(together.report.pieces > 1);
  for (size_t n = 0; n < 3; ++n) {
    const Result alone = convolve(
        on_device(), View(batch.values<float>().subspan(n * 4096, 4096), {64, 64}), kernel);
    CHECK(std::ranges::equal(alone.values<float>(),
                             together.values<float>().subspan(n * 4096, 4096)));
  }
}

TEST_CASE("a plan keeps small values under check_values, and is otherwise the plain transform") {
  const Array grid = with_hot_spots({64, 64}, 0.5, 1, 1e9, 4096);
  const Array kernel = bell({15, 15}, 2);
  for (const bool checks : {false, true}) {
    for (const Order order : {Order::c, Order::fortran}) {
      Call call = on_device();
      call.check_values = checks;
      const Array out(COMPUTE_FLOAT32, {64, 64}, order);
      const Buffer in_buffer(call.devices[0], grid.memory());
      const Buffer out_buffer(call.devices[0], out.bytes());
      plan_convolve(call, grid, kernel, out).run({in_buffer, out_buffer});
      out_buffer.read(out.memory());
      CHECK(same_bits(
          out, convolve(on_device(), grid, kernel, checks ? ConvolveOptions{} : plain_transform)));
    }
  }
}

TEST_CASE("verification fails a transform that lost the digits") {
  Call call = on_device();
  call.verify = true;
  const Array kernel = bell({15, 15}, 1);
  for (const Array& grid :
       {with_hot_spots({64, 64}, 0.5, 1, 1e9, 4096), with_hot_spots({300, 64}, 0, 0, 5, 20000)}) {
    check_error(COMPUTE_CHECK_FAILED, "fewer than three digits",
                [&] { convolve(call, grid, kernel, plain_transform); });
    CHECK(convolve(call, grid, kernel).report.verified_count == grid.count());
  }
  // The Laplacian of flat ground is zero to within its inputs' rounding.
  const Array laplacian = array_of<double>({3}, {1.0 / 6, -2.0 / 6 - 1e-16, 1.0 / 6});
  CHECK(convolve(call, random_array(COMPUTE_FLOAT64, {999}, 0.1, 0.1, 1), laplacian)
            .report.verified_count == 999);
}
