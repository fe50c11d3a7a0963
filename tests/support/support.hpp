// What the suites share.
#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <filesystem>
#include <libcompute/compute.hpp>
#include <random>

namespace tests {

using namespace libcompute;

// A call on the device under test: LIBCOMPUTE_TEST_DEVICE, or else cpu:0.
Call on_device(const std::string& profile = "");
Call on_reference();

// A seeded case, as a request. Each workload that the library describes has some.
struct Seeded {
  std::string name;
  Request request;
  Precision precision;
  bool has_library_mode;

  [[nodiscard]] Result run(Call call) const;
  // Through a plan, on new buffers.
  [[nodiscard]] Array run_planned(Call call) const;
};
const std::vector<Seeded>& seeded_cases();
// A small one of each workload.
const std::vector<Seeded>& typical_cases();

// Without something that a test needs, its suite shows as skipped, never as passed.
bool have_or_skip(bool present, const std::string& otherwise);
// The same, for the real inputs.
bool have_data();
std::string data_path(const std::string& name);

template <class T>
Array array_of(const Shape& shape, const std::vector<T>& values, Order order = Order::c) {
  Array array(dtype_of<T>(), shape, order);
  REQUIRE(array.count() == std::ssize(values));
  std::copy(values.begin(), values.end(), array.values<T>().begin());
  return array;
}

template <class T>
std::vector<T> vector_of(const Array& array) {
  return {array.values<T>().begin(), array.values<T>().end()};
}

Array random_array(compute_dtype dtype, const Shape& shape, double low, double high, unsigned seed);
// The same logical array in the given memory order.
Array reordered(const Array& array, Order order);
// In logical C order.
std::vector<std::complex<double>> as_complex(const Array& array);

// Of the logical arrays.
bool same_bits(const Array& a, const Array& b);
double relative_l2(const Array& got, const Array& expected, int64_t first = 0, int64_t count = -1);

// Checks that `body` throws an Error with this status, whose message contains `words`.
void check_error(compute_status status, const std::string& words,
                 const std::function<void()>& body);
inline void check_refused(const std::string& words, const std::function<void()>& body) {
  check_error(COMPUTE_INVALID_ARGUMENT, words, body);
}

}  // namespace tests
