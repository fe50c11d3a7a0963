#include <bit>
#include <thread>

#include "support/support.hpp"

using namespace tests;

namespace {

const float* const no_data = nullptr;

Array download(const Buffer& buffer, compute_dtype dtype, const Shape& shape,
               Order order = Order::c) {
  Array array(dtype, shape, order);
  buffer.read(array.memory());
  return array;
}

}  // namespace

TEST_CASE("every seeded case has the same bits as a plan, as a call and in the self-test") {
  const std::vector<CaseInfo> infos = cases();
  for (size_t n = 0; n < infos.size(); ++n) {
    const Seeded& seeded = seeded_cases()[n];
    CAPTURE(seeded.name);
    const Array planned = seeded.run_planned(on_device());
    CHECK(same_bits(planned, seeded.run(on_device())));
    CHECK(same_bits(planned, run_case(on_device(), infos[n])));
  }
}

TEST_CASE("a plan runs again on new data, with the bits of the blocking call") {
  for (const Call& call : {on_device(), on_reference()}) {
    const Device& device = call.devices[0];
    const Array kernel = random_array(COMPUTE_FLOAT32, {3, 4}, -1, 1, 1);
    const View layout(COMPUTE_FLOAT32, {20, 25}, Order::fortran);
    const Plan plan = plan_convolve(call, layout, kernel, layout);
    const Buffer out(device, layout.bytes());
    for (const unsigned seed : {2, 3}) {
      const Array grid =
          reordered(random_array(COMPUTE_FLOAT32, {20, 25}, -1, 1, seed), Order::fortran);
      plan.run({Buffer(device, grid.memory()), out});
      CHECK(same_bits(download(out, COMPUTE_FLOAT32, {20, 25}, Order::fortran),
                      convolve(call, grid, kernel)));
    }
  }
}

TEST_CASE("views with offsets, gaps and negative strides touch only their own elements") {
  Call call = on_device();
  call.verify = true;
  const Array memory = random_array(COMPUTE_FLOAT32, {10, 13}, 0, 1, 1);
  const Shape shape{8, 9};
  const Shape upside_down{-52, 4};
  const Shape with_gaps{52, 4};
  const int64_t last_row = 8 * 13 + 1;
  std::vector<float> expected(130, -1);
  stencil_into(call, View::strided(&memory.values<float>()[last_row], shape, upside_down),
               MutableView::strided(&expected[3], shape, with_gaps));
  CHECK(std::count(expected.begin(), expected.end(), -1) == 130 - 72);

  std::vector<float> got(130, -1);
  const Buffer out(call.devices[0], got);
  const Plan plan =
      plan_stencil(call, View::strided(no_data, shape, upside_down).at_offset(4 * last_row),
                   View::strided(no_data, shape, with_gaps).at_offset(12));
  plan.run({Buffer(call.devices[0], memory.memory()), out});
  out.read(got);
  CHECK(got == expected);
  CHECK(plan.report().verified_count == 72);
}

TEST_CASE("a plan follows IEEE rules, with canonical NaNs, unless it is asked to check") {
  Call call = on_device();
  const Device device = call.devices[0];
  const Buffer blocks(device, std::vector<float>{1, 0, std::bit_cast<float>(0xffc00001U)});
  const Buffer by(device, std::vector<float>{1, 1, 1});
  const Buffer over(device, std::vector<float>{0, 0, 1});
  const View three(COMPUTE_FLOAT32, {3});
  const Buffer out(device, three.bytes());
  plan_scale(call, three, three, three, three).run({blocks, by, over, out});
  CHECK(same_bits(download(out, COMPUTE_FLOAT32, {3}), array_of<float>({3}, {INFINITY, NAN, NAN})));
  call.check_values = true;
  check_refused("over[0] is 0", [&] {
    plan_scale(call, three, three, three, three).run({by, by, over, out});
  });
}

