// Convolution by cuFFT: R2C, a product with the kernel's precomputed spectrum, and C2R, or C2C
// for complex cells. Where it
// must pad, it searches the padded sizes. The best is also run in place, and from a CUDA graph.
#include <cufft.h>

#include <map>
#include <memory>

#include "convolution.hpp"
#include "peers.cuh"

// Two complex values per thread.
__global__ void multiply(float4* spectrum, const float4* filter, int64_t count) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float4 a = spectrum[i], b = filter[i];
  spectrum[i] = {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x, a.z * b.z - a.w * b.w,
                 a.z * b.w + a.w * b.z};
}

__global__ void place_taps(Random kernel, Box taps, Box padded, int parts, float* to) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < taps.cells() * parts)
    to[centred(i / parts, taps, padded, padded.columns) * parts + i % parts] =
        kernel[i] / padded.cells();
}

// A box of cells within an array whose planes have `plane_rows` lines of `pitch`.
struct Region {
  float* data;
  unsigned depth, rows, columns, plane_rows, pitch;

  Region(float* start, Box box, Box whole, int64_t line_pitch)
      : data(start),
        depth(box.depth),
        rows(box.rows),
        columns(box.columns),
        plane_rows(whole.rows),
        pitch(line_pitch) {}

  template <class Cell>
  __device__ Cell* line(unsigned z, unsigned y) const {
    return reinterpret_cast<Cell*>(data) + size_t{z * plane_rows + y} * pitch;
  }
};

constexpr int cells_per_thread = 4;

// The first half of the padding reflects the grid's end, and the second its start.
__device__ unsigned reflected(unsigned at, unsigned extent, unsigned length) {
  return at < extent
             ? at
             : min(2 * at < length + extent ? 2 * extent - 1 - at : length - 1 - at, extent - 1);
}

// Fills `to` from `from`, with zeros or reflections beyond that. All of a thread's loads precede
// its stores.
template <class Cell, bool reflects>
__global__ void resize(Region from, Region to, unsigned blocks_across) {
  const unsigned line = blockIdx.x / blocks_across * blockDim.y + threadIdx.y;
  const unsigned first = blockIdx.x % blocks_across * blockDim.x * cells_per_thread + threadIdx.x;
  const unsigned z = line / to.rows, y = line % to.rows;
  if (z >= to.depth) return;
  const bool inside = z < from.depth && y < from.rows;
  const Cell* cells = reflects ? from.line<Cell>(reflected(z, from.depth, to.depth),
                                                 reflected(y, from.rows, to.rows))
                               : from.line<Cell>(z, y);
  Cell values[cells_per_thread];
#pragma unroll
  for (int i = 0; i < cells_per_thread; ++i) {
    const unsigned x = first + i * blockDim.x;
    values[i] = reflects                     ? cells[reflected(x, from.columns, to.columns)]
                : inside && x < from.columns ? cells[x]
                                             : Cell{};
  }
#pragma unroll
  for (int i = 0; i < cells_per_thread; ++i) {
    const unsigned x = first + i * blockDim.x;
    if (x < to.columns) to.line<Cell>(z, y)[x] = values[i];
  }
}

class FftPlan {
 public:
  FftPlan(const Shape& shape, cufftType type, int direction, cudaStream_t stream)
      : type_(type), direction_(direction) {
    std::vector<int> lengths(shape.begin(), shape.end());
    CHECK(cufftPlanMany(&handle_, lengths.size(), lengths.data(), nullptr, 1, 0, nullptr, 1, 0,
                        type, 1));
    CHECK(cufftSetStream(handle_, stream));
  }
  FftPlan(const FftPlan&) = delete;
  ~FftPlan() { cufftDestroy(handle_); }
  void run(float* in, float* out) const {
    auto *from = reinterpret_cast<cufftComplex*>(in), *to = reinterpret_cast<cufftComplex*>(out);
    CHECK(type_ == CUFFT_R2C   ? cufftExecR2C(handle_, in, to)
          : type_ == CUFFT_C2R ? cufftExecC2R(handle_, from, out)
                               : cufftExecC2C(handle_, from, to, direction_));
  }

 private:
  cufftType type_;
  int direction_;
  cufftHandle handle_;
};

// What all padded sizes of one problem share.
struct Arrays {
  Convolution problem;
  DeviceArray<float> input, output;
  cudaStream_t stream;

  Arrays(const Problem& given, cudaStream_t own)
      : problem(given),
        input(count_of(problem.grid) * problem.parts, problem.values),
        output(count_of(problem.grid) * problem.parts),
        stream(own) {}
};

class Route {
 public:
  Route(const Arrays& arrays, const Shape& padded)
      : arrays_(arrays),
        shape_(padded),
        grid_(arrays.problem.grid),
        padded_(padded),
        parts_(arrays.problem.parts),
        // Of the spectrum, counted in the grid's cells.
        pitch_(parts_ == 2 ? padded_.columns : padded_.spectrum_pitch()),
        quads_(blocks_for(padded_.lines() * pitch_ * parts_, 4)),
        before_(padded_.cells() * parts_),
        after_(padded_.cells() * parts_),
        spectrum_(4 * quads_),
        filter_(4 * quads_),
        forward_(padded, parts_ == 2 ? CUFFT_C2C : CUFFT_R2C, CUFFT_FORWARD, arrays.stream),
        inverse_(padded, parts_ == 2 ? CUFFT_C2C : CUFFT_C2R, CUFFT_INVERSE, arrays.stream) {
    const Box taps(arrays.problem.taps);
    place_taps<<<blocks_for(taps.cells() * parts_, 256), 256>>>(arrays.problem.kernel, taps,
                                                                padded_, parts_, after_.get());
    synchronise();
    forward_.run(after_.get(), filter_.get());
    synchronise();
  }

