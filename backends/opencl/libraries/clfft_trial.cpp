// Noise goes forward and back, and every cell must return. Two faults could undo each other, so a
// few frequencies are also summed on the host.
#include <fmt/ranges.h>

#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "opencl/libraries/clfft.hpp"

namespace libcompute::opencl {
namespace {

// Multiples of 2^-23 from -1 to 1, which both precisions hold exactly.
double noise_at(uint64_t cell) {
  uint64_t mixed = (cell + 1) * 0x9e3779b97f4a7c15U;
  mixed = (mixed ^ (mixed >> 31)) * 0xbf58476d1ce4e5b9U;
  return static_cast<double>(static_cast<int64_t>(mixed) >> 40) * 0x1p-23;
}

// The turns that frequency k has made by cell n, less whole ones.
double turns_of(int64_t k, int64_t n, int64_t length) {
  return static_cast<double>(k * n % length) / static_cast<double>(length);
}

// The noise's transform at one frequency, by its definition.
std::complex<double> noise_spectrum(std::span<const int64_t> shape,
                                    std::span<const int64_t> frequency, int64_t cells) {
  const auto wave = [](double turns) { return std::polar(1.0, -2 * std::numbers::pi * turns); };
  const int64_t width = shape.back();
  // A run along a row takes its waves from a table, and is then turned as a whole.
  std::vector<std::complex<double>> waves(std::min<int64_t>(width, 1024));
  for (int64_t x = 0; x < std::ssize(waves); ++x)
    waves[x] = wave(turns_of(frequency.back(), x, width));
  std::complex<long double> total = 0;
  for (int64_t first = 0; first < cells;) {
    const int64_t count = std::min(std::ssize(waves), width - first % width);
    std::complex<double> run = 0;
    for (int64_t x = 0; x < count; ++x) run += waves[x] * noise_at(first + x);
    double turns = 0;
    for (int64_t axis = std::ssize(shape) - 1, rest = first; axis >= 0; rest /= shape[axis--]) {
      turns += turns_of(frequency[axis], rest % shape[axis], shape[axis]);
    }
    total += run * wave(turns);
    first += count;
  }
  return std::complex<double>(total);
}

template <class Value>
class TransformTrial {
 public:
  TransformTrial(OpenClQueue& queue, std::span<const int64_t> shape)
      : queue_(queue),
        shape_(shape),
        cells_(std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies())),
        piece_(std::min<int64_t>(cells_, 1 << 22)) {}

  void write_noise(const Memory& grid) {
    for (int64_t first = 0; first < cells_; first += std::ssize(piece_)) {
      const int64_t count = std::min(std::ssize(piece_), cells_ - first);
      for (int64_t i = 0; i < count; ++i) {
        const double value = noise_at(first + i);
        piece_[i] = static_cast<Value>(value);
        energy_ += value * value;
      }
      queue_.write(grid, first * sizeof(Value), piece_.data(), count * sizeof(Value));
    }
  }

  void check_spectrum(const Memory& spectrum) const {
    for (const int64_t seventh : {1, 3}) {
      std::vector<int64_t> frequency;
      int64_t index = 0;
      for (const int64_t& length : shape_) {
        const int64_t stored = &length == &shape_.back() ? length / 2 + 1 : length;
        frequency.push_back((stored * seventh / 7 + 1) % stored);
        index = index * stored + frequency.back();
      }
      std::complex<Value> got;
      queue_.read(spectrum, index * sizeof got, &got, sizeof got);
      const double error =
          std::abs(std::complex<double>(got) - noise_spectrum(shape_, frequency, cells_));
      require(error / std::sqrt(energy_ * static_cast<double>(cells_)), 1, "to a spectrum");
    }
  }

  void check_return(const Memory& grid) {
    double errors = 0;
    for (int64_t first = 0; first < cells_; first += std::ssize(piece_)) {
      const int64_t count = std::min(std::ssize(piece_), cells_ - first);
      queue_.read(grid, first * sizeof(Value), piece_.data(), count * sizeof(Value));
      for (int64_t i = 0; i < count; ++i) {
        const double error = piece_[i] / static_cast<double>(cells_) - noise_at(first + i);
        errors += error * error;
      }
    }
    require(std::sqrt(errors / energy_), 2, "there and back");
  }

 private:
  // Relative to a transform's norm, each of its log2(cells) levels adds at most 4 sqrt(2) unit
  // roundoffs in its butterflies, and about 2 for its twiddles.
  void require(double error, int transforms, const char* way) const {
    constexpr double unit = std::numeric_limits<Value>::epsilon() / 2;
    const double bound = transforms * 8 * unit * std::log2(static_cast<double>(cells_));
    if (error <= bound) return;
    fail(COMPUTE_CHECK_FAILED,
         "clFFT is wrong on this driver: taking a known {} grid {} left a relative error of "
         "{:.1e}, where rounding explains {:.1e}; use the reproducible mode",
         fmt::join(shape_, "x"), way, error, bound);
  }

  OpenClQueue& queue_;
  std::span<const int64_t> shape_;
  int64_t cells_;
  std::vector<Value> piece_;
  double energy_ = 0;
};

}  // namespace

void try_transforms(OpenClQueue& queue, const TransformPair& pair, const Memory& grid,
                    const Memory& spectrum) {
  const auto run = [&](auto trial) {
    trial.write_noise(grid);
    pair.forward.run(grid, spectrum);
    trial.check_spectrum(spectrum);
    pair.backward.run(spectrum, grid);
    trial.check_return(grid);
  };
  pair.is_double ? run(TransformTrial<double>(queue, pair.shape))
                 : run(TransformTrial<float>(queue, pair.shape));
}

}  // namespace libcompute::opencl
