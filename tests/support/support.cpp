#include "support/support.hpp"

#include <cstring>

namespace tests {

Call on_device(const std::string& profile) {
  static const Device device = [] {
    const char* name = std::getenv("LIBCOMPUTE_TEST_DEVICE");
    return Device(name != nullptr ? name : "cpu:0");
  }();
  return {.devices = {device}, .profile = profile};
}

Call on_reference() { return {.devices = {Device("reference")}}; }

Result Seeded::run(Call call) const {
  call.precision = precision;
  return request.run(call);
}

Array Seeded::run_planned(Call call) const {
  call.precision = precision;
  const Plan plan = request.plan(call);
  std::vector<Buffer> buffers;
  for (const std::string& name : request.inputs()) {
    const auto input = request.array(name);
    buffers.emplace_back(
        call.devices[0],
        std::span(static_cast<const std::byte*>(input->raw().data), input->bytes()));
  }
  const View like = request.output(call);
  Array out(like.dtype(), like.shape(), static_cast<Order>(like.raw().order));
  buffers.emplace_back(call.devices[0], out.bytes());
  plan.run(buffers);
  buffers.back().read(out.memory());
  return out;
}

const std::vector<Seeded>& seeded_cases() {
  static const std::vector<Seeded> all = [] {
    std::vector<Seeded> found;
    for (const CaseInfo& info : cases()) {
      Call call;
      const Request request = Request::of_case(info.name, call);
      found.push_back({info.name, request, call.precision, info.has_library_mode != 0});
    }
    return found;
  }();
  return all;
}

const std::vector<Seeded>& typical_cases() {
  static const std::vector<Seeded> all = [] {
    std::vector<Seeded> found;
    for (const WorkloadInfo& workload : workloads())
      found.push_back(*std::ranges::find(seeded_cases(), workload.typical_case, &Seeded::name));
    return found;
  }();
  return all;
}

std::string data_path(const std::string& name) { return std::string(DATA_FOLDER "/") + name; }

Array random_array(compute_dtype dtype, const Shape& shape, double low, double high,
                   unsigned seed) {
  std::mt19937_64 bits(seed);
  std::uniform_real_distribution<double> uniform(low, high);
  Array array(dtype, shape);
  const auto fill = [&]<class Real>(Real) {
    auto* values = reinterpret_cast<Real*>(array.memory().data());
    std::generate_n(values, array.bytes() / sizeof(Real), [&] { return uniform(bits); });
  };
  dtype == COMPUTE_FLOAT64 || dtype == COMPUTE_COMPLEX128 ? fill(double{}) : fill(float{});
  return array;
}

Array reordered(const Array& array, Order order) {
  if (array.order() == order) return array;
  Array result(array.dtype(), array.shape(), order);
  Shape slowest_first = array.shape();
  if (array.order() == Order::fortran) std::reverse(slowest_first.begin(), slowest_first.end());
  const int64_t size = compute_dtype_size(array.dtype());
  for (int64_t from = 0; from < array.count(); ++from) {
    int64_t to = 0;
    int64_t rest = from;
    for (auto extent = slowest_first.rbegin(); extent != slowest_first.rend(); ++extent) {
      to = to * *extent + rest % *extent;
      rest /= *extent;
    }
    std::memcpy(&result.memory()[to * size], &array.memory()[from * size], size);
  }
  return result;
}

std::vector<std::complex<double>> as_complex(const Array& array) {
  const Array c = reordered(array, Order::c);
  const auto widen = [&]<class T>(T) {
    return std::vector<std::complex<double>>(c.values<T>().begin(), c.values<T>().end());
  };
  switch (array.dtype()) {
    case COMPUTE_FLOAT32: return widen(float{});
    case COMPUTE_FLOAT64: return widen(double{});
    case COMPUTE_INT16: return widen(int16_t{});
    case COMPUTE_COMPLEX64: return widen(std::complex<float>{});
    default: return widen(std::complex<double>{});
  }
}

bool same_bits(const Array& a, const Array& b) {
  const Array like_a = reordered(b, a.order());
  return a.dtype() == b.dtype() && a.shape() == b.shape() &&
         std::equal(a.memory().begin(), a.memory().end(), like_a.memory().begin());
}

double relative_l2(const Array& got, const Array& expected, int64_t first, int64_t count) {
  REQUIRE(got.shape() == expected.shape());
  const auto a = as_complex(got);
  const auto b = as_complex(expected);
  long double errors = 0;
  long double squares = 0;
  for (int64_t i = first; i < (count < 0 ? got.count() : first + count); ++i) {
    errors += std::norm(std::complex<long double>(a[i] - b[i]));
    squares += std::norm(std::complex<long double>(b[i]));
  }
  return static_cast<double>(std::sqrt(errors / squares));
}

void check_error(compute_status status, const std::string& words,
                 const std::function<void()>& body) {
  try {
    body();
    FAIL_CHECK("no error; expected one about: " << words);
  } catch (const Error& error) {
    const std::string message = error.what();
    CAPTURE(message);
    CAPTURE(words);
    CHECK(error.status() == status);
    CHECK(message.find(words) != std::string::npos);
  }
}

}  // namespace tests