TEST_CASE("a plan refuses buffers that do not fit, and outputs that would race") {
  const Call call = on_device();
  const View grid(COMPUTE_FLOAT32, {4, 4});
  const Plan plan = plan_stencil(call, grid, grid);
  const Buffer fits(call.devices[0], std::vector<float>(32, 2));
  check_refused("takes 2 buffers (grid, out), not 1", [&] { plan.run({fits}); });
  check_refused("out spans bytes 0 to 64 of a buffer of 63", [&] {
    plan.run({fits, Buffer(call.devices[0], 63)});
  });
  check_refused("another device", [&] { plan.run({Buffer(Device("reference"), 64), fits}); });
  check_refused("a plan needs the device handle", [&] { plan_stencil({}, grid, grid); });
  check_refused("out overlaps grid", [&] { plan.run({fits, fits}); });
  check_refused("no multiple of its 4-byte", [&] { plan_stencil(call, grid.at_offset(2), grid); });
  check_refused("strides that overlap", [&] {
    plan_stencil(call, grid, View::strided(no_data, {4, 4}, {8, 4}));
  });
  check_refused("a plan converts nothing", [&] {
    const View wide(COMPUTE_FLOAT64, {4, 4});
    plan_scale(call, wide, View(COMPUTE_FLOAT32, {4}), {}, wide);
  });

  plan_scale(call, grid, View(COMPUTE_FLOAT32, {}).at_offset(64), {}, grid).run({fits, fits, fits});
  CHECK(vector_of<float>(download(fits, COMPUTE_FLOAT32, {17}))[15] == 4);
}

TEST_CASE("long work reports rising progress, and can be cancelled") {
  const Array grid = random_array(COMPUTE_FLOAT32, {512, 512}, 0, 1, 1);
  Call call = on_device("launch_log2=8");
  std::vector<double> reports;
  call.progress = [&](double done) {
    reports.push_back(done);
    return true;
  };
  stencil(call, grid);
  CHECK(reports.size() > 3);
  CHECK(std::is_sorted(reports.begin(), reports.end()));
  CHECK(reports.back() == 1);

  call.progress = [](double) { return false; };
  check_error(COMPUTE_CANCELLED, "cancelled", [&] { stencil(call, grid); });
  call.progress = [](double) -> bool { throw std::range_error("from the callback"); };
  CHECK_THROWS_AS(stencil(call, grid), std::range_error);
}

TEST_CASE("a plan's progress callback is refused that plan") {
  const View grid(COMPUTE_FLOAT32, {4, 4});
  Call call = on_device();
  const std::array buffers{Buffer(call.devices[0], std::vector<float>(16)),
                           Buffer(call.devices[0], 64)};
  std::optional<Plan> plan;
  int calls = 0;
  call.progress = [&](double) {
    if (!plan) return true;
    check_refused("the plan is running", [&] { (void)plan->report(); });
    check_refused("the plan is running", [&] { plan->run(buffers); });
    return ++calls > 0;
  };
  plan = plan_stencil(call, grid, grid);
  plan->run(buffers);
  CHECK(calls > 0);
  CHECK(plan->report().verified_count == 0);
}

TEST_CASE("the memory limit is never exceeded") {
  const Array grid = random_array(COMPUTE_FLOAT32, {25, 25}, 0, 1, 1);
  Call call = on_device();
  call.memory_limit = 2 * grid.bytes() - 1;
  check_error(COMPUTE_OUT_OF_MEMORY, "the least that works is 5000 bytes",
              [&] { stencil(call, grid); });
  call.memory_limit = 2 * grid.bytes();
  CHECK(same_bits(stencil(call, grid), stencil(on_reference(), grid)));
  check_error(COMPUTE_OUT_OF_MEMORY, "too small for one tile", [&] { convolve(call, grid, grid); });
  check_error(COMPUTE_OUT_OF_MEMORY, "beside its arrays",
              [&] { plan_convolve(call, grid, grid, grid); });
}

TEST_CASE("verification of large work takes a stated sample") {
  Call call = on_device();
  call.verify = true;
  const Array points = random_array(COMPUTE_FLOAT32, {17000, 3}, 0, 5, 1);
  const Array targets = random_array(COMPUTE_FLOAT32, {17000, 3}, 100, 200, 2);
  const Report report =
      field(call, targets, points, random_array(COMPUTE_FLOAT32, {17000}, 0, 1, 3), {1}).report;
  CHECK(report.verified_count > 0);
  CHECK(report.verified_count < 17000);
  CHECK(std::string(report.verification).starts_with("an even sample of"));
}

TEST_CASE("threads can share a device") {
  const Array kernel = random_array(COMPUTE_FLOAT32, {3, 3}, 0, 1, 9);
  const Array grid = random_array(COMPUTE_FLOAT32, {25, 25}, 0, 1, 1);
  const Result expected = convolve(on_device(), grid, kernel);
  std::array<int, 4> right{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(right.size());
    for (int& count : right) {
      threads.emplace_back([&] {
        for (int i = 0; i < 10; ++i)
          count += same_bits(convolve(on_device(), grid, kernel), expected) ? 1 : 0;
      });
    }
  }
  CHECK(right == std::array{10, 10, 10, 10});
}
