// What calls keep for later ones, and calls on buffers. CTest also runs this with mocks/bus.cpp
// preloaded, so that repeated calls take a GPU's route.
#include <cstring>

#include "support/support.hpp"

using namespace tests;

namespace {

// Large enough for a device to check its values.
const Shape large{400, 384};

Array copy_of(const Array& array) { return reordered(array, Order::c); }

// With nothing kept, and the host's own checks.
Result first_call(const Request& request) {
  compute_release_kept_memory();
  return request.run(on_device());
}

Request convolution(const Array& grid, const Array& kernel) {
  Request request("convolve");
  request.set("grid", grid).set("kernel", kernel);
  return request;
}

// The same request, with its inputs and its output in buffers.
Array on_buffers(const Call& call, Request request) {
  const View like = request.output(call);
  Array out(like.dtype(), like.shape(), static_cast<Order>(like.raw().order));
  for (const std::string& name : request.inputs()) {
    const View given = *request.array(name);
    const std::span bytes(static_cast<const std::byte*>(given.raw().data),
                          given.count() * compute_dtype_size(given.dtype()));
    request.set(name, given, Buffer(call.devices[0], bytes));
  }
  const Buffer buffer(call.devices[0], out.bytes());
  request.set("out", out, buffer).queue(call);
  buffer.read(out.memory());
  return out;
}

}  // namespace

TEST_CASE("a repeated call, and one on buffers, give the first call's bits") {
  for (const Seeded& seeded : typical_cases()) {
    CAPTURE(seeded.name);
    Call call = on_device();
    call.precision = seeded.precision;
    compute_release_kept_memory();
    const Result first = seeded.request.run(call);
    CHECK(same_bits(seeded.request.run(call), first));
    CHECK(same_bits(on_buffers(call, seeded.request), first));
    CHECK(compute_release_kept_memory() > 0);
    CHECK(compute_release_kept_memory() == 0);
  }
}

TEST_CASE("a kernel that was changed in place is a new kernel") {
  const Array grid = random_array(COMPUTE_FLOAT32, large, 1, 2, 1);
  const Array kernel = random_array(COMPUTE_FLOAT32, {21, 21}, 0, 1, 2);
  const Call call = on_device();
  const Result before = convolve(call, grid, kernel);
  kernel.values<float>()[440] += 1;
  const Result after = convolve(call, grid, kernel);
  CHECK(!same_bits(after, before));
  CHECK(same_bits(after, first_call(convolution(grid, copy_of(kernel)))));
}

TEST_CASE("values are refused or mended on any call, and the output is left alone") {
  for (const Shape& shape : {Shape{64, 96}, large}) {
    const Array grid = random_array(COMPUTE_FLOAT32, shape, 1, 2, 1);
    const Array kernel = random_array(COMPUTE_FLOAT32, {21, 21}, 0, 1, 2);
    const Request request = convolution(grid, kernel);
    const Call call = on_device();
    const auto cells = grid.values<float>();
    // A hot spot, then zeros that noise would make negative, then cells of both signs.
    const std::vector<std::function<void()>> changes{
        [&] { cells[5] = 1e12F; }, [&] { std::fill_n(cells.begin(), cells.size() / 2, 0.0F); },
        [&] { std::fill_n(cells.begin(), cells.size() / 4, -3.0F); }};
    for (const auto& change : changes) {
      for (int n = 0; n < 2; ++n) std::ignore = request.run(call);
      change();
      const Result repeated = request.run(call);
      CHECK(same_bits(on_buffers(call, request), repeated));
      CHECK(same_bits(first_call(request), repeated));
    }
    const Result out = request.run(call);
    const Array before = copy_of(out);
    cells.back() = NAN;
    const std::string words = fmt::format("grid[{}, {}] is nan", shape[0] - 1, shape[1] - 1);
    check_refused(words, [&] { convolve_into(call, grid, kernel, out); });
    check_refused(words, [&] { on_buffers(call, request); });
    CHECK(same_bits(out, before));
  }
}

TEST_CASE("an expression takes arrays and numbers, as a call and as a plan") {
  const Array a = array_of<float>({3}, {1, 2, 3});
  const Array b = array_of<float>({2, 1}, {10, 20});
  const Call call = on_device();
  const std::vector<Named> names{{"z", a}, {"k", 0.5}, {"b", b}};
  const std::vector<float> expected{9.5, 9, 8.5, 19.5, 19, 18.5};
  CHECK(vector_of<float>(evaluate(call, "b - k * z", names)) == expected);

  const Device& device = call.devices[0];
  const Array out(COMPUTE_FLOAT32, {2, 3});
  const Buffer result(device, out.bytes());
  plan_evaluate(call, "b - k * z", names, out)
      .run({Buffer(device, b.memory()), Buffer(device, a.memory()), result});
  result.read(out.memory());
  CHECK(vector_of<float>(out) == expected);
}
