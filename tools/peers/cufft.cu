// Convolution by cuFFT: R2C, a product with the kernel's precomputed spectrum, and C2R. It tries
// replay from a CUDA graph and, where it must pad, in-place transforms and every likely size.
#include <cufft.h>

#include <cmath>

#include "peers.cuh"

struct Size {
  int rows, columns;
  size_t cells() const { return size_t(rows) * columns; }
};

// Two complex values per thread.
__global__ void multiply(float4* spectrum, const float4* filter, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float4 a = spectrum[i], b = filter[i];
  spectrum[i] = {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x, a.z * b.z - a.w * b.w,
                 a.z * b.w + a.w * b.z};
}

// Pads or crops, two cells per thread.
__global__ void resize(const float2* from, int rows, int pairs, int from_pitch, float2* to,
                       int to_pairs, int to_pitch) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  if (x >= to_pairs) return;
  to[y * to_pitch + x] = y < rows && x < pairs ? from[y * from_pitch + x] : float2{};
}

class Convolution {
 public:
  Convolution(Size grid, Size taps, Size padded, bool in_place)
      : grid_(grid),
        taps_(taps),
        padded_(padded),
        in_place_(in_place),
        pitch_(padded.columns + (in_place ? 2 : 0)),
        values_(random_values<float>(grid.cells(), -1, 1, 1)),
        kernel_(random_values<float>(taps.cells(), -1, 1, 2)),
        input_(values_),
        output_(grid.cells()),
        real_(floats()),
        spectrum_(floats()),
        filter_(floats()) {
    CHECK(cudaStreamCreate(&stream_));
    CHECK(cufftPlan2d(&forward_, padded.rows, padded.columns, CUFFT_R2C));
    CHECK(cufftPlan2d(&inverse_, padded.rows, padded.columns, CUFFT_C2R));
    CHECK(cufftSetStream(forward_, stream_));
    CHECK(cufftSetStream(inverse_, stream_));
    // The kernel is centred on cell 0, so the crop starts there.
    std::vector<float> centred(size_t(padded.rows) * pitch_);
    for (size_t i = 0; i < taps.cells(); ++i) {
      const int y = (i / taps.columns + padded.rows - (taps.rows - 1) / 2) % padded.rows;
      const int x = (i % taps.columns + padded.columns - (taps.columns - 1) / 2) % padded.columns;
      centred[size_t(y) * pitch_ + x] = kernel_[i] / padded.cells();
    }
    float* start = in_place ? filter_.get() : real_.get();
    CHECK(cudaMemcpy(start, centred.data(), centred.size() * 4, cudaMemcpyHostToDevice));
    CHECK(cufftExecR2C(forward_, start, filter_.get<cufftComplex>()));
  }

  ~Convolution() {
    cufftDestroy(forward_);
    cufftDestroy(inverse_);
    cudaStreamDestroy(stream_);
  }

  void time(const std::string& row) {
    const std::string variant = std::to_string(padded_.rows) + "x" +
                                std::to_string(padded_.columns) + (in_place_ ? ", in place" : "");
    report(row, "cuFFT", variant, median_ms([&] { run(); }));
    check();

    cudaGraph_t graph;
    cudaGraphExec_t replay;
    CHECK(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
    run();
    CHECK(cudaStreamEndCapture(stream_, &graph));
    CHECK(cudaGraphInstantiate(&replay, graph));
    report(row, "cuFFT in a graph", variant,
           median_ms([&] { CHECK(cudaGraphLaunch(replay, stream_)); }));
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
  }

 private:
  size_t floats() const { return size_t(padded_.rows) * (padded_.columns + 2); }
  bool circular() const { return padded_.cells() == grid_.cells(); }

  void copy(const float* from, int from_pitch, float* to, Size size, int to_pitch) {
    resize<<<dim3((size.columns / 2 + 255) / 256, size.rows), 256, 0, stream_>>>(
        reinterpret_cast<const float2*>(from), grid_.rows, grid_.columns / 2, from_pitch / 2,
        reinterpret_cast<float2*>(to), size.columns / 2, to_pitch / 2);
  }

  void run() {
    const bool direct = circular() && !in_place_;
    float* work = in_place_ ? spectrum_.get() : real_.get();
    if (!direct) copy(input_.get(), grid_.columns, work, padded_, pitch_);
    CHECK(cufftExecR2C(forward_, direct ? input_.get() : work, spectrum_.get<cufftComplex>()));
    const int count = floats() / 4;
    multiply<<<(count + 255) / 256, 256, 0, stream_>>>(spectrum_.get<float4>(),
                                                       filter_.get<float4>(), count);
    CHECK(cufftExecC2R(inverse_, spectrum_.get<cufftComplex>(), direct ? output_.get() : work));
    if (!direct) copy(work, pitch_, output_.get(), grid_, grid_.columns);
  }

  // The first output against a direct sum.
  void check() const {
    double sum = 0;
    for (size_t i = 0; i < taps_.cells(); ++i) {
      const int y = (taps_.rows - 1) / 2 - int(i / taps_.columns);
      const int x = (taps_.columns - 1) / 2 - int(i % taps_.columns);
      if (!circular() && (y < 0 || x < 0)) continue;
      sum += double(kernel_[i]) * values_[size_t((y + grid_.rows) % grid_.rows) * grid_.columns +
                                          (x + grid_.columns) % grid_.columns];
    }
    require(std::abs(output_.at(0) - sum) < 1e-5 * std::sqrt(taps_.cells()),
            "the convolution's check");
  }

  Size grid_, taps_, padded_;
  bool in_place_;
  int pitch_;
  std::vector<float> values_, kernel_;
  DeviceArray<float> input_, output_, real_, spectrum_, filter_;
  cudaStream_t stream_;
  cufftHandle forward_, inverse_;
};

int main() {
  for (const int side : {1024, 4096}) {
    const Size size{side, side};
    Convolution(size, size, size, false).time("convolve-" + std::to_string(side));
  }
  // `same` needs only half the kernel as padding: 4064x3064 at least.
  for (const int rows : {4096, 4116, 4200}) {
    for (const int columns : {3072, 3136, 3200}) {
      for (const bool in_place : {false, true}) {
        Convolution({4000, 3000}, {129, 129}, {rows, columns}, in_place).time("convolve-same");
      }
    }
  }
}
