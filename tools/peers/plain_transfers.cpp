// Scaling host arrays by plain OpenCL: write, run, read. Its buffers and kernel are made
// beforehand, and it checks no input.
#include "opencl.hpp"

const char* source = R"(
__kernel void scale(__global const float4* blocks, __global const float* by,
                    __global const float* over, __global float4* out) {
  const size_t i = get_global_id(0);
  out[i] = by[i / 4] / over[i / 4] * blocks[i];
})";

void solve(const Problem& problem) {
  const OpenCl& cl = OpenCl::get();
  const int64_t batch = problem.shapes.at(0).back();
  const int64_t count = count_of(problem.shapes[0]);
  require(count == 16 * batch, "taking the blocks as 4x4");
  const std::vector<float> inputs[] = {Random{1}.first(count), Random{2, 1e7, 1e9}.first(batch),
                                       Random{3, 0.5, 8}.first(batch)};
  std::vector<float> out(count);
  const Memory buffers[] = {cl.allocate(count), cl.allocate(batch), cl.allocate(batch),
                            cl.allocate(count)};
  cl_program program = clCreateProgramWithSource(cl.context, 1, &source, nullptr, nullptr);
  CHECK(clBuildProgram(program, 1, &cl.device, "", nullptr, nullptr));
  cl_kernel kernel = clCreateKernel(program, "scale", nullptr);
  for (int i = 0; i < 4; ++i) {
    cl_mem memory = buffers[i].get();
    CHECK(clSetKernelArg(kernel, i, sizeof memory, &memory));
  }
  const size_t items = count / 4, group = 256;
  const double ms = median_ms([&] {
    for (int i = 0; i < 3; ++i) cl.write(buffers[i], inputs[i]);
    CHECK(
        clEnqueueNDRangeKernel(cl.queue, kernel, 1, nullptr, &items, &group, 0, nullptr, nullptr));
    cl.read(buffers[3], 0, count, out.data());
  });
  const float expected = inputs[1].back() / inputs[2].back() * inputs[0].back();
  require(std::abs(out.back() - expected) <= 1e-6 * std::abs(expected), "the scaling's check");
  problem.report("write, run, read", "", ms);
}

int main(int argc, char** argv) { return solve_each(argc, argv, solve); }
