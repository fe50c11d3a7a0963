// Circular convolutions fused into kernels on cuFFTDx, NVIDIA's FFT for use inside a kernel. Each
// length is compiled in, so it takes only batches of rows of 4096, and squares of 1024 and 4096.
#include <cufftdx.hpp>

#include "convolution.hpp"
#include "peers.cuh"

namespace dx = cufftdx;

template <unsigned length, unsigned values, unsigned per_block>
using Base = decltype(dx::Block() + dx::Size<length>() + dx::Precision<float>() +
                      dx::ElementsPerThread<values>() + dx::FFTsPerBlock<per_block>() +
                      dx::SM<__CUDA_ARCH_LIST__>());
template <class Of, dx::fft_direction direction>
using Complex = decltype(Of() + dx::Type<dx::fft_type::c2c>() + dx::Direction<direction>());
template <class Of, dx::fft_type type>
using Folded = decltype(Of() + dx::Type<type>() +
                        dx::RealFFTOptions<dx::complex_layout::natural, dx::real_mode::folded>());
using Value = Complex<Base<1024, 16, 1>, dx::fft_direction::forward>::value_type;

extern __shared__ __align__(16) Value workspace[];

// Forward, times the filter, and back. With `prepares` it writes the filter instead.
template <class Of, bool prepares>
__device__ void filter_line(Value* v, Value* filter, float scale) {
  using Forward = Complex<Of, dx::fft_direction::forward>;
  Forward().execute(v, workspace);
#pragma unroll
  for (unsigned i = 0; i < Forward::elements_per_thread; ++i) {
    Value& factor = filter[threadIdx.x + i * Forward::stride];
    if (prepares) factor = Value(v[i].x * scale, v[i].y * scale);
    const Value f = factor;
    v[i] = Value(v[i].x * f.x - v[i].y * f.y, v[i].x * f.y + v[i].y * f.x);
  }
  Complex<Of, dx::fft_direction::inverse>().execute(v, workspace);
}

// Two real rows are one complex transform.
template <unsigned length, unsigned values, bool prepares>
__global__ __launch_bounds__(length / values) void filter_rows(const float* __restrict__ in,
                                                               float* __restrict__ out,
                                                               Value* filter) {
  constexpr unsigned stride = length / values;
  const size_t first = size_t{blockIdx.x} * 2 * length + threadIdx.x;
  Value v[values];
#pragma unroll
  for (unsigned i = 0; i < values; ++i)
    v[i] = Value(in[first + i * stride], in[first + length + i * stride]);
  filter_line<Base<length, values, 1>, prepares>(v, filter, 1.0F / length);
#pragma unroll
  for (unsigned i = 0; i < values; ++i) {
    out[first + i * stride] = v[i].x;
    out[first + length + i * stride] = v[i].y;
  }
}

// Real rows to half spectra, or back. Pitches count pairs of floats.
template <class Fft>
__global__ __launch_bounds__(Fft::max_threads_per_block) void transform_rows(
    const float2* __restrict__ in, unsigned in_pitch, float2* __restrict__ out,
    unsigned out_pitch) {
  const size_t row = blockIdx.x * Fft::ffts_per_block + threadIdx.y;
  Value v[Fft::storage_size];
#pragma unroll
  for (unsigned i = 0, x = threadIdx.x; i < Fft::input_ept; ++i, x += Fft::stride) {
    if (x < Fft::input_length) reinterpret_cast<float2*>(v)[i] = in[row * in_pitch + x];
  }
  Fft().execute(v, workspace);
#pragma unroll
  for (unsigned i = 0, x = threadIdx.x; i < Fft::output_ept; ++i, x += Fft::stride) {
    if (x < Fft::output_length) out[row * out_pitch + x] = reinterpret_cast<float2*>(v)[i];
  }
}

// Neighbouring columns pass through shared memory, so that global memory is read in whole sectors.
template <unsigned length, unsigned values, unsigned columns, bool prepares>
__global__ __launch_bounds__(length / values * columns) void filter_columns(Value* spectra,
                                                                            unsigned pitch,
                                                                            Value* filter) {
  constexpr unsigned stride = length / values, line = length + 16 / columns;
  const unsigned thread = threadIdx.y * stride + threadIdx.x;
  spectra += size_t{thread / columns} * pitch + blockIdx.x * columns + thread % columns;
  Value* const staged = workspace + thread % columns * line + thread / columns;
  Value* const own = workspace + threadIdx.y * line + threadIdx.x;
  Value v[values];
#pragma unroll
  for (unsigned i = 0; i < values; ++i) staged[i * stride] = spectra[size_t{i} * stride * pitch];
  __syncthreads();
#pragma unroll
  for (unsigned i = 0; i < values; ++i) v[i] = own[i * stride];
  __syncthreads();
  filter_line<Base<length, values, columns>, prepares>(
      v, filter + size_t{blockIdx.x * columns + threadIdx.y} * length, 1.0F / length / length);
  __syncthreads();
#pragma unroll
  for (unsigned i = 0; i < values; ++i) own[i * stride] = v[i];
  __syncthreads();
#pragma unroll
  for (unsigned i = 0; i < values; ++i) spectra[size_t{i} * stride * pitch] = staged[i * stride];
}

