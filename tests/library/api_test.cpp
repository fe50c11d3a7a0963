#include <cfenv>

#include "support/support.hpp"

using namespace tests;

namespace {

void check_status(compute_status got, compute_status expected, const std::string& words) {
  check_error(expected, words, [&] { detail::check(got); });
}

}  // namespace

TEST_CASE("structs may be older or newer than the library's") {
  const Array grid = array_of<float>({1, 3}, {1, 2, 3});
  const Array out(COMPUTE_FLOAT32, {1, 3});
  const detail::RawCall call(on_reference());
  const auto run = [&](const void* options, compute_report* report = nullptr) {
    return compute_stencil(call.get(), static_cast<const compute_stencil_options*>(options),
                           &grid.raw(), &out.raw(), report);
  };

  compute_stencil_options older{
      .size = offsetof(compute_stencil_options, has_nodata), .maximum = 1, .edge = 99};
  compute_report report{.size = offsetof(compute_report, verified_on), .numerics_revision = -7};
  REQUIRE(run(&older, &report) == COMPUTE_OK);
  CHECK(vector_of<float>(out) == std::vector<float>{2, 3, 2});
  CHECK(std::string(report.device) == "reference");
  CHECK(report.numerics_revision == -7);

  struct {
    compute_stencil_options known;
    int64_t extra;
  } newer{{.size = sizeof newer}, 0};
  CHECK(run(&newer) == COMPUTE_OK);
  newer.extra = 1;
  check_status(run(&newer), COMPUTE_UNSUPPORTED, "sets a member that libcompute");
  older.size = 0;
  check_status(run(&older), COMPUTE_INVALID_ARGUMENT, "options->size is 0");
}

TEST_CASE("null pointers and impossible arrays are errors") {
  constexpr compute_status invalid = COMPUTE_INVALID_ARGUMENT;
  compute_array out{};
  const auto describe = [&](const compute_array& grid) {
    return compute_stencil_output(nullptr, nullptr, &grid, &out);
  };
  check_status(compute_stencil_output(nullptr, nullptr, nullptr, &out), invalid, "grid is null");
  check_status(describe({}), invalid, "unknown dtype 0");
  check_status(describe({.dtype = COMPUTE_FLOAT32, .rank = 9}), invalid, "rank of grid is 9");
  check_status(describe({.dtype = COMPUTE_FLOAT32, .rank = 2, .shape = {-1, 2}}), invalid,
               "negative");
  check_status(describe({.dtype = COMPUTE_FLOAT32, .rank = 2, .shape = {INT64_MAX, INT64_MAX}}),
               invalid, "too large");
  check_refused("grid has no data", [] { stencil(on_reference(), View(COMPUTE_FLOAT32, {2, 2})); });
  check_status(compute_plan_run(nullptr, nullptr, 0), invalid, "is null");
  check_status(compute_device_finish(nullptr), invalid, "device is null");
  check_refused("5 bytes at offset 4 do not fit",
                [] { Buffer(Device("reference"), 8).write(std::array<char, 5>{}, 4); });
  check_error(COMPUTE_OUT_OF_MEMORY, "4611686018427387904 bytes",
              [] { Buffer(on_device().devices[0], int64_t{1} << 62); });
}

TEST_CASE("the caller's rounding mode and traps neither count nor change") {
  const Array grid = random_array(COMPUTE_FLOAT64, {64, 60}, 1, 2, 1);
  const Array gaps = array_of<float>({1, 3}, {1, NAN, 3});
  const ConvolveOptions circular{ConvolveShape::circular};
  const Result plain = convolve(on_device(), grid, grid, circular);
  std::fesetround(FE_UPWARD);
  feenableexcept(FE_INVALID);
  const Result rounded = convolve(on_device(), grid, grid, circular);
  const Result filled = fill(on_reference(), gaps);
  const std::pair modes(std::fegetround(), fegetexcept());
  std::fesetenv(FE_DFL_ENV);
  CHECK(modes == std::pair<int, int>(FE_UPWARD, FE_INVALID));
  CHECK(same_bits(rounded, plain));
  CHECK(same_bits(filled, gaps));
}

TEST_CASE("devices open by name, and a missing one is never replaced") {
  CHECK(std::string(Device("cpu").info().name) == "cpu:0");
  CHECK(std::string(devices().back().name) == "reference");
  CHECK(Device("auto").info().kind != COMPUTE_KIND_REFERENCE);
  check_error(COMPUTE_NO_DEVICE, "there is no device cpu:99", [] { Device("cpu:99"); });
  check_error(COMPUTE_NO_DEVICE, "no backend has that name", [] { Device("cuda:0"); });
  check_refused("'cpu:x' is not a device name", [] { Device("cpu:x"); });
  const Array grid = array_of<float>({1, 1}, {1});
  check_refused("there is no profile 'intel'", [&] { stencil(on_device("intel"), grid); });
  check_refused("stencil.rows is '0'", [&] { stencil(on_device("stencil.rows=0"), grid); });
}

