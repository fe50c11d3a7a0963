// "Verified" means that the digits are right, and narrowing never loses a result silently.
#include "support/support.hpp"

using namespace tests;

namespace {

Call verifying(Precision precision) {
  Call call = on_device();
  call.verify = true;
  call.precision = precision;
  return call;
}

Array constant(const Shape& shape, double value) {
  return random_array(COMPUTE_FLOAT64, shape, value, value, 1);
}

}  // namespace

TEST_CASE("a field whose terms cancel is not verified, and double precision is the remedy") {
  const Array far = array_of<double>({1, 3}, {1e4, 0, 0});
  const Array opposite = array_of<float>({2}, {1, -1});
  const FieldOptions still{.k = 0, .form = FieldForm::green};
  const auto apart = [](double gap) { return array_of<double>({2, 3}, {gap, 0, 0, 0, 0, 0}); };
  check_error(COMPUTE_CHECK_FAILED, "The terms cancel, so use double precision",
              [&] { field(verifying(Precision::float32), far, apart(1e-4), opposite, still); });
  const Result mended = field(verifying(Precision::float64), far, apart(1e-4), opposite, still);
  CHECK(as_complex(mended)[0].real() * 4 * M_PI * 1e12 == doctest::Approx(1).epsilon(1e-6));

  // The reference itself gives 0 here, and the narrowed weights do in the next.
  check_error(COMPUTE_CHECK_FAILED, "beyond what double precision holds",
              [&] { field(verifying(Precision::float64), far, apart(1e-14), opposite, still); });
  check_error(COMPUTE_CHECK_FAILED, "use double precision", [&] {
    field(verifying(Precision::float32), far, apart(0), array_of<double>({2}, {1 + 1e-10, -1}),
          still);
  });

  const Array between = array_of<double>({1, 3}, {1, 7, 0});
  CHECK(field(verifying(Precision::float32), between, apart(2), opposite, still)
            .report.verified_count == 1);
}

TEST_CASE("a value that single precision loses is refused if its result would fit") {
  const Call single = verifying(Precision::float32);
  const std::string lost = "is 1e-50, which becomes 0 in single precision";
  for (const Shape& taps : {Shape{3, 3}, Shape{15, 15}}) {
    check_refused("kernel[0, 0] " + lost, [&] {
      convolve(single, constant({64, 64}, 1e30), constant(taps, 1e-50));
    });
    check_refused("grid[0, 0] " + lost, [&] {
      convolve(single, constant({64, 64}, 1e-50), constant(taps, 1e30));
    });
    check_refused(lost, [&] { convolve(single, constant({64, 64}, 1e15), constant(taps, 1e-50)); });
    // As the tail of a bell, it is no loss.
    const Array tailed = constant(taps, 1);
    tailed.values<double>()[0] = 1e-50;
    CHECK(convolve(single, constant({64, 64}, 1e15), tailed).values<float>()[2080] / 1e15 ==
          doctest::Approx(tailed.count() - 1));
  }
  check_refused(lost, [&] { scale(single, constant({4}, 1e30), constant({}, 1e-50)); });
  check_refused(lost, [&] { scale(single, constant({4}, 1e-50), constant({4}, 1e30)); });
  check_refused("its product would fit", [&] {
    scale(single, constant({4}, 1e30), constant({}, 1e-30), constant({}, 1e30));
  });
  CHECK(scale(single, constant({4}, 1), constant({}, 1e-50)).values<float>()[0] == 0);
  check_refused(lost, [&] {
    field(single, constant({1, 3}, 1e-14), constant({1, 3}, 0), constant({1}, 1e-50),
          {.k = 0, .form = FieldForm::green});
  });
}

TEST_CASE("a fill with an epsilon has the reference's bits, and never makes a cell missing") {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const Array grid =
        random_array(seed % 2 == 0 ? COMPUTE_FLOAT32 : COMPUTE_FLOAT64, {23, 31}, -4, 1, seed);
    const auto round = [](auto cells) {
      for (auto& cell : cells) cell = std::floor(cell);
      return std::ranges::count(cells, 0);
    };
    const int64_t holes =
        seed % 2 == 0 ? round(grid.values<float>()) : round(grid.values<double>());
    const Array outlets = random_array(COMPUTE_FLOAT32, {23, 31}, 0, 1.02, seed);
    round(outlets.values<float>());
    FillOptions options{.nodata = 0,
                        .neighbours = seed % 4 < 2 ? 8 : 4,
                        .holes = seed % 3 == 0 ? Holes::outlet : Holes::wall,
                        .epsilon = 0.5};
    if (seed % 3 == 2) options.outlets = outlets;
    const Result filled = fill(verifying(Precision::of_input), grid, options);
    CHECK(std::string(filled.report.verification).starts_with("all 713 elements, identical bits"));
    CHECK(std::ranges::count(as_complex(filled), 0.0) == holes);
  }
}
