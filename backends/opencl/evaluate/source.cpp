#include "opencl/evaluate/source.hpp"

#include "kernel_sources.hpp"

namespace libcompute::opencl {
namespace {

// A function of evaluate_functions.cl.
std::string function_for(std::string_view name, compute_dtype dtype) {
  return fmt::format("{}{}_{}", is_complex(dtype) ? "c" : "", name, is_double(dtype) ? 64 : 32);
}

std::string conversion(compute_dtype from, compute_dtype to) {
  if (to == COMPUTE_UINT8) return is_complex(from) ? "{0}.x != 0 || {0}.y != 0" : "{0} != 0";
  if (is_complex(from)) return fmt::format("convert_{}({{0}})", type_name(to));
  return fmt::format("({})({{0}}{})", type_name(to), is_complex(to) ? ", 0" : "");
}

// With {0}, {1} and {2} for its operands, of which `a` and `b` are the first two types.
std::string pattern_of(const compute_step& step, compute_dtype a, compute_dtype b) {
  const auto call = [&](const char* name, const char* operands = "({0})") {
    return function_for(name, a) + operands;
  };
  const bool complex = is_complex(a);
  switch (step.operation) {
    case COMPUTE_STEP_CONVERT: return conversion(a, step.dtype);
    case COMPUTE_STEP_ADD: return a == COMPUTE_UINT8 ? "{0} | {1}" : "{0} + {1}";
    case COMPUTE_STEP_SUBTRACT: return "{0} - {1}";
    case COMPUTE_STEP_MULTIPLY:
      return complex && is_complex(b) ? call("multiply", "({0}, {1})") : "{0} * {1}";
    case COMPUTE_STEP_DIVIDE:
      return call(complex && !is_complex(b) ? "divide_by_real" : "divide", "({0}, {1})");
    case COMPUTE_STEP_NEGATE: return "-{0}";
    case COMPUTE_STEP_LESS: return "{0} < {1}";
    case COMPUTE_STEP_LESS_EQUAL: return "{0} <= {1}";
    case COMPUTE_STEP_EQUAL: return complex ? "{0}.x == {1}.x && {0}.y == {1}.y" : "{0} == {1}";
    case COMPUTE_STEP_NOT_EQUAL: return complex ? "{0}.x != {1}.x || {0}.y != {1}.y" : "{0} != {1}";
    case COMPUTE_STEP_WHERE: return "{2} ? {0} : {1}";
    case COMPUTE_STEP_MINIMUM: return call("minimum", "({0}, {1})");
    case COMPUTE_STEP_MAXIMUM: return call("maximum", "({0}, {1})");
    case COMPUTE_STEP_ABS: return complex ? call("abs") : "fabs({0})";
    case COMPUTE_STEP_SQRT: return call("sqrt");
    case COMPUTE_STEP_REAL: return complex ? "{0}.x" : "{0}";
    case COMPUTE_STEP_IMAG: return complex ? "{0}.y" : "0";
    case COMPUTE_STEP_CONJ:
      return complex ? fmt::format("({})({{0}}.x, -{{0}}.y)", type_name(a)) : "{0}";
    case COMPUTE_STEP_EXP: return call("exp");
    case COMPUTE_STEP_LOG: return call("log");
    case COMPUTE_STEP_SIN: return call("sin");
    case COMPUTE_STEP_COS: return call("cos");
    default: fail(COMPUTE_UNSUPPORTED, "this backend has no operation {}", step.operation);
  }
}

}  // namespace

std::string expression_source(std::span<const compute_step> steps, std::span<const Reach> reaches) {
  std::string arrays;
  std::string numbers;
  std::string array_parameters;
  std::string number_parameters;
  std::string body;
  for (size_t n = 0; n < steps.size(); ++n) {
    const compute_step& step = steps[n];
    const char* type = type_name(step.dtype);
    const auto [a, b, c] = step.operands;
    if (step.operation == COMPUTE_STEP_INPUT) {
      arrays += fmt::format(" X({}, {}, {})", n, type, static_cast<int>(reaches[n]));
      array_parameters += fmt::format(", {} v{}", type, n);
    } else if (step.operation == COMPUTE_STEP_NUMBER) {
      numbers += fmt::format(" X({}, {})", n, type);
      number_parameters += fmt::format(", {} v{}", type, n);
    } else {
      const auto name = [](int32_t index) { return fmt::format("v{}", index); };
      const std::string pattern = pattern_of(step, steps[a].dtype, steps[b].dtype);
      body += fmt::format("  const {} v{} = {};\n", type, n,
                          fmt::format(fmt::runtime(pattern), name(a), name(b), name(c)));
    }
  }
  std::string source;
  for (const int width : {32, 64}) {
    const auto has_width = [&](const compute_step& step) {
      return is_double(step.dtype) == (width == 64);
    };
    if (std::ranges::any_of(steps, has_width))
      source += fmt::format("#undef WIDTH\n#define WIDTH {}\n{}", width,
                            kernel_source("evaluate_functions"));
  }
  const compute_dtype result = steps.back().dtype;
  return source + fmt::format(
                      "#define ARRAYS(X){}\n#define NUMBERS(X){}\n#define RESULT {}\n"
                      "INLINE RESULT cell(int unused{}{}) {{\n{}  return {}(v{});\n}}\n",
                      arrays, numbers, type_name(result), array_parameters, number_parameters, body,
                      result == COMPUTE_UINT8 ? "" : function_for("canonical", result),
                      steps.size() - 1);
}

}  // namespace libcompute::opencl