// Gives what launches the kernel.
template <class Kernel>
auto launcher(Kernel kernel, dim3 threads, size_t shared_bytes) {
  CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  return [=](unsigned blocks, auto... arguments) {
    kernel<<<blocks, threads, shared_bytes>>>(arguments...);
  };
}

struct Arrays {
  const Problem& given;
  Convolution problem;
  DeviceArray<float> input, output, taps;

  explicit Arrays(const Problem& asked)
      : given(asked),
        problem(asked),
        input(count_of(problem.grid), problem.values),
        output(count_of(problem.grid)),
        taps(centred_taps()) {}

  // With a row of zeros after them.
  std::vector<float> centred_taps() const {
    const Box box(problem.taps);
    std::vector<float> placed(box.cells() + box.columns);
    for (int64_t i = 0; i < box.cells(); ++i)
      placed[centred(i, box, box, box.columns)] = problem.kernel[i];
    return placed;
  }

  void time(const std::string& variant, const std::function<void()>& call) const {
    CHECK(cudaMemset(output.get(), 0xff, count_of(problem.grid) * sizeof(float)));
    const double ms = median_ms(call, synchronise);
    problem.check(output.at(0), output.at(count_of(problem.grid) - 1));
    given.report("cuFFTDx", variant, ms);
  }
};

template <unsigned length, unsigned values>
void time_rows(const Arrays& arrays) {
  using Fft = Complex<Base<length, values, 1>, dx::fft_direction::forward>;
  const DeviceArray<Value> filter(length);
  launcher(filter_rows<length, values, true>, Fft::block_dim, Fft::shared_memory_size)(
      1, arrays.taps.get(), arrays.output.get(), filter.get());
  const auto run =
      launcher(filter_rows<length, values, false>, Fft::block_dim, Fft::shared_memory_size);
  arrays.time(std::to_string(values) + " values a thread", [&] {
    run(arrays.problem.grid[0] / 2, arrays.input.get(), arrays.output.get(), filter.get());
  });
}

template <unsigned length, unsigned rows, unsigned values, unsigned columns>
void time_square(const Arrays& arrays) {
  using ToSpectra = Folded<Base<length, 16, rows>, dx::fft_type::r2c>;
  using ToRows = Folded<Base<length, 16, rows>, dx::fft_type::c2r>;
  using Columns = Complex<Base<length, values, columns>, dx::fft_direction::forward>;
  constexpr unsigned pitch = length / 2 + 16, blocks = length / 2 / columns + 1;
  constexpr size_t bytes =
      std::max<size_t>(Columns::shared_memory_size, (length + 16) * columns * sizeof(Value));
  const DeviceArray<Value> spectra(length * pitch), filter(length * pitch);
  const auto forward =
      launcher(transform_rows<ToSpectra>, ToSpectra::block_dim, ToSpectra::shared_memory_size);
  const auto middle =
      launcher(filter_columns<length, values, columns, false>, Columns::block_dim, bytes);
  const auto back = launcher(transform_rows<ToRows>, ToRows::block_dim, ToRows::shared_memory_size);
  forward(length / rows, arrays.taps.get<float2>(), length / 2, spectra.get<float2>(), pitch);
  launcher(filter_columns<length, values, columns, true>, Columns::block_dim, bytes)(
      blocks, spectra.get(), pitch, filter.get());
  arrays.time(
      std::to_string(columns) + " columns a block, " + std::to_string(values) + " values a thread",
      [&] {
        forward(length / rows, arrays.input.get<float2>(), length / 2, spectra.get<float2>(),
                pitch);
        middle(blocks, spectra.get(), pitch, filter.get());
        back(length / rows, spectra.get<float2>(), pitch, arrays.output.get<float2>(), length / 2);
      });
}

void solve(const Problem& problem) {
  const Shape &grid = problem.shapes.at(0), &taps = problem.shapes.at(1);
  const bool is_rows =
      taps == Shape{4096} && grid.size() == 2 && grid[0] % 2 == 0 && grid[1] == 4096;
  if (!is_rows && !(grid == taps && (grid == Shape{1024, 1024} || grid == Shape{4096, 4096})))
    return;
  const Arrays arrays(problem);
  if (is_rows) {
    time_rows<4096, 8>(arrays);
    time_rows<4096, 16>(arrays);
    time_rows<4096, 32>(arrays);
  } else if (grid[0] == 1024) {
    time_square<1024, 2, 16, 4>(arrays);
    time_square<1024, 1, 16, 2>(arrays);
    time_square<1024, 2, 8, 4>(arrays);
  } else {
    time_square<4096, 1, 16, 4>(arrays);
    time_square<4096, 1, 32, 4>(arrays);
  }
}

int main(int argc, char** argv) { return solve_each(argc, argv, solve); }
