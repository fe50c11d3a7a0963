#include <boost/compute/command_queue.hpp>
#include <boost/compute/user_event.hpp>
#include <libcompute/opencl.hpp>

#include "support/support.hpp"

using namespace tests;
namespace bc = boost::compute;

namespace {

// An application with a context of its own, on the device under test.
struct Application {
  bc::device hardware = bc::command_queue(opencl_queue(on_device().devices[0])).get_device();
  bc::context context{hardware};
  bc::command_queue queue{context, hardware};
  Device device = adopt_queue(queue.get());
  Call call{.devices = {device}};

  bc::buffer upload(const Array& array, cl_mem_flags flags = CL_MEM_READ_WRITE) const {
    return {context, array.memory().size(), flags | CL_MEM_COPY_HOST_PTR, array.memory().data()};
  }

  Array download(const bc::buffer& buffer, const View& like) {
    Array array(like.dtype(), like.shape());
    queue.enqueue_read_buffer(buffer, 0, array.bytes(), array.memory().data());
    return array;
  }

  [[nodiscard]] Buffer adopt(const bc::buffer& buffer) const {
    return adopt_buffer(device, buffer.get());
  }

  Array run(const Plan& plan, const std::vector<Array>& inputs, const Array& like) {
    std::vector<Buffer> buffers;
    buffers.reserve(inputs.size() + 1);
    for (const Array& input : inputs) buffers.push_back(adopt(upload(input, CL_MEM_READ_ONLY)));
    const bc::buffer out(context, like.bytes());
    buffers.push_back(adopt(out));
    plan.run(buffers);
    return download(out, like);
  }
};

Array unit_floats(const Shape& shape, unsigned seed) {
  return random_array(COMPUTE_FLOAT32, shape, 1, 2, seed);
}

cl_uint references(const bc::buffer& buffer) {
  return buffer.get_info<cl_uint>(CL_MEM_REFERENCE_COUNT);
}

}  // namespace

TEST_CASE_FIXTURE(Application, "every workload gives its usual bits on an application's buffers") {
  CHECK(std::string(device.info().name) == on_device().devices[0].info().name);
  const Array grid = unit_floats({59, 47}, 1);
  const Array by = unit_floats({47}, 2);
  const Array kernel = unit_floats({6, 7}, 3);
  const Array points = unit_floats({47, 3}, 4);
  const ConvolveOptions by_fft{.method = ConvolveMethod::fft};
  CHECK(same_bits(run(plan_stencil(call, grid, grid), {grid}, grid), stencil(on_device(), grid)));
  CHECK(same_bits(run(plan_fill(call, grid, grid), {grid}, grid), fill(on_device(), grid)));
  CHECK(same_bits(run(plan_convolve(call, grid, kernel, grid, by_fft), {grid}, grid),
                  convolve(on_device(), grid, kernel, by_fft)));
  const Result waves = field(on_device(), points, points, by, {3});
  CHECK(same_bits(
      run(plan_field(call, points, points, by, waves, {3}), {points, points, by}, waves), waves));
  const Result scaled = scale(on_device(), grid, by, by);
  CHECK(same_bits(scale(call, grid, by, by), scaled));
  for (const Mode mode : {Mode::reproducible, Mode::library}) {
    call.mode = mode;
    CHECK(same_bits(run(plan_scale(call, grid, by, by, grid), {grid, by, by}, grid), scaled));
  }
}

TEST_CASE_FIXTURE(Application, "a plan runs in order with the application's commands") {
  const Array zeros = array_of<float>({1, 4}, {0, 0, 0, 0});
  const bc::buffer a = upload(zeros);
  const bc::buffer b = upload(zeros);
  bc::kernel count =
      bc::program::build_with_source(
          "__kernel void count(__global float* x) { x[get_global_id(0)] += 1; }", context)
          .create_kernel("count");
  count.set_arg(0, a);
  const Plan plan = plan_stencil(call, zeros, zeros);
  // Nothing can start before this event, so a run that waited would never return.
  bc::user_event gate(context);
  queue.enqueue_barrier(bc::wait_list(gate));
  for (int pass = 0; pass < 20; ++pass) {
    queue.enqueue_1d_range_kernel(count, 0, 4, 4);
    plan.run({adopt(a), adopt(b)});
    queue.enqueue_copy_buffer(b, a, 0, 0, a.size());
  }
  gate.set_status(CL_COMPLETE);
  CHECK(vector_of<float>(download(a, zeros)) == std::vector<float>(4, 20));
}

