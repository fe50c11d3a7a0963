// The field as a careful CUDA programmer writes it: sources tiled through shared memory, several
// targets per thread, the hardware's reciprocal square root, and the library's sine and cosine.
#include <complex>

#include "peers.cuh"

constexpr int target_count = 1 << 20;
constexpr int source_count = 1 << 14;

template <class Real>
struct alignas(16) Source {
  Real x, y, z, re, im;
};

template <class Real, int Threads, int Targets>
__global__ void __launch_bounds__(Threads)
    field(const Real* targets, const Source<Real>* sources, Real k, Real* out) {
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
        sincos(square * inverse, &sine, &cosine);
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

template <class Real>
class Scene {
 public:
  // The targets are 20/k away: at 1e4/k a float32 phase would be too wrong to check.
  Scene() : targets_(random_values<Real>(3 * target_count, 20, 30, 1)) {
    const auto v = random_values<Real>(5 * source_count, -1, 1, 2);
    for (size_t i = 0; i < v.size(); i += 5) {
      sources_.push_back({5 * v[i], 5 * v[i + 1], 5 * v[i + 2], v[i + 3], v[i + 4]});
    }
  }

  template <int Threads, int Targets>
  void time(const char* row, const char* peer) const {
    const DeviceArray<Real> targets(targets_), out(2 * target_count);
    const DeviceArray<Source<Real>> sources(sources_);
    const double ms = median_ms([&] {
      field<Real, Threads, Targets><<<target_count / Threads / Targets, Threads>>>(
          targets.get(), sources.get(), 1, out.get());
    });
    const std::complex<double> got(out.at(2 * target_count - 2), out.at(2 * target_count - 1));
    require(std::abs(got - last_value()) < 1e-3 * std::abs(got), "the field's check");
    report(row, peer, std::to_string(Threads) + " threads of " + std::to_string(Targets), ms);
  }

  void sweep(const char* row, const char* peer) const {
    time<256, 1>(row, peer);
    time<128, 2>(row, peer);
    time<256, 2>(row, peer);
    time<128, 4>(row, peer);
    time<128, 8>(row, peer);
  }

 private:
  std::complex<double> last_value() const {
    const Real* t = &targets_[3 * (target_count - 1)];
    std::complex<double> sum;
    for (const Source<Real>& s : sources_) {
      const std::complex<double> phase(0, std::hypot(t[0] - s.x, t[1] - s.y, t[2] - s.z));
      sum += std::complex<double>(s.re, s.im) * std::exp(phase) / phase;
    }
    return sum;
  }

  std::vector<Real> targets_;
  std::vector<Source<Real>> sources_;
};

int main() {
  Scene<float>().sweep("field", "CUDA sincosf");
  Scene<double>().sweep("field-double", "CUDA sincos");
}
