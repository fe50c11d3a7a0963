// Loops, private arrays and branches that drivers have miscompiled, each against the host.
#include <bit>

#include "base/random.hpp"
#include "selftest/check.hpp"

namespace libcompute::core {
namespace {

constexpr int32_t items = 256;

Array scalar(int32_t value) {
  Array array(Layout::dense(COMPUTE_INT32, {}));
  array.values<int32_t>()[0] = value;
  return array;
}

void require_kernel(const Subject& subject, const char* kernel, const std::string& options,
                    const std::vector<Array>& inputs, const Array& expected) {
  require_agreement(
      run_probe(subject, {"probe_compiler", kernel, options, items}, inputs, expected.layout()),
      expected, {}, fmt::format("In the kernel {}", kernel));
}

Finding loop_bounds(const Subject& subject, const std::string& options) {
  constexpr uint32_t length = 32;
  const Array in = Random(1).array(COMPUTE_INT32, {items, length}, -1e6, 1e6);
  const Array expected(in.layout());
  for (uint32_t n = 0; n < items * length; ++n) {
    int32_t sum = 0;
    for (uint32_t j = 0; j < length; ++j) {
      const int32_t value = in.values<int32_t>()[n / length * length + j];
      sum += std::popcount(j & n) % 2 == 0 ? value : -value;
    }
    expected.values<int32_t>()[n] = sum;
  }
  for (const char* kernel : {"loops_to_constant", "loops_to_argument"}) {
    require_kernel(subject, kernel, options, {scalar(length), in}, expected);
  }
  return {"constant and run-time bounds both give the host's answer"};
}

Finding branches(const Subject& subject, const std::string& options) {
  Random random(1);
  std::vector<Array> inputs{random.array(COMPUTE_INT32, {items}, 0, 4)};
  for (int n = 0; n < 4; ++n)
    inputs.push_back(random.array(COMPUTE_INT32, {items}, 1e6 * n, 1e6 * (n + 1)));
  const Array expected(inputs[0].layout());
  for (int32_t i = 0; i < items; ++i) {
    expected.values<int32_t>()[i] = inputs[1 + inputs[0].values<int32_t>()[i]].values<int32_t>()[i];
  }
  require_kernel(subject, "branches", options, inputs, expected);
  return {"each branch reads its own input"};
}

// PoCL 3.1 loses the value. None of our kernels has all work-items store to one local scalar.
Finding hand_over(const Subject& subject) {
  constexpr int32_t turns = 4;
  const auto last_in_group = static_cast<int32_t>(Probe().group - 1);
  const Array expected(Layout::dense(COMPUTE_INT32, {turns, items}));
  for (int32_t n = 0; n < turns * items; ++n)
    expected.values<int32_t>()[n] = n / items * (n % items | last_in_group) + n % items;
  require_kernel(subject, "hand_over", "", {scalar(turns)}, expected);
  return {"a value passes through a local scalar that all work-items have set"};
}

Finding unoptimised(const Subject& subject) {
  for (const auto check : {loop_bounds, check_private_structs, branches})
    check(subject, "-cl-opt-disable");
  return {"unoptimised builds give the same answers"};
}

// The kernel cache depends on this.
Finding reloaded(const Subject& subject) {
  check_local_exchange(subject, 64, COMPUTE_RELOAD_BINARY);
  return {"a kernel with barriers is right when it is loaded from its binary"};
}

}  // namespace

Finding check_private_structs(const Subject& subject, const std::string& options) {
  constexpr int32_t side = 8;
  constexpr int32_t bound = 5;
  const Array expected(Layout::dense(COMPUTE_INT32, {items, side, side, 2}));
  auto cell = expected.values<int32_t>().begin();
  for (int32_t item = 0; item < items; ++item) {
    for (int32_t n = 0; n < side * side; ++n) {
      const int32_t i = n / side;
      const int32_t j = n % side;
      const bool filled = i < bound && j < bound;
      *cell++ = !filled ? -2 : (i + j + item) % 3 == 0 ? item + i : item - j;
      *cell++ = !filled ? -2 : (i + j + item) % 3 == 0 ? i * j : i + j;
    }
  }
  for (const char* kernel : {"fill_to_constant", "fill_to_argument"}) {
    require_kernel(subject, kernel, options, {scalar(bound)}, expected);
  }
  return {"constant and run-time bounds both give the host's answer"};
}

std::vector<Check> compiler_checks() {
  const auto optimised = [](auto check) { return [=](const Subject& s) { return check(s, ""); }; };
  return {{"compiler/loop-bounds", optimised(loop_bounds)},
          {"compiler/private-structs", optimised(check_private_structs)},
          {"compiler/branches", optimised(branches)},
          {"compiler/local-scalar", hand_over, true},
          {"compiler/unoptimised", unoptimised, true},
          {"compiler/reloaded-binary", reloaded}};
}

}  // namespace libcompute::core
