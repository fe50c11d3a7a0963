// Circular convolution by VkFFT on OpenCL, which fuses the product into its last axis's transform.
// The result stays in VkFFT's own layout, whose lines have two spare cells.
#include "convolution.hpp"
#include "opencl.hpp"

#define VKFFT_BACKEND 3
#include <vkFFT.h>

class Application {
 public:
  explicit Application(const VkFFTConfiguration& configuration) {
    CHECK(initializeVkFFT(&application_, configuration));
  }
  Application(const Application&) = delete;
  ~Application() { deleteVkFFT(&application_); }

  void run() {
    VkFFTLaunchParams parameters{};
    parameters.commandQueue = &OpenCl::get().queue;
    CHECK(VkFFTAppend(&application_, -1, &parameters));
  }

 private:
  VkFFTApplication application_{};
};

void solve(const Problem& problem) {
  OpenCl& cl = OpenCl::get();
  const Convolution convolution(problem);
  const Box grid(convolution.grid), taps(convolution.taps);
  const int64_t pitch = grid.spectrum_pitch(), reals = grid.lines() * pitch;
  const Memory input = cl.allocate(grid.cells()), work = cl.allocate(reals),
               filter = cl.allocate(reals);
  cl.write(input, convolution.values.first(grid.cells()));
  std::vector<float> kernel(reals);
  for (int64_t i = 0; i < taps.cells(); ++i) {
    kernel[centred(i, taps, grid, pitch)] = convolution.kernel[i];
  }
  cl.write(filter, kernel);

  cl_mem input_memory = input.get(), work_memory = work.get(), filter_memory = filter.get();
  uint64_t bytes = 4 * reals, input_bytes = 4 * grid.cells();
  VkFFTConfiguration setup{};
  setup.FFTdim = convolution.grid.size();
  std::copy(convolution.grid.rbegin(), convolution.grid.rend(), setup.size);
  setup.device = &cl.device;
  setup.context = &cl.context;
  setup.performR2C = setup.normalize = 1;
  setup.bufferSize = &bytes;

  VkFFTConfiguration for_kernel = setup;
  for_kernel.kernelConvolution = for_kernel.makeForwardPlanOnly = 1;
  for_kernel.buffer = &filter_memory;
  Application transform(for_kernel);
  transform.run();

  setup.performConvolution = setup.isInputFormatted = 1;
  setup.buffer = &work_memory;
  setup.kernel = &filter_memory;
  setup.kernelSize = &bytes;
  setup.inputBuffer = &input_memory;
  setup.inputBufferSize = &input_bytes;
  setup.inputBufferStride[0] = grid.columns;
  setup.inputBufferStride[1] = grid.columns * grid.rows;
  setup.inputBufferStride[2] = grid.cells();
  Application fused(setup);
  const double ms = median_ms([&] { fused.run(); }, [&] { CHECK(clFinish(cl.queue)); });
  float first = 0, last = 0;
  cl.read(work, 0, 1, &first);
  cl.read(work, reals - pitch + grid.columns - 1, 1, &last);
  convolution.check(first, last);
  problem.report("VkFFT fused", "", ms);
}

int main(int argc, char** argv) { return solve_each(argc, argv, solve); }
