// Each operation against the host: the exact ones bit for bit, and the built-in functions within
// the limits of the OpenCL specification.
#include <array>
#include <cmath>

#include "base/random.hpp"
#include "devices/device.hpp"
#include "selftest/check.hpp"

namespace libcompute::core {
namespace {

constexpr int64_t count = 4096;

// The rows of probe_operations.cl.
constexpr std::array exact_names{"add",  "subtract",        "multiply", "fma",    "divide",
                                 "rint", "compensated-sum", "select",   "convert"};
constexpr std::array integer_names{"add", "multiply", "shift", "divide", "compare", "mul-hi"};

struct BuiltIn {
  const char* name;
  double single_ulps;
  double double_ulps;
  long double (*exact)(long double a, long double b);
};

constexpr std::array<BuiltIn, 7> built_ins{{
    {"sin", 4, 4, [](long double a, long double) { return std::sin(a); }},
    {"cos", 4, 4, [](long double a, long double) { return std::cos(a); }},
    {"exp", 3, 3,
     [](long double a, long double) { return std::exp(std::min(std::abs(a), 80.0L)); }},
    {"log", 3, 3, [](long double a, long double) { return std::log(std::abs(a)); }},
    {"sqrt", 3, 0.5, [](long double a, long double) { return std::sqrt(std::abs(a)); }},
    {"rsqrt", 2, 2, [](long double a, long double) { return 1 / std::sqrt(std::abs(a)); }},
    {"hypot", 4, 4, [](long double a, long double b) { return std::hypot(a, b); }},
}};

// Three rows of operands from 2^-34 to 2^28 in size, so that every vector mixes magnitudes.
Array operands(Dtype dtype) {
  Random random(1);
  const Array wide = random.array(COMPUTE_FLOAT64, {3, count}, 1, 2);
  for (double& x : wide.values<double>()) {
    x = std::ldexp(random.bits() % 2 == 0 ? x : -x, static_cast<int>(random.bits() % 62) - 34);
  }
  return wide.as(dtype);
}

Array row_on_device(const Subject& subject, const std::string& kind, int lanes, const Array& in,
                    size_t row) {
  const Probe probe{"probe_operations", "operations", fmt::format("-D{} -DLANES={}", kind, lanes),
                    count / lanes};
  const Array all =
      run_probe(subject, probe, {in}, Layout::dense(in.dtype(), {exact_names.size(), count}));
  Array one(Layout::dense(in.dtype(), {count}));
  copy({one.layout(), all.data() + row * one.layout().bytes()}, one);
  return one;
}

// Names the operands of the worst element, which the element's index alone would not.
void require_row(const Array& got, const Array& expected, const Tolerance& tolerance,
                 const Array& in, const std::string& operation) {
  const Difference difference = compare(got, expected, tolerance);
  if (difference.within()) return;
  throw diagnose(
      difference, got, expected,
      fmt::format("In {}, at worst for a = {} and b = {}", operation,
                  exact_text(in, difference.worst), exact_text(in, count + difference.worst)));
}

template <class Real>
std::array<Real, exact_names.size()> exact_results(Real a, Real b, Real c) {
  const Real product = a * b;
  const Real sum = product + c;
  const Real c_part = sum - product;
  const Real errors = ((product - (sum - c_part)) + (c - c_part)) + std::fma(a, b, -product);
  return {a + b,
          a - b,
          product,
          std::fma(a, b, c),
          a / b,
          std::rint(a),
          errors,
          a < 0   ? 0
          : b < c ? Real{INFINITY}
                  : 1,
          static_cast<float>(a)};
}

Finding exact_operation(const Subject& subject, Dtype dtype, int lanes, size_t row) {
  const Array in = operands(dtype);
  const Array got = row_on_device(subject, "EXACT", lanes, in, row);
  const Array expected(got.layout());
  visit_real(dtype, [&]<class Real>(Real) {
    const auto x = in.values<const Real>();
    for (int64_t i = 0; i < count; ++i) {
      expected.values<Real>()[i] = exact_results(x[i], x[count + i], x[2 * count + i])[row];
    }
  });
  require_row(got, expected, {}, in, exact_names[row]);
  return {"correctly rounded"};
}

Finding built_in(const Subject& subject, Dtype dtype, int lanes, size_t row) {
  const BuiltIn& function = built_ins[row];
  const double limit = is_double(dtype) ? function.double_ulps : function.single_ulps;
  const Array in = operands(dtype);
  const Array got = row_on_device(subject, "BUILT_INS", lanes, in, row);
  const Array expected(got.layout());
  Tolerance tolerance;
  visit_real(dtype, [&]<class Real>(Real) {
    const auto x = in.values<const Real>();
    for (int64_t i = 0; i < count; ++i) {
      const long double exact = function.exact(x[i], x[count + i]);
      const Real rounded = expected.values<Real>()[i] = static_cast<Real>(exact);
      const double ulp = std::nextafter(std::abs(rounded), Real{INFINITY}) - std::abs(rounded);
      // The last term allows for the host's own error, which has 11 more bits.
      tolerance.elements.push_back(limit * ulp + std::abs(exact - rounded) + ulp / 1024);
    }
  });
  require_row(got, expected, tolerance, in,
              fmt::format("{}(a) on {}, whose limit is {} ULP", function.name,
                          lanes > 1 ? "vectors of mixed magnitudes" : "scalars", limit));
  return {fmt::format("within {} ULP", limit)};
}

std::array<uint64_t, integer_names.size()> integer_results(uint64_t a, uint64_t b) {
  __extension__ using Wide = unsigned __int128;
  const auto signed_a = static_cast<int64_t>(a);
  const auto signed_b = static_cast<int64_t>(b);
  const uint64_t divisor = (b >> (a & 63)) | 1;
  return {a + b,
          a * b,
          (a << (b & 63)) ^ (a >> ((b >> 6) & 63)) ^ static_cast<uint64_t>(signed_b >> (a & 63)),
          a / divisor + 3 * (a % divisor),
          static_cast<uint64_t>(std::min(signed_a, signed_b)) ^ std::max(a, b),
          static_cast<uint64_t>(Wide{a} * b >> 64) + ((a & UINT32_MAX) * (b & UINT32_MAX) >> 32)};
}

Finding integer_operation(const Subject& subject, size_t row) {
  Random random(1);
  const Array in(Layout::dense(COMPUTE_UINT64, {2, count}));
  const auto x = in.values<uint64_t>();
  std::generate(x.begin(), x.end(), [&] { return random.bits(); });
  const Array got = row_on_device(subject, "INTEGERS", 1, in, row);
  const Array expected(got.layout());
  for (int64_t i = 0; i < count; ++i)
    expected.values<uint64_t>()[i] = integer_results(x[i], x[count + i])[row];
  require_row(got, expected, {}, in, integer_names[row]);
  return {"exact"};
}

Check promise_check(const std::string& name, int32_t flaw, const char* diagnosis) {
  return {.name = "arithmetic/" + name,
          .run = [=](const Subject& subject) -> Finding {
            if ((probe_arithmetic(subject.device) & flaw) == 0) return {"as the same bits need"};
            throw Fault(diagnosis,
                        fmt::format("The device is outside the promise of the same bits: {}",
                                    flaw_name(flaw)));
          },
          .needs_denormals = flaw == COMPUTE_FLAW_FLUSHED_DENORMALS};
}

}  // namespace

std::vector<Check> arithmetic_checks() {
  std::vector<Check> checks{
      promise_check("fma", COMPUTE_FLAW_UNFUSED_FMA, "unfused-fma"),
      promise_check("contraction", COMPUTE_FLAW_CONTRACTION, "contraction"),
      promise_check("division", COMPUTE_FLAW_INEXACT_DIVISION, "inexact-division"),
      promise_check("denormals", COMPUTE_FLAW_FLUSHED_DENORMALS, "flushed-denormals")};
  struct Variant {
    const char* name;
    Dtype dtype;
    int lanes;
  };
  for (const Variant& v :
       {Variant{"float32", COMPUTE_FLOAT32, 1}, Variant{"float64", COMPUTE_FLOAT64, 1},
        Variant{"vector", COMPUTE_FLOAT32, 8}}) {
    for (size_t row = 0; row < exact_names.size() - (is_double(v.dtype) ? 0 : 1); ++row) {
      checks.push_back(
          {fmt::format("arithmetic/{}/{}", v.name, exact_names[row]),
           [=](const Subject& s) { return exact_operation(s, v.dtype, v.lanes, row); }});
    }
    for (size_t row = 0; row < built_ins.size(); ++row) {
      checks.push_back({fmt::format("arithmetic/{}/{}", v.name, built_ins[row].name),
                        [=](const Subject& s) { return built_in(s, v.dtype, v.lanes, row); },
                        true});
    }
  }
  for (size_t row = 0; row < integer_names.size(); ++row) {
    checks.push_back({fmt::format("arithmetic/int64/{}", integer_names[row]),
                      [=](const Subject& s) { return integer_operation(s, row); },
                      integer_names[row] == std::string_view("mul-hi")});
  }
  return checks;
}

}  // namespace libcompute::core
