#include <numbers>

#include "support/support.hpp"

using namespace tests;
using Complex = std::complex<double>;

namespace {

constexpr double promised = 2e-6;

Array cube(int64_t count, double width, std::array<double, 3> centre, unsigned seed) {
  Array points = random_array(COMPUTE_FLOAT64, {count, 3}, -width / 2, width / 2, seed);
  for (int64_t i = 0; i < points.count(); ++i) points.values<double>()[i] += centre[i % 3];
  return points;
}

Call single(const std::string& profile = "") {
  Call call = on_device(profile);
  call.precision = Precision::float32;
  return call;
}

double single_error(const Array& targets, const Array& sources, const Array& weights, Complex k,
                    FieldForm form = FieldForm::spherical) {
  return relative_l2(field(single(), targets, sources, weights, {k, form}),
                     field(on_reference(), targets, sources, weights, {k, form}));
}

}  // namespace

TEST_CASE("one source gives the formula of either form, for k in every quadrant") {
  const Array target = array_of<double>({3}, {4, 6, 3});
  const Array source = array_of<double>({1, 3}, {1, 2, 3});
  const Complex w(2, -1);
  const Array weights = array_of<Complex>({1}, {w});
  for (const Call& call : {on_device(), on_reference()}) {
    for (const Complex k :
         std::vector<Complex>{3, -1.1, {3, 0.1}, {-1, 2}, {0, 1.5}, {-2, -0.3}, {0.5, -1}, 0}) {
      CAPTURE(k);
      const Complex phase = Complex(0, 5) * k;
      const Result green = field(call, target, source, weights, {k, FieldForm::green});
      CHECK(green.shape().empty());
      CHECK(std::abs(green.values<Complex>()[0] / (w * std::exp(phase) / (20 * std::numbers::pi)) -
                     1.0) < 1e-14);
      if (k == 0.0) continue;
      const Result got = field(call, target, source, weights, {k});
      CHECK(std::abs(got.values<Complex>()[0] / (w * std::exp(phase) / phase) - 1.0) < 1e-14);
    }
  }
}

TEST_CASE("damped and static fields keep the promise at any distance and width") {
  unsigned seed = 0;
  for (const double width : {0.01, 12.0, 100.0, 1e4}) {
    for (const double distance : {0.0, 30.0, 3e3, 1e6}) {
      const double fade = 1 / (width + distance);
      for (const Complex k :
           std::vector<Complex>{{1, fade}, {-1, 30 * fade}, {0, 20 * fade}, {1, -5 * fade}, 0}) {
        INFO("k " << k << ", width " << width << ", distance " << distance);
        ++seed;
        CHECK(single_error(cube(100, width + distance / 10, {1e5 + distance, 0, 0}, seed),
                           cube(300, width, {1e5, 0, 0}, seed + 1000),
                           random_array(COMPUTE_COMPLEX128, {300}, -1, 1, seed), k,
                           FieldForm::green) < promised);
      }
    }
  }
}

TEST_CASE("a wave that has died away gives zero, and one that outgrows the type is refused") {
  const Array weights = random_array(COMPUTE_FLOAT64, {300}, 0, 1, 1);
  const auto far_field = [&](Complex k) {
    return field(single(), cube(5, 1, {1e5, 0, 0}, 1), cube(300, 1, {}, 2), weights, {k});
  };
  CHECK(vector_of<std::complex<float>>(far_field({1, 1})) == std::vector<std::complex<float>>(5));
  check_refused("beyond the range of complex64", [&] { far_field({1, -1}); });
}

TEST_CASE("each of several weight vectors gets the bits it would get alone") {
  const Array points = cube(600, 10, {}, 1);
  for (int64_t i = 0; i < 900; ++i) points.values<double>()[i] += 30;
  for (const int64_t vectors : {1, 11}) {
    const Array weights = random_array(COMPUTE_COMPLEX128, {600, vectors}, -1, 1, 2);
    const Result all = field(single(), points, points, reordered(weights, Order::fortran), {1});
    REQUIRE(all.shape() == Shape{600, vectors});
    CHECK(all.report.pairs_skipped == 600);
    for (int64_t v = 0; v < vectors; ++v) {
      std::vector<Complex> own;
      std::vector<std::complex<float>> expected;
      for (int64_t i = 0; i < 600; ++i) {
        own.push_back(weights.values<Complex>()[i * vectors + v]);
        expected.push_back(all.values<std::complex<float>>()[i * vectors + v]);
      }
      CHECK(same_bits(field(single(), points, points, array_of({600}, own), {1}),
                      array_of({600}, expected)));
    }
  }
  CHECK(field(single(), points, points, Array(COMPUTE_FLOAT64, {600, 0}), {1}).shape() ==
        Shape{600, 0});
}

