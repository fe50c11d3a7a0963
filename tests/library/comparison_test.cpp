#include <bit>

#include "support/support.hpp"

using namespace tests;

namespace {

// Compares a 40x50 grid with a copy in which the chosen cells are changed.
std::string pattern_of(const std::function<bool(int, int)>& changed, Order order = Order::c) {
  const Array a = random_array(COMPUTE_FLOAT32, {40, 50}, 1, 2, 1);
  const Array b = random_array(COMPUTE_FLOAT32, {40, 50}, 1, 2, 1);
  for (int n = 0; n < 2000; ++n) b.values<float>()[n] += changed(n / 50, n % 50) ? 1 : 0;
  const Comparison found = compare(reordered(a, order), b);
  return std::string(found.pattern) + ": " + found.pattern_text;
}

}  // namespace

TEST_CASE("the pattern of a difference is named") {
  CHECK(pattern_of([](int y, int x) { return y == 3 && x == 4; }) ==
        "one-element: one element, [3, 4]");
  CHECK(pattern_of([](int, int) { return true; }).starts_with("everywhere"));
  CHECK(pattern_of([](int y, int x) { return 50 * y + x >= 1792; }).starts_with("tail"));
  CHECK(pattern_of([](int, int x) { return x >= 32; }, Order::fortran) ==
        "tail: the tail, [:, 32:50]");
  CHECK(pattern_of([](int y, int x) { return y / 8 == 1 && x / 16 == 2; }) ==
        "block: one block, [8:16, 32:48]");
  CHECK(pattern_of([](int y, int x) { return (50 * y + x) / 64 == 5; }) ==
        "block: one block in memory, from [6, 20] to [7, 33]");
  CHECK(pattern_of([](int, int x) { return x == 0 || x == 49; }).starts_with("edges"));
  CHECK(pattern_of([](int y, int x) { return (50 * y + x) % 32 == 7; }) ==
        "stride: one element in every 32, from [0, 7] on");
  CHECK(pattern_of([](int y, int x) {
          return (y * y + 3 * x * x) % 17 == 2;
        }).starts_with("scattered"));
}

TEST_CASE("ULPs, NaNs and the worst element are counted") {
  const auto up = [](float x, uint32_t steps) {
    return std::bit_cast<float>(std::bit_cast<uint32_t>(x) + steps);
  };
  const std::vector<float> a{1, 0, up(0, 1), 1, 2, NAN, NAN, 5};
  const std::vector<float> b{1, -0.0F, -up(0, 1), up(1, 1), up(2, 100), NAN, 4, NAN};
  const Comparison found = compare(a, b);
  CHECK(found.verdict == COMPUTE_DIFFERENT);
  CHECK(found.differing == 6);
  CHECK(std::vector(std::begin(found.ulp_histogram), std::end(found.ulp_histogram)) ==
        std::vector<int64_t>{1, 1, 1, 0, 0, 1, 0, 2});
  CHECK(std::array{found.nan_only_in_a, found.nan_only_in_b, found.nan_in_both} ==
        std::array<int64_t, 3>{1, 1, 1});
  CHECK(std::string(found.worst_index) == "[6]");
  CHECK(std::string(found.worst_b) == "4 (0x1p+2)");
  CHECK(compare(std::vector{0.0, 0.0}, std::vector{3.0, 4.0}).difference_norm == 5);
}

TEST_CASE("tolerances accept what they say, and never a NaN or an infinity for a number") {
  const auto verdict = [](double a, double b, CompareOptions options) {
    options.accept = Accept::tolerance;
    return compare(std::vector{a}, std::vector{b}, options).verdict;
  };
  CHECK(verdict(101, 100, {.rtol = 0.01}) == COMPUTE_WITHIN_BOUND);
  CHECK(verdict(102, 100, {.rtol = 0.01}) == COMPUTE_DIFFERENT);
  CHECK(verdict(102, 100, {.rtol = 0.01, .atol = 1}) == COMPUTE_WITHIN_BOUND);
  CHECK(verdict(1 + 0x1p-51, 1, {.ulps = 2}) == COMPUTE_WITHIN_BOUND);
  CHECK(verdict(1 + 0x1p-51, 1, {.ulps = 1}) == COMPUTE_DIFFERENT);
  CHECK(verdict(-NAN, NAN, {}) == COMPUTE_WITHIN_BOUND);
  CHECK(verdict(NAN, 1, {.atol = 1e300}) == COMPUTE_DIFFERENT);
  CHECK(verdict(1, INFINITY, {.rtol = 1}) == COMPUTE_DIFFERENT);
  check_refused("0 or more", [&] { verdict(1, 1, {.rtol = -1}); });
}

TEST_CASE("memory order is no difference, but a type is, and integers are exact") {
  const Array grid = random_array(COMPUTE_COMPLEX64, {3, 4}, 0, 1, 1);
  CHECK(compare(grid, reordered(grid, Order::fortran)).verdict == COMPUTE_IDENTICAL);
  CHECK(compare(std::vector{1.0F}, std::vector{1.0}).verdict == COMPUTE_DIFFERENT);
  CHECK(compare(std::vector{0.1F}, std::vector{0.1}, {.accept = Accept::tolerance, .ulps = 1})
            .verdict == COMPUTE_WITHIN_BOUND);
  const CompareOptions one_step{.accept = Accept::tolerance, .ulps = 1};
  CHECK(compare(std::vector{1}, std::vector{int64_t{2}}, one_step).verdict == COMPUTE_WITHIN_BOUND);
  CHECK(compare(std::vector{0x1.fffffep127F}, std::vector{1e300}, one_step).verdict ==
        COMPUTE_DIFFERENT);
  check_refused("from 2^53 on", [] { compare(std::vector{INT64_MAX}, std::vector{1.0}); });
  CHECK(compare(std::vector{INT64_MAX}, std::vector{INT64_MAX - 1}).ulp_histogram[1] == 1);
}

TEST_CASE("a case's outputs are held to its bound, and to the reference") {
  const std::vector<CaseInfo> all = cases();
  const auto info = std::find_if(all.begin(), all.end(),
                                 [](auto& c) { return c.name == std::string("convolve/same"); });
  const Array ours = run_case(on_device(), *info);
  const Array exact = run_case(on_reference(), *info);
  const CompareOptions options{.accept = Accept::bound, .case_name = info->name};
  const Comparison close = compare(ours, exact, options);
  CHECK(close.verdict == COMPUTE_WITHIN_BOUND);
  CHECK(close.error_of_a > 0);
  CHECK(close.error_of_b == 0);
  ours.values<float>()[100] += 1;
  const Comparison wrong = compare(ours, exact, options);
  CHECK(wrong.verdict == COMPUTE_DIFFERENT);
  CHECK(std::string(wrong.pattern) == "one-element");
}

TEST_CASE("the differences may overwrite an array that is compared") {
  const Array a = array_of<double>({2}, {1, 5});
  const Array b = array_of<double>({2}, {1, 3});
  CHECK(std::string(compare(a, b, {.differences = a}).worst_a).starts_with("5"));
  CHECK(vector_of<double>(a) == std::vector<double>{0, 2});
}
