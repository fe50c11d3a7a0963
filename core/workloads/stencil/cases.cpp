#include <array>

#include "base/random.hpp"
#include "workloads/stencil/job.hpp"

namespace libcompute::core {
namespace {

constexpr double nodata = -9999;

// Replaces about half the cells, so that some have no valid neighbour.
void add_special_cells(const Array& grid) {
  visit_dtype(grid.dtype(), [&]<class T>(T) {
    if constexpr (!is_complex_type<T>) {
      using Limits = std::numeric_limits<T>;
      const auto marker = static_cast<T>(static_cast<int64_t>(nodata));
      const std::array<T, 12> specials{marker,
                                       marker,
                                       marker,
                                       marker,
                                       Limits::quiet_NaN(),
                                       static_cast<T>(-Limits::quiet_NaN()),
                                       T{0},
                                       static_cast<T>(-T{0}),
                                       Limits::infinity(),
                                       Limits::lowest(),
                                       Limits::max(),
                                       Limits::denorm_min()};
      Random random(2);
      for (T& cell : grid.values<T>()) {
        const uint64_t choice = random.bits() % (2 * specials.size());
        if (choice < specials.size()) cell = specials[choice];
      }
    }
  });
}

Case stencil_case(const std::string& name, Dtype dtype, const Shape& shape,
                  const Values& options = {}, Order order = Order::c) {
  return {"stencil/" + name, [=] {
            const Array grid = Random(1).array(dtype, shape, -100, 3000, order);
            // In a wide window, the lowest special cell would hide all the others.
            if (name != "window") add_special_cells(grid);
            Values values = options;
            values.emplace_back("grid", grid);
            return values;
          }};
}

}  // namespace

std::vector<Case> stencil_cases() {
  const Values marked{{"nodata", nodata}};
  return {
      stencil_case("empty", COMPUTE_FLOAT32, {0, 7}),
      stencil_case("1x1", COMPUTE_FLOAT32, {1, 1}),
      stencil_case("1x1023", COMPUTE_FLOAT32, {1, 1023}),
      stencil_case("1025x1", COMPUTE_FLOAT32, {1025, 1}),
      stencil_case("37x1024", COMPUTE_FLOAT32, {37, 1024}),
      stencil_case("fortran-order", COMPUTE_FLOAT32, {1025, 61}, {}, Order::fortran),
      stencil_case("nodata", COMPUTE_FLOAT32, {127, 131}, marked),
      stencil_case("maximum", COMPUTE_FLOAT32, {31, 64}, {{"max", 1}}),
      stencil_case("double", COMPUTE_FLOAT64, {61, 1023}, marked),
      stencil_case("4-neighbours", COMPUTE_FLOAT32, {37, 1025},
                   {{"neighbours", 4}, {"edge", "reflect"}}),
      stencil_case("window", COMPUTE_FLOAT32, {127, 1023}, {{"size", Shape{3, 70}}}),
      stencil_case("int16", COMPUTE_INT16, {67, 256}, marked),
  };
}

}  // namespace libcompute::core
