#include "selftest/cases.hpp"

#include "base/random.hpp"
#include "convolve/job.hpp"

namespace libcompute::core {
namespace {

// Roundings that are independent add up to about 0.7 u times the root of their number, and three
// transforms of up to 24 levels have some 150 of them: 9 u.
constexpr double typical_error = 16;

Case convolve_case(const std::string& name, int32_t shape, const Shape& grid, const Shape& kernel,
                   Dtype dtype = COMPUTE_FLOAT32, bool library = false) {
  const auto make = [=] {
    return std::make_shared<ConvolveJob>(
        COMPUTE_PRECISION_OF_INPUT, compute_convolve_options{.shape = shape},
        Argument::of("grid", Random(1).array(dtype, grid, -1, 1)),
        Argument::of("kernel", Random(2).array(dtype, kernel, -1, 1)));
  };
  return {"convolve/" + name, make, typical_error, library};
}

}  // namespace

// The sizes share transform lengths, since each new length costs a compile.
std::vector<Case> convolve_cases() {
  constexpr int32_t same = COMPUTE_SHAPE_SAME;
  constexpr int32_t circular = COMPUTE_SHAPE_CIRCULAR;
  return {
      convolve_case("empty", same, {0, 5}, {3, 3}),
      convolve_case("1x1", same, {1, 1}, {1, 1}),
      convolve_case("same", same, {59, 47}, {6, 7}, COMPUTE_FLOAT32, true),
      convolve_case("full", COMPUTE_SHAPE_FULL, {41, 53}, {13, 8}),
      convolve_case("valid", COMPUTE_SHAPE_VALID, {61, 64}, {17, 2}),
      convolve_case("large-kernel", same, {7, 31}, {40, 101}),
      convolve_case("batch", same, {3, 11, 43}, {3, 5}),
      convolve_case("folded", circular, {7, 29}, {23, 31}),
      convolve_case("1023", same, {3, 1023}, {3, 3}),
      convolve_case("1024", circular, {1024, 16}, {1024, 16}),
      convolve_case("1025", same, {1025, 5}, {4, 3}),
      convolve_case("mixed-radices", circular, {360, 150}, {31, 150}),
      convolve_case("radix-7", circular, {14, 30}, {5, 5}, COMPUTE_FLOAT32, true),
      convolve_case("tiles", circular, {5, 4099}, {2, 9}),
      convolve_case("pieces", same, {3, 5003}, {2, 4999}),
      convolve_case("double", same, {61, 1009}, {5, 20}, COMPUTE_FLOAT64),
      convolve_case("double-circular", circular, {64, 60}, {9, 9}, COMPUTE_FLOAT64, true),
  };
}

}  // namespace libcompute::core
