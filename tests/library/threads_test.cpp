#include <future>
#include <latch>

#include "support/support.hpp"

using namespace tests;

namespace {

constexpr unsigned thread_count = 8;

// Every workload, as a blocking call and as a plan, on first inputs that differ with the seed.
std::vector<Array> all_workloads(Call call, unsigned seed) {
  std::vector<Array> outputs;
  for (Seeded seeded : typical_cases()) {
    const std::string first = seeded.request.inputs()[0];
    const View like = *seeded.request.array(first);
    seeded.request.set(first, random_array(like.dtype(), like.shape(), 1, 2, seed));
    call.mode = Mode::reproducible;
    outputs.insert(outputs.end(), {seeded.run(call), seeded.run_planned(call)});
    call.mode = Mode::library;
    if (seeded.has_library_mode) outputs.push_back(seeded.run(call));
  }
  return outputs;
}

// What `work` gives for each index, on threads that start together.
template <class Work>
auto on_threads(const Work& work) {
  std::latch start(thread_count);
  std::vector<std::future<decltype(work(0))>> futures;
  for (unsigned index = 0; index < thread_count; ++index) {
    futures.push_back(std::async(std::launch::async, [&, index] {
      start.arrive_and_wait();
      return work(index);
    }));
  }
  std::vector<decltype(work(0))> results;
  results.reserve(futures.size());
  for (auto& future : futures) results.push_back(future.get());
  return results;
}

void check_as_if_alone(const std::vector<std::vector<Array>>& results) {
  for (unsigned seed = 0; seed < results.size(); ++seed) {
    CHECK(std::ranges::equal(results[seed], all_workloads(on_device(), seed), same_bits));
  }
}

}  // namespace

// First, so that the threads also race to find the plugins and to build the kernels.
TEST_CASE("eight threads that each open a device get the answers that they would get alone") {
  const char* name = std::getenv("LIBCOMPUTE_TEST_DEVICE");
  check_as_if_alone(on_threads([&](unsigned seed) {
    return all_workloads({.devices = {Device(name != nullptr ? name : "cpu:0")}}, seed);
  }));
}

TEST_CASE("so do eight threads on one device handle") {
  const Call call = on_device();
  check_as_if_alone(on_threads([&](unsigned seed) { return all_workloads(call, seed); }));
}

TEST_CASE("threads may share a plan that has scratch memory, on different kinds of device") {
  const auto grid_of = [](unsigned seed) {
    return random_array(COMPUTE_FLOAT32, {59, 47}, 1, 2, seed);
  };
  const Array like = grid_of(0);
  const std::array calls{on_device(), Call{.devices = {Device("cpu")}}, on_reference()};
  std::vector<Plan> plans;
  plans.reserve(calls.size());
  for (const Call& call : calls) plans.push_back(plan_fill(call, like, like));
  const auto filled = on_threads([&](unsigned seed) {
    const Device& device = calls[seed % calls.size()].devices[0];
    Array grid = grid_of(seed);
    const std::array buffers{Buffer(device, grid.memory()), Buffer(device, grid.bytes())};
    for (int pass = 0; pass < 10; ++pass) plans[seed % calls.size()].run(buffers);
    buffers[1].read(grid.memory());
    return grid;
  });
  for (unsigned seed = 0; seed < thread_count; ++seed) {
    CHECK(same_bits(filled[seed], fill(on_reference(), grid_of(seed))));
  }
}

TEST_CASE("each thread has its own last error") {
  const auto messages = on_threads([](unsigned index) {
    compute_device* device = nullptr;
    compute_device_open(fmt::format("absent{}", index).c_str(), &device);
    std::this_thread::yield();
    return std::string(compute_last_error());
  });
  for (unsigned index = 0; index < thread_count; ++index) {
    CHECK(messages[index].find(fmt::format("'absent{}'", index)) != std::string::npos);
  }
}
