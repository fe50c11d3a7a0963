#include "support/support.hpp"

using namespace tests;

namespace {

// The definition, on a C-order array.
Array by_definition(const Array& blocks, const Array& by, const Array& over, BatchAxis axis) {
  Array out(COMPUTE_FLOAT32, blocks.shape());
  for (int64_t n = 0; n < out.count(); ++n) {
    const int64_t i = axis == BatchAxis::last ? n % by.count() : n / (out.count() / by.count());
    out.values<float>()[n] =
        by.values<float>()[i] / over.values<float>()[i] * blocks.values<float>()[n];
  }
  return out;
}

}  // namespace

TEST_CASE("any block shape, batch axis, order and mode gives the bits of (by / over) * C") {
  Call library = on_device("launch_log2=10");
  library.mode = Mode::library;
  for (const Shape& shape : std::vector<Shape>{{1023}, {4, 4, 1025}, {3, 3, 1024}, {40, 2, 31}}) {
    for (const BatchAxis axis : {BatchAxis::last, BatchAxis::first}) {
      const int64_t batch = axis == BatchAxis::last ? shape.back() : shape.front();
      const Array blocks = random_array(COMPUTE_FLOAT32, shape, -1, 1, 1);
      blocks.values<float>()[0] = -0.0F;
      const Array by = random_array(COMPUTE_FLOAT32, {batch}, 1e7, 1e9, 2);
      const Array over = random_array(COMPUTE_FLOAT32, {batch}, 0.1, 9, 3);
      const Array expected = by_definition(blocks, by, over, axis);
      for (const Call& call :
           {on_device(), on_device("nvidia,launch_log2=8"), library, on_reference()}) {
        for (const Order order : {Order::c, Order::fortran}) {
          const Result got = scale(call, reordered(blocks, order), by, over, {axis});
          CHECK(same_bits(got, expected));
          if (shape.size() > 1) CHECK(got.order() == order);
        }
      }
    }
  }
}

TEST_CASE("a scalar scales the whole matrix, in place too") {
  std::vector<float> matrix{1, 2, 3, 4, 5, 6};
  scale_into(on_device(), View(matrix, {2, 3}), View::scalar(0.5F), {},
             MutableView(matrix, {2, 3}));
  CHECK(matrix == std::vector<float>{0.5, 1, 1.5, 2, 2.5, 3});
  const std::vector<float> over{1, 2, 4};
  CHECK(vector_of<float>(scale(on_device(), View(matrix, {2, 3}), View::scalar(8.0F), over)) ==
        std::vector<float>{4, 4, 3, 16, 10, 6});
}

TEST_CASE("nothing is narrowed, and integers become float64") {
  const std::vector<float> blocks{3};
  CHECK(vector_of<double>(scale(on_device(), blocks, std::vector{0.1})) == std::vector{0.1 * 3});
  CHECK(vector_of<double>(scale(on_device(), std::vector{3}, std::vector{16777217})) ==
        std::vector{50331651.0});
}

TEST_CASE("bad input is refused by name, and the output is left alone") {
  const Array blocks = reordered(random_array(COMPUTE_FLOAT32, {2, 2, 3}, 0, 1, 1), Order::fortran);
  const std::vector<float> ones{1, 1, 1};
  const std::vector<float> with_zero{1, 1, 0};
  std::vector<float> out(12, 7);
  check_refused("over[2] is 0 (Le.npy); every divisor must be non-zero", [&] {
    scale_into(on_device(), blocks, ones, View(with_zero).labelled("Le.npy"), {out, {2, 2, 3}});
  });
  CHECK(out == std::vector<float>(12, 7));
  check_refused("the batch axis meant to be the other one",
                [&] { scale(on_device(), blocks, std::vector<float>(2)); });
  check_refused("out has shape (12,)", [&] {
    scale_into(on_device(), blocks, ones, {}, {out, {12}});
  });
  blocks.values<float>()[6] = NAN;
  check_refused("blocks[0, 1, 1] is nan", [&] { scale(on_device(), blocks, ones); });
}

TEST_CASE(
    "factors that underflow in single precision are refused, unless their quotient does too") {
  Call call = on_reference();
  call.precision = Precision::float32;
  const std::vector<float> ones{1, 1};
  const std::vector<double> by{1, 1e-60};
  check_refused("by[1] is 1e-60, which becomes 0 in single precision",
                [&] { scale(call, ones, by, View::scalar(1e-30)); });
  check_refused("over is 1e-44",
                [&] { scale(call, ones, View::scalar(1e-30), View::scalar(1e-44)); });
  CHECK(vector_of<float>(scale(call, ones, by, View::scalar(2.0))) == std::vector<float>{0.5, 0});
}