TEST_CASE("a few targets with a million sources keep the promise") {
  CHECK(single_error(cube(3, 100, {500, 0, 0}, 1), cube(1000003, 10, {}, 2),
                     random_array(COMPUTE_FLOAT64, {1000003}, 0, 1, 3), 1) < promised);
}

TEST_CASE("single precision keeps its promise at any distance, width and origin") {
  unsigned seed = 0;
  for (const double origin : {0.0, 1e6, -3e12}) {
    for (const double width : {0.01, 10.0, 28.0, 40.0, 1e3, 1e5}) {
      for (const double distance : {0.0, 30.0, 100.0, 3e3, 1e4, 1e6}) {
        INFO("origin " << origin << ", width " << width << ", distance " << distance);
        const double along = origin + distance / 2;
        ++seed;
        CHECK(single_error(cube(200, width + distance / 10, {along, along, along}, seed),
                           cube(300, width, {origin, origin, origin}, seed + 1000),
                           random_array(COMPUTE_COMPLEX128, {300}, -1, 1, seed), 1) < promised);
      }
    }
  }
}

TEST_CASE("double precision keeps the same promise in its own roundoffs, on every path") {
  for (const double distance : {20.0, 60.0, 6000.0, 6500.0, 1e9}) {
    CAPTURE(distance);
    const Array targets = cube(500, distance / 20, {distance, 0, 0}, 1);
    const Array sources = array_of<double>({2, 3}, {-12.4, 0.1, 0.3, 12.4, 0, 0});
    const Array weights = array_of<Complex>({2}, {1, 0});
    CHECK(relative_l2(field(on_device(), targets, sources, weights, {1}),
                      field(on_reference(), targets, sources, weights, {1})) < promised * 0x1p-29);
  }
}

TEST_CASE("the promise holds for sources at the two ends of the line of sight") {
  for (const double half_width : {6.0, 12.5, 13.0, 25.0}) {
    for (const double distance : {60.0, 300.0, 3000.0, 1e6}) {
      INFO("half width " << half_width << ", distance " << distance);
      const Array sources = array_of<double>({2, 3}, {-half_width, 0.1, 0.3, half_width, 0, 0});
      CHECK(single_error(cube(2000, distance / 5, {distance, 0, 0}, 1), sources,
                         array_of<Complex>({2}, {1, 0}), 1) < promised);
    }
  }
}

TEST_CASE("a small crystal, whose terms mostly cancel, keeps the promise") {
  for (const double spacing : {2.0, 2.85, 4.3}) {
    std::vector<double> atoms;
    for (int n = 0; n < 216; ++n) {
      for (const int place : {n / 36, n / 6 % 6, n % 6}) atoms.push_back(spacing * place);
    }
    CAPTURE(spacing);
    CHECK(single_error(cube(2000, 2e4, {}, 1), array_of({216, 3}, atoms),
                       array_of({216}, std::vector<double>(216, 1)), 1) < promised);
  }
}

TEST_CASE("like terms, whose roundings do not average out, keep the promise") {
  const int64_t count = 20000;
  CHECK(single_error(cube(50, 100, {500, 0, 0}, 1), cube(count, 1e-9, {}, 2),
                     array_of({count}, std::vector<double>(count, 0.1)), 1) < promised);
}

TEST_CASE("units do not matter") {
  for (const double unit : {1e-30, 1e-9, 1e25, 1e150}) {
    CAPTURE(unit);
    CHECK(single_error(cube(100, 50 * unit, {0, 0, 100 * unit}, 1), cube(100, 9 * unit, {}, 2),
                       random_array(COMPUTE_FLOAT64, {100}, 0, 1, 3), 1.3 / unit) < promised);
  }
}

TEST_CASE("the green form loses nothing to small weights at a large k") {
  CHECK(single_error(cube(20, 1e-7, {1e-6, 0, 0}, 1), cube(20, 1e-12, {}, 2),
                     random_array(COMPUTE_FLOAT64, {20}, 1e-36, 2e-36, 3), 1e12,
                     FieldForm::green) < promised);
}

TEST_CASE("only exact coincidences are skipped, and they are counted") {
  const Array sources = cube(700, 10, {5, 5, 5}, 1);
  const Array targets = cube(700, 10, {5, 5, 5}, 1);
  targets.values<double>()[0] = std::nextafter(targets.values<double>()[0], 100.0);
  const Array weights = random_array(COMPUTE_COMPLEX128, {700}, -1, 1, 2);
  const Result expected = field(on_reference(), targets, sources, weights, {2});
  CHECK(expected.report.pairs_skipped == 699);
  for (const Call& call : {single(), on_device()}) {
    const Result got = field(call, targets, sources, weights, {2});
    CHECK(got.report.pairs_skipped == 699);
    CHECK(relative_l2(got, expected, 0, 1) < promised);
    CHECK(relative_l2(got, expected, 1, 699) < promised);
  }
}

