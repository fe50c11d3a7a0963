// Fails every OpenCL call of every workload in turn, through the preloaded mocks/calls.cpp.
#include <CL/cl.h>
#include <dlfcn.h>

#include <libcompute/opencl.hpp>
#include <set>

#include "mocks/calls.hpp"
#include "support/command.hpp"

using namespace tests;

namespace {

MockCalls& mocked_calls() {
  const auto get = reinterpret_cast<MockCalls* (*)()>(dlsym(RTLD_DEFAULT, "mock_calls"));
  REQUIRE_MESSAGE((get != nullptr), "preload libmock_calls.so, as ctest does");
  // The libraries print a line for each failure, and those would bury a failed check.
  [[maybe_unused]] static const FILE* const quiet = std::freopen("/dev/null", "w", stderr);
  return *get();
}

struct SweptWork {
  std::string name;
  std::function<Array(const Call&)> run;
  Mode mode = Mode::reproducible;
  bool retries = true;  // A blocking call that runs out of memory starts again, in pieces.
};

// Each workload's typical case, and the routes that those miss.
std::vector<SweptWork> swept_work() {
  std::vector<Seeded> cases = typical_cases();
  for (const char* name : {"stencil/window", "convolve/batch", "convolve/whole"})
    cases.push_back(*std::ranges::find(seeded_cases(), name, &Seeded::name));
  std::vector<SweptWork> all;
  for (const Seeded& seeded : cases) {
    const auto run = [=](const Call& call) { return seeded.run(call); };
    all.push_back({seeded.name, run});
    if (seeded.has_library_mode) all.push_back({"library " + seeded.name, run, Mode::library});
  }
  return all;
}

struct Injection {
  const char* only;
  cl_int code;
  const char* words;  // What an error must say of that code.
};

constexpr Injection any_call{"", CL_OUT_OF_RESOURCES, "Out of Resources"};
constexpr Injection any_build{"Program", CL_OUT_OF_RESOURCES, "Out of Resources"};

// Gives the device for the next failure, which may be the same one every time.
using Opener = std::function<Device()>;

class Sweeper {
 public:
  Sweeper(SweptWork work, Opener open) : work_(std::move(work)), open_(std::move(open)) {}

  // Gives the number of calls that it failed.
  int64_t sweep(const Injection& injection) {
    INFO(work_.name);
    std::optional<Device> device;
    const Array expected = run(device);
    for (int64_t n = 0, repeats = 0;;) {
      device.reset();
      const int64_t references = calls_.references;
      calls_ = {n, injection.code, injection.only, nullptr, false, references};
      std::optional<Array> got;
      std::optional<Error> error;
      try {
        got = run(device);
      } catch (const Error& thrown) {
        error = thrown;
      }
      calls_.calls_left = -1;
      if (calls_.failed == nullptr) {
        CHECK(got.has_value());
        return n;
      }
      INFO("call " << n << ", " << std::string(calls_.failed)
                   << std::string(calls_.failed_library ? " in a library" : ""));
      error ? check_cause(*error, injection) : check_absorbed(*got, expected);
      CHECK(same_bits(run(device), expected));
      device.reset();
      // After a failure inside clFFT's planning, the backend holds on to the context on purpose.
      const bool may_hold = calls_.failed_library && work_.name.starts_with("library convolve");
      const int64_t gained = calls_.references - references;
      CHECK(gained >= 0);
      // Work in pieces, or on arrays that happen to be aligned otherwise, may build another
      // program, which the context keeps. That happens once for each program, and a leak happens
      // every time.
      if (gained > (may_hold ? 1 : 0)) {
        REQUIRE_MESSAGE(++repeats < 8, "each such failure leaks " << gained << " references");
      } else {
        ++n;
        repeats = 0;
      }
    }
  }

 private:
  Array run(std::optional<Device>& device) const {
    if (!device) device = open_();
    // With nothing kept, each run makes all the calls, and none holds a reference afterwards.
    const std::unique_ptr<const void, void (*)(const void*)> cleaner(
        this, [](const void*) { compute_release_kept_memory(); });
    return work_.run({.devices = {*device}, .mode = work_.mode});
  }

  void check_cause(const Error& error, const Injection& injection) const {
    const std::string message = error.what();
    CAPTURE(message);
    if (calls_.failed_library && !contains(message, injection.words)) {
      // They drop or replace some codes, and then only the library can be named.
      CHECK((contains(message, "clFFT") || contains(message, "CLBlast")));
      return;
    }
    CHECK(contains(message, injection.words));
    if (injection.code == CL_MEM_OBJECT_ALLOCATION_FAILURE) {
      CHECK(error.status() == COMPUTE_OUT_OF_MEMORY);
      CHECK(contains(message, " bytes"));
      CHECK(!contains(message, " 0 bytes"));
    } else {
      CHECK((error.status() == COMPUTE_DEVICE_ERROR || error.status() == COMPUTE_BUILD_FAILED));
    }
  }

  // There is another way to do what these do: to copy instead of lending or pinning, to compile
  // instead of loading, and to wait once more.
  void check_absorbed(const Array& got, const Array& expected) const {
    static const std::set<std::string> dispensable{
        "clCreateBuffer", "clEnqueueMapBuffer", "clCreateProgramWithBinary",
        "clBuildProgram", "clGetProgramInfo",   "clGetDeviceInfo",
        "clFinish"};
    const bool retried = work_.retries && calls_.code == CL_MEM_OBJECT_ALLOCATION_FAILURE;
    CHECK((retried || calls_.failed_library || dispensable.contains(calls_.failed)));
    CHECK(same_bits(got, expected));
  }