TEST_CASE("kernels build from source, and outlive their device's handle") {
  const std::string source = R"(
    __kernel void reverse(__global int* data, __local int* shared, int add) {
      shared[get_local_id(0)] = data[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      data[get_global_id(0)] = shared[LAST - get_local_id(0)] + add;
    })";
  std::vector<int32_t> data{1, 2, 3, 4};
  std::optional<Device> device("cpu:0");
  const Buffer buffer(*device, data);
  const Kernel kernel(*device, source, "reverse", "-DLAST=3");
  check_error(COMPUTE_BUILD_FAILED, "LAST", [&] { Kernel(*device, source, "reverse"); });
  check_refused("no kernel named 'other'", [&] { Kernel(*device, source, "other", "-DLAST=3"); });
  device.reset();

  kernel.launch({4}, {4}, buffer, LocalMemory{16}, int32_t{10});
  buffer.read(data);
  CHECK(data == std::vector<int32_t>{14, 13, 12, 11});
  check_refused("argument 2 of the kernel reverse",
                [&] { kernel.launch({4}, {4}, buffer, LocalMemory{16}, 1.0); });
  check_refused("multiple of the local size", [&] { kernel.launch({4}, {3}); });
  check_refused("the kernel reverse takes 3 arguments, not 2",
                [&] { kernel.launch({4}, {4}, buffer, LocalMemory{16}); });
}

TEST_CASE("a described kernel refuses an argument of the wrong kind") {
  const Device device("cpu:0");
  const Buffer buffer(device, 8);
  const Kernel kernel(device, "__kernel void put(__global long* to, long n) { *to = n; }", "put",
                      COMPUTE_PLAIN_BUILD);
  check_refused("argument 0 of the kernel put, `to`, must be a buffer, not a value",
                [&] { kernel.launch({1}, {}, int64_t{6}, int64_t{6}); });
  check_refused("`to`, must be a buffer, not local memory",
                [&] { kernel.launch({1}, {}, LocalMemory{8}, int64_t{6}); });
  check_refused("`n`, must be a value, not a buffer",
                [&] { kernel.launch({1}, {}, buffer, buffer); });
}

TEST_CASE("the elements of a temporary array outlive it") {
  static_assert(
      !std::is_convertible_v<decltype(std::declval<Result>().values<float>()), std::span<float>>);
  std::weak_ptr<void> storage;
  const auto temporary = [&] {
    const auto cell = std::make_shared<float>(7);
    storage = cell;
    return Array(View(COMPUTE_FLOAT32, {1}), cell);
  };
  for (const float cell : temporary().values<float>()) CHECK((!storage.expired() && cell == 7));
  const auto bytes = temporary().memory();
  CHECK((!storage.expired() && bytes.size() == 4));
  StencilOptions options;
  options.footprint = temporary();
  CHECK(!storage.expired());
}

TEST_CASE("a kernel describes its parameters and its limits") {
  const Kernel kernel(Device("cpu:0"), R"(
    __kernel __attribute__((reqd_work_group_size(4, 2, 1)))
    void blend(__global const float4* in, __constant uint* table, __local int* spare, long n,
             __global int* out, __read_only image2d_t picture) {
      __local int own[100];
      own[n] = table[0];
      barrier(CLK_LOCAL_MEM_FENCE);
      out[0] = own[table[1]];
    })",
                      "blend", COMPUTE_PLAIN_BUILD);
  const KernelInfo info = kernel.info();
  CHECK(Shape(info.required_group, info.required_group + 3) == Shape{4, 2, 1});
  if (have_or_skip(!std::string_view(Device("cpu:0").info().driver).starts_with("6."),
                   "PoCL 6 does not tell a kernel's local memory"))
    CHECK(info.local_memory_bytes == 400);
  CHECK(info.max_group_size >= 8);
  std::string all;
  for (const ParameterInfo& p : kernel.parameters()) {
    all += fmt::format("{} {} {} {}; ", p.kind, p.is_const, p.type, p.name);
  }
  CHECK(all ==
        "1 1 float4 in; 2 1 uint table; 3 0 int spare; 0 0 long n; 1 0 int out; "
        "4 0 image2d_t picture; ");
  ParameterInfo beyond{.size = sizeof beyond};
  CHECK(compute_kernel_describe_parameter(kernel.get(), 6, &beyond) == COMPUTE_INVALID_ARGUMENT);
}

TEST_CASE("a part of a buffer shares its memory, and outlives it") {
  constexpr int64_t start = COMPUTE_PART_ALIGNMENT;
  std::optional<Buffer> whole(std::in_place, Device("cpu:0"), 2 * start);
  const Buffer part(*whole, start, 8);
  whole->write(std::vector<int32_t>{5, 6}, start);
  check_refused("multiple of 4096", [&] { Buffer(*whole, 8, 8); });
  check_refused("do not fit", [&] { Buffer(*whole, start, start + 1); });
  check_refused("itself a part", [&] { Buffer(part, 0, 4); });
  check_refused("overlap", [&] { part.copy_to(*whole, 8, 0, start + 4); });
  whole.reset();
  std::vector<int32_t> values(2);
  part.read(values);
  CHECK(values == std::vector<int32_t>{5, 6});
}