TEST_CASE("the bits depend on neither the schedule, the memory order nor the other targets") {
  const Array targets = random_array(COMPUTE_FLOAT64, {9, 37, 3}, -20, 20, 1);
  for (int64_t i = 0; i < targets.count(); i += 9) targets.values<double>()[i] *= 200;
  const Array sources = cube(9000, 10, {}, 2);
  const Array weights = random_array(COMPUTE_COMPLEX64, {9000}, -1, 1, 3);
  const Result plain = field(single(), targets, sources, weights, {1});
  for (const char* profile : {"nvidia", "launch_log2=8", "generic,field.lanes=1,field.group=7"}) {
    CAPTURE(profile);
    CHECK(same_bits(field(single(profile), targets, sources, weights, {1}), plain));
  }
  const Result fortran = field(single(), reordered(targets, Order::fortran),
                               reordered(sources, Order::fortran), weights, {1});
  CHECK(fortran.order() == Order::fortran);
  CHECK(same_bits(fortran, plain));
  const View fifth(targets.values<double>().subspan(12, 3), {3});
  CHECK(field(single(), fifth, sources, weights, {1}).values<std::complex<float>>()[0] ==
        plain.values<std::complex<float>>()[4]);
}

TEST_CASE("the output's type follows the inputs") {
  const Array points = random_array(COMPUTE_FLOAT32, {4, 3}, 0, 1, 1);
  const auto type_with = [&](compute_dtype weights) {
    return field(on_reference(), points, points, random_array(weights, {4}, 0, 1, 2), {1}).dtype();
  };
  CHECK(type_with(COMPUTE_FLOAT32) == COMPUTE_COMPLEX64);
  CHECK(type_with(COMPUTE_COMPLEX64) == COMPUTE_COMPLEX64);
  CHECK(type_with(COMPUTE_FLOAT64) == COMPUTE_COMPLEX128);
}

TEST_CASE("bad input is refused by name") {
  const Array points = cube(4, 1, {}, 1);
  const Array weights = array_of<double>({4}, {1, 2, 3, 4});
  const auto run = [&](const Array& t, const Array& s, const Array& w, Complex k = 1) {
    return [=] { field(single(), t, s, w, {k}); };
  };
  check_refused("k is 0", run(points, points, weights, 0));
  check_refused("k is nan", run(points, points, weights, NAN));
  check_refused("k is 3+infi", run(points, points, weights, {3, INFINITY}));
  check_refused("R reaches 1e+20", [&] {
    field(single(), cube(1, 0, {1e20, 0, 0}, 1), points, weights, {0, FieldForm::green});
  });
  check_refused("targets has shape (4,)", run(weights, points, weights));
  check_refused("sources has shape (4,)", run(points, weights, weights));
  check_refused("weights has shape (4,); it must be (5,)", run(points, cube(5, 1, {}, 1), weights));
  check_refused("weights[2] is inf",
                run(points, points, array_of<double>({4}, {1, 2, INFINITY, 4})));
  check_refused("weights[1] is 1e+300, which becomes inf in single precision",
                run(points, points, array_of<double>({4}, {1, 1e300, 3, 4})));
  check_refused("kR is at most", run(points, points, weights, 1e-50));
  check_refused("kR reaches 1e+12", run(cube(1, 0, {1e12, 0, 0}, 1), points, weights));
  check_refused("beyond the range of complex64",
                run(array_of<double>({2, 3}, {1e-25, 0, 0, 1, 0, 0}), cube(4, 0, {}, 1), weights));
}

TEST_CASE("beside a gradient, the field may share a buffer with its weights, but not their bytes") {
  const Call call = on_device();
  const Array points = cube(5, 2, {}, 1);
  const Array weights = random_array(COMPUTE_COMPLEX128, {5}, -1, 1, 2);
  const View gradient(COMPUTE_COMPLEX128, {5, 3});
  const Buffer both(call.devices[0], 2 * weights.bytes());
  both.write(weights.memory());
  Request request("field");
  request.set("targets", points).set("sources", points).set_number("k", 3);
  request.set("weights", weights, both);
  request.set("gradient", gradient, Buffer(call.devices[0], 3 * weights.bytes()));
  request.set("out", View(weights).at_offset(weights.bytes()), both).queue(call);
  Array out(weights.dtype(), weights.shape());
  both.read(out.memory(), weights.bytes());
  CHECK(same_bits(out, field(call, points, points, weights, {3})));
  request.set("out", View(weights).at_offset(weights.bytes() - 16), both);
  check_error(COMPUTE_INVALID_ARGUMENT, "overlaps weights", [&] { request.queue(call); });
}