TEST_CASE_FIXTURE(Application, "sizes, access and overlap are those of the real buffers") {
  const View grid(COMPUTE_FLOAT32, {64, 32});
  const size_t bytes = grid.bytes();
  const Plan plan = plan_stencil(call, grid, grid);
  bc::buffer whole(context, 2 * bytes);
  const auto part = [&](size_t offset) { return adopt(whole.create_subbuffer(0, offset, bytes)); };
  const auto refused = [&](const std::string& words, const Buffer& in, const Buffer& out) {
    check_refused(words, [&] { plan.run({in, out}); });
  };
  refused("out spans bytes 0 to 8192 of a buffer of 8191", part(0), adopt({context, bytes - 1}));
  refused("out is read-only", part(0), adopt({context, bytes, CL_MEM_READ_ONLY}));
  refused("out overlaps grid", adopt(whole), adopt(whole));
  refused("out overlaps grid", adopt(whole), part(bytes / 2));
  refused("out overlaps grid", part(bytes), part(bytes / 2));
  const Buffer ours(device, 2 * grid.bytes());
  refused("out overlaps grid", ours, adopt_buffer(device, opencl_memory(ours)));
  refused("out overlaps grid", ours, Buffer(ours, grid.bytes() / 2, grid.bytes()));
  refused("another device handle", part(0), Buffer(on_device().devices[0], grid.bytes()));
  check_refused("overlap", [&] { adopt(whole).copy_to(part(bytes), 8, grid.bytes() + 4); });

  const Array cells = unit_floats(grid.shape(), 1);
  const Array lowest(COMPUTE_FLOAT32, grid.shape());
  const std::array halves{part(0), part(bytes)};
  halves[0].write(cells.memory());
  plan.run(halves);
  halves[1].read(lowest.memory());
  CHECK(same_bits(lowest, stencil(on_reference(), cells)));
}

TEST_CASE_FIXTURE(Application, "objects that cannot serve are refused by name") {
  check_refused("queue is null", [] { adopt_queue(nullptr); });
  check_refused("memory is null", [&] { adopt_buffer(device, nullptr); });
  check_refused("out of order", [&] {
    adopt_queue(bc::command_queue(context, hardware, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE).get());
  });
  check_refused("another OpenCL context", [&] { (void)adopt({bc::context(hardware), 8}); });
  check_refused("CL_MEM_WRITE_ONLY", [&] { (void)adopt({context, 8, CL_MEM_WRITE_ONLY}); });
  check_refused("an image", [&] {
    adopt_buffer(device, bc::image2d(context, 2, 2, bc::image_format(CL_RGBA, CL_FLOAT)).get());
  });
  check_error(COMPUTE_UNSUPPORTED, "reference is not an OpenCL device",
              [] { opencl_queue(Device("reference")); });
  if (device.info().shares_host_memory == 0) return;
  alignas(128) std::array<float, 8> host{};
  check_refused("no multiple of 128", [&] {
    (void)adopt({context, 16, CL_MEM_USE_HOST_PTR, &host[1]});
  });
}

TEST_CASE_FIXTURE(Application, "adopting takes one reference, and gives it back") {
  const auto queue_references = [&] { return queue.get_info<cl_uint>(CL_QUEUE_REFERENCE_COUNT); };
  const bc::buffer memory(context, 8);
  const cl_uint before = queue_references();
  {
    const Buffer buffer = adopt_buffer(adopt_queue(queue.get()), memory.get());
    CHECK(opencl_memory(buffer) == memory.get());
    CHECK(references(memory) == 2);
    CHECK(queue_references() == before + 1);
  }
  CHECK(references(memory) == 1);
  CHECK(queue_references() == before);
  CHECK(opencl_queue(device) == queue.get());
}

TEST_CASE("a queue may be on a sub-device, which need not be its context's first") {
  const bc::device cpu = bc::command_queue(opencl_queue(Device("cpu"))).get_device();
  const std::vector<bc::device> parts = cpu.partition_equally(1);
  const bc::command_queue queue(bc::context(parts), parts.back());
  const Device device = adopt_queue(queue.get());
  CHECK(std::string(device.info().name) == "cpu:0");
  const Array grid = unit_floats({59, 47}, 1);
  CHECK(same_bits(stencil({.devices = {device}}, grid), stencil(on_reference(), grid)));
}