  MockCalls& calls_ = mocked_calls();
  SweptWork work_;
  Opener open_;
};

Device same_handle() { return on_device().devices[0]; }

// An adopted queue has no programs yet.
Device handle_without_programs() { return adopt_queue(opencl_queue(same_handle())); }

void report_points(const std::string& what, int64_t points, int64_t least) {
  fmt::print("{} failure points: {}\n", points, what);
  CHECK_MESSAGE(points >= least, what);
}

}  // namespace

TEST_CASE("every call of every workload may fail") {
  for (const SweptWork& work : swept_work()) {
    report_points(work.name, Sweeper(work, same_handle).sweep(any_call), 10);
  }
}

TEST_CASE("a failed allocation is survived, or is a lack of memory with a size") {
  for (const SweptWork& work : swept_work()) {
    Sweeper sweeper(work, same_handle);
    int64_t points = 0;
    for (const char* only : {"clCreateBuffer", "clEnqueue", "clFinish"}) {
      points += sweeper.sweep({only, CL_MEM_OBJECT_ALLOCATION_FAILURE, "out of memory"});
    }
    report_points("memory for " + work.name, points, 4);
  }
}

TEST_CASE("so may every call that opens a device, or builds a program") {
  const std::string name = same_handle().info().name;
  const std::vector<SweptWork> all = swept_work();
  report_points("a new handle", Sweeper(all[1], [&] { return Device(name); }).sweep(any_call), 20);
  for (const SweptWork& work : all) {
    if (work.mode == Mode::library) continue;
    report_points("cached programs for " + work.name,
                  Sweeper(work, handle_without_programs).sweep(any_build), 4);
  }

  const Folder caches;
  const char* usual = std::getenv("LIBCOMPUTE_CACHE_DIR");
  const std::string restored = usual != nullptr ? usual : "";
  int count = 0;
  const auto with_empty_cache = [&] {
    setenv("LIBCOMPUTE_CACHE_DIR", caches.path(std::to_string(++count)).c_str(), 1);
    return handle_without_programs();
  };
  report_points("new programs", Sweeper(all[1], with_empty_cache).sweep(any_build), 8);
  setenv("LIBCOMPUTE_CACHE_DIR", restored.c_str(), 1);
}

TEST_CASE("a plan and its buffers outlast a failure in any call of a run") {
  const Call call = on_device();
  const Device& device = call.devices[0];
  const Array grid = random_array(COMPUTE_FLOAT32, {9, 8}, 1, 2, 1);
  const Array out(grid.dtype(), grid.shape(), Order::fortran);
  const Plan plan = plan_fill(call, grid, out);
  const std::array buffers{Buffer(device, grid.bytes()), Buffer(device, grid.bytes())};
  const auto run = [&](const Call&) {
    const Buffer whole(device, grid.memory());
    Buffer(whole, 0, grid.bytes()).copy_to(buffers[0], grid.bytes());
    buffers[1].write(grid.memory());
    plan.run(buffers);
    Array got(out.dtype(), out.shape(), out.order());
    buffers[1].read(got.memory());
    return got;
  };
  CHECK(same_bits(run(call), fill(on_reference(), grid)));
  Sweeper sweeper({.name = "plan", .run = run, .retries = false}, same_handle);
  report_points("a plan", sweeper.sweep(any_call), 50);
  report_points("memory for a plan",
                sweeper.sweep({"clEnqueue", CL_MEM_OBJECT_ALLOCATION_FAILURE, "out of memory"}),
                20);
}

TEST_CASE("a long transfer may fail in any chunk") {
  const Array words = random_array(COMPUTE_FLOAT32, {(1 << 22) + 5}, 1, 2, 1);
  const Buffer buffer(same_handle(), words.bytes());
  const auto run = [&](const Call&) {
    Array got(words.dtype(), words.shape());
    buffer.write(words.memory());
    buffer.read(got.memory());
    return got;
  };
  report_points("transfers", Sweeper({"transfers", run}, same_handle).sweep(any_call), 2);
}

TEST_CASE("a clFFT plan that silently leaves out a step is not trusted") {
  const std::vector<SweptWork> all = swept_work();
  const SweptWork& work = *std::ranges::find(all, "library convolve/same", &SweptWork::name);
  Call call = on_device();
  call.mode = Mode::library;
  const Array expected = work.run(call);
  MockCalls& calls = mocked_calls();
  // After one launch of ours, each way takes at least one for the rows and one for the columns.
  for (int64_t n = 1; n <= 4; ++n) {
    compute_release_kept_memory();
    calls = {n, CL_SUCCESS, "clEnqueueNDRangeKernel"};
    check_error(COMPUTE_CHECK_FAILED, "clFFT is wrong on this driver", [&] { work.run(call); });
    CHECK(calls.failed_library);
  }
  CHECK(same_bits(work.run(call), expected));
}

TEST_CASE("what calls keep is given back when a device runs out of memory") {
  const Call call = on_device();
  const Array grid = random_array(COMPUTE_FLOAT32, {59, 47}, 1, 2, 1);
  fill(call, grid);
  const int64_t held = mocked_calls().references;
  mocked_calls() = {0, CL_MEM_OBJECT_ALLOCATION_FAILURE, "clCreateBuffer", nullptr, false, held};
  const Buffer buffer(call.devices[0], 12345);
  CHECK(mocked_calls().failed != nullptr);
  CHECK(mocked_calls().references < held);
  CHECK(compute_release_kept_memory() == 0);
}
