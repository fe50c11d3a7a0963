#include "base/random.hpp"
#include "job/request.hpp"
#include "workloads/evaluate/job.hpp"

namespace libcompute::core {
namespace {

struct CaseArray {
  const char* name;
  Dtype dtype;
  Shape shape;
  double most = 4;
  Order order = Order::c;
  // With zeros of both signs, NaNs, infinities, and values at both ends of the range.
  bool has_extremes = false;
};

Array array_for(const CaseArray& sample, uint64_t seed) {
  Random random(seed);
  Array array = random.array(sample.dtype, sample.shape, -sample.most, sample.most, sample.order);
  if (!sample.has_extremes) return array;
  visit_real(sample.dtype, [&]<class Real>(Real) {
    using Limits = std::numeric_limits<Real>;
    const std::array<Real, 5> specials{0, -Real{0}, Limits::infinity(), Limits::quiet_NaN(),
                                       Limits::denorm_min()};
    for (Real& x : array.values<Real>()) {
      const uint64_t choice = random.bits() % 32;
      const auto power =
          static_cast<int>(random.bits() % (2 * Limits::max_exponent)) - Limits::max_exponent - 4;
      x = choice < specials.size() ? specials[choice] : choice < 16 ? std::ldexp(x, power) : x;
    }
  });
  return array;
}

Case evaluate_case(const std::string& name, const char* expression,
                   const std::vector<CaseArray>& samples) {
  return {"evaluate/" + name, [=] {
            Values values{{"expression", expression}};
            for (const CaseArray& sample : samples)
              values.emplace_back(sample.name, array_for(sample, values.size()));
            return values;
          }};
}

std::vector<Case> evaluate_cases() {
  constexpr Dtype single = COMPUTE_FLOAT32;
  constexpr Dtype wide = COMPUTE_FLOAT64;
  const auto extreme = [](const char* name, Dtype dtype) {
    return CaseArray{name, dtype, {2053}, 4, Order::c, true};
  };
  constexpr const char* functions =
      "where(n < 0, where(n < -60, exp(a), log(a)), where(n < 60, sin(a), cos(a)))";
  constexpr const char* of_complex =
      "where(n < 0, exp(z) / sqrt(z), where(n < 60, sin(z) * log(z), cos(z) + abs(z)))";
  const CaseArray choice{"n", COMPUTE_INT8, {2053}, 120};
  return {
      evaluate_case("empty", "a + 1", {{"a", single, {0, 3}}}),
      evaluate_case(
          "ratio", "a * b / maximum(c, 1e-6)",
          {{"a", single, {37, 1025}}, {"b", single, {37, 1025}}, {"c", single, {37, 1025}}}),
      evaluate_case("extremes", "minimum(sqrt(a) - b**2, a / b) * (a != b)",
                    {extreme("a", single), extreme("b", single)})
          .with_denormals(),
      evaluate_case("broadcast", "(a - b) * c",
                    {{"a", single, {5, 61, 7}, 4, Order::fortran},
                     {"b", COMPUTE_INT16, {61, 1}, 999},
                     {"c", single, {}}}),
      evaluate_case("functions", functions, {extreme("a", single), choice}).with_denormals(),
      evaluate_case("complex", of_complex, {{"z", COMPUTE_COMPLEX64, {2053}}, choice}),
      evaluate_case("sum", "sum(a * b**9)", {{"a", single, {70001}}, {"b", single, {70001}}}),
      evaluate_case("max", "max(a - b)", {{"a", single, {70001}}, {"b", single, {70001}}}),
      evaluate_case("double-functions", functions, {extreme("a", wide), choice}),
      evaluate_case("double-complex", of_complex, {{"z", COMPUTE_COMPLEX128, {2053}}, choice}),
      evaluate_case("double-sum", "sum(conj(a) * b)",
                    {{"a", COMPUTE_COMPLEX128, {9001}}, {"b", single, {9001}}}),
  };
}

}  // namespace

Workload describe_evaluate() {
  const auto make = [](const Request& request, int32_t precision) -> std::shared_ptr<Job> {
    Names names{.numbers = request.words()};
    const std::string text = names.numbers["expression"];
    names.numbers.erase("expression");
    std::vector<Argument> arrays;
    for (const auto& [name, array] : request.arrays()) {
      if (name != "out") names.arrays[name] = arrays.emplace_back(array).layout.dtype;
    }
    return std::make_shared<EvaluateJob>(parse_expression(text, names, precision), arrays);
  };
  return {{.name = "evaluate",
           .summary = "Compute an expression of arrays and numbers",
           .example = "'a * b / maximum(c, 1e-6)' a=A.npy b=B.npy c=C.npy -o out.npy",
           .typical_case = "evaluate/ratio",
           .has_parts = 1},
          0,
          {Item::option("expression", COMPUTE_TYPE_TEXT, {},
                        "As NumPy would have it, such as 'sum(conj(a) * b)'")
               .needed(true),
           Item::input("names", COMPUTE_TYPE_NAMED, "An array or a number for each name in it")
               .needed(false),
           Item::output("out", "The expression's value")},
          make,
          evaluate_cases()};
}

}  // namespace libcompute::core