  const Shape& shape() const { return shape_; }

  double time(bool in_place, double batch_ms) const {
    return checked_ms([&] { run(in_place); }, batch_ms);
  }

  double time_in_graph(bool in_place) const {
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    CHECK(cudaStreamBeginCapture(arrays_.stream, cudaStreamCaptureModeRelaxed));
    run(in_place);
    CHECK(cudaStreamEndCapture(arrays_.stream, &graph));
    CHECK(cudaGraphInstantiate(&replay, graph));
    const double ms = checked_ms([&] { CHECK(cudaGraphLaunch(replay, arrays_.stream)); }, 10);
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
    return ms;
  }

 private:
  double checked_ms(const std::function<void()>& call, double batch_ms) const {
    CHECK(cudaMemset(arrays_.output.get(), 0xff, grid_.cells() * parts_ * sizeof(float)));
    synchronise();
    const double ms = median_ms(call, synchronise, batch_ms);
    arrays_.problem.check(arrays_.output.at(0), arrays_.output.at((grid_.cells() - 1) * parts_));
    return ms;
  }

  void copy(Region from, Region to, bool reflects = false) const {
    const auto kernel = parts_ == 2 ? (reflects ? resize<float2, true> : resize<float2, false>)
                                    : (reflects ? resize<float, true> : resize<float, false>);
    const unsigned width = to.columns > 2048 ? 256 : to.columns > 512 ? 64 : 32;
    const unsigned across = blocks_for(to.columns, width * cells_per_thread);
    const unsigned down = blocks_for(int64_t{to.depth} * to.rows, 256 / width);
    kernel<<<across * down, dim3(width, 256 / width), 0, arrays_.stream>>>(from, to, across);
  }

  // Out of place, the padding's zeros stay from run to run.
  void run(bool in_place) const {
    const bool direct = arrays_.problem.circular, reflects = arrays_.problem.reflects;
    const int64_t pitch = in_place ? pitch_ : padded_.columns;
    float* before = direct ? arrays_.input.get() : (in_place ? spectrum_ : before_).get();
    float* after = direct ? arrays_.output.get() : (in_place ? spectrum_ : after_).get();
    if (!direct) {
      copy({arrays_.input.get(), grid_, grid_, grid_.columns},
           {before, in_place || reflects ? padded_ : grid_, padded_, pitch}, reflects);
    }
    forward_.run(before, spectrum_.get());
    multiply<<<blocks_for(quads_, 256), 256, 0, arrays_.stream>>>(spectrum_.get<float4>(),
                                                                  filter_.get<float4>(), quads_);
    inverse_.run(spectrum_.get(), after);
    if (!direct) {
      copy({after, grid_, padded_, pitch}, {arrays_.output.get(), grid_, grid_, grid_.columns});
    }
  }

  const Arrays& arrays_;
  Shape shape_;
  Box grid_, padded_;
  int parts_;
  int64_t pitch_, quads_;
  DeviceArray<float> before_, after_, spectrum_, filter_;
  FftPlan forward_, inverse_;
};

// Times the likely shapes, then mixes their lengths one axis at a time, while time lasts.
class Search {
 public:
  explicit Search(const Arrays& arrays) : arrays_(arrays) {
    const std::vector<Shape> likely = arrays.problem.paddings();
    for (const Shape& shape : likely) consider(shape);
    for (size_t axis = 0; best && axis < likely[0].size(); ++axis) {
      for (const Shape& other : likely) {
        Shape mixed = best->shape();
        mixed[axis] = other[axis];
        consider(mixed);
      }
    }
    require(best != nullptr, "every padded size");
  }

  std::unique_ptr<Route> best;
  std::map<Shape, double> times;

 private:
  void consider(const Shape& shape) {
    constexpr double budget_ms = 500;
    constexpr size_t fewest = 4;
    if (times.count(shape) != 0 || (times.size() >= fewest && watch_.ms() > budget_ms)) return;
    times[shape] = INFINITY;
    try {
      auto route = std::make_unique<Route>(arrays_, shape);
      times[shape] = route->time(false, 0.5);
      if (!best || times[shape] < times[best->shape()]) best = std::move(route);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "at %s: %s\n", shape_text(shape).c_str(), error.what());
    }
  }

  const Arrays& arrays_;
  Stopwatch watch_;
};

void solve(const Problem& problem) {
  // One for each problem, so that a failed capture spoils no other.
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const Arrays arrays(problem, stream);
  const Search search(arrays);
  const Route& route = *search.best;
  std::string variant;
  if (!arrays.problem.circular) {
    variant = shape_text(route.shape()) + ", best of " + std::to_string(search.times.size());
  }
  const double ms = route.time(false, 10);
  problem.report("cuFFT", variant, ms);
  const bool in_place = !arrays.problem.circular && route.time(true, 1) < ms;
  if (in_place) problem.report("cuFFT", variant += ", in place", route.time(true, 10));
  problem.report("cuFFT in a graph", variant, route.time_in_graph(in_place));
}

int main(int argc, char** argv) { return solve_each(argc, argv, solve); }
