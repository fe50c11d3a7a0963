// The field as a careful CUDA programmer writes it: sources tiled through shared memory, several
// targets per thread, the hardware's reciprocal square root, and the library's sine and cosine or,
// for the fast row, the hardware's.
#include "field.hpp"
#include "peers.cuh"

template <class Real, bool Fast, int Threads, int Targets>
__global__ void __launch_bounds__(Threads)
    field(const Real* targets, const Source<Real>* sources, int source_count, Real k, Real* out) {
  __shared__ Source<Real> tile[Threads];
  const int first = blockIdx.x * Threads * Targets + threadIdx.x;
  Real t[Targets][3], re[Targets] = {}, im[Targets] = {};
  for (int i = 0; i < Targets; ++i) {
    for (int axis = 0; axis < 3; ++axis) t[i][axis] = k * targets[3 * (first + i * Threads) + axis];
  }
  for (int begin = 0; begin < source_count; begin += Threads) {
    const Source<Real> own = sources[begin + threadIdx.x];
    tile[threadIdx.x] = {k * own.x, k * own.y, k * own.z, own.re, own.im};
    __syncthreads();
#pragma unroll 4
    for (int j = 0; j < Threads; ++j) {
      const Source<Real> s = tile[j];
#pragma unroll
      for (int i = 0; i < Targets; ++i) {
        const Real x = t[i][0] - s.x, y = t[i][1] - s.y, z = t[i][2] - s.z;
        const Real square = x * x + y * y + z * z;
        const Real inverse = rsqrt(square);
        Real sine, cosine;
        if constexpr (Fast) {
          __sincosf(square * inverse, &sine, &cosine);
        } else {
          sincos(square * inverse, &sine, &cosine);
        }
        re[i] += inverse * (s.re * sine + s.im * cosine);
        im[i] += inverse * (s.im * sine - s.re * cosine);
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < Targets; ++i) {
    out[2 * (first + i * Threads)] = re[i];
    out[2 * (first + i * Threads) + 1] = im[i];
  }
}

template <class Real, bool Fast, int Threads, int Targets>
void time_launch(const Problem& problem, const char* peer, const Scene<Real>& scene) {
  const int count = scene.target_count;
  require(count % (Threads * Targets) == 0 && scene.source_count % Threads == 0,
          "splitting the points into whole tiles");
  const DeviceArray<Real> targets(scene.targets), out(2 * count);
  const DeviceArray<Source<Real>> sources(scene.sources);
  const auto launch = [&] {
    field<Real, Fast, Threads, Targets><<<count / Threads / Targets, Threads>>>(
        targets.get(), sources.get(), scene.source_count, 1, out.get());
  };
  const double ms = median_ms(launch, synchronise);
  scene.check_last({out.at(2 * count - 2), out.at(2 * count - 1)});
  problem.report(peer, std::to_string(Threads) + " threads of " + std::to_string(Targets), ms);
}

template <class Real, bool Fast>
void time_launches(const Problem& problem, const char* peer) {
  const Scene<Real> scene(problem);
  time_launch<Real, Fast, 256, 1>(problem, peer, scene);
  time_launch<Real, Fast, 128, 2>(problem, peer, scene);
  time_launch<Real, Fast, 256, 2>(problem, peer, scene);
  time_launch<Real, Fast, 128, 4>(problem, peer, scene);
  time_launch<Real, Fast, 128, 8>(problem, peer, scene);
}

int main(int argc, char** argv) {
  return solve_each(argc, argv, [](const Problem& problem) {
    // A float32 phase would be wrong in the wide clouds.
    if (problem.name != "field" && problem.name != "field-fast")
      return time_launches<double, false>(problem, "CUDA sincos");
    if (problem.name == "field-fast") return time_launches<float, true>(problem, "CUDA __sincosf");
    time_launches<float, false>(problem, "CUDA sincosf");
  });
}
