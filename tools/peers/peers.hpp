// What all peers share: their command line, seeded data, the timing method of `computectl bench`,
// and output. A peer takes problems as arguments, such as "convolve-same same 4000x3000 129x129":
// a row's name, kind and shapes. It prints a line of JSON for each variant that it times.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

// CUDA, its libraries, OpenCL and VkFFT all use 0 for success.
#define CHECK(call) check_status(static_cast<int>(call), #call)

inline void require(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what + " failed");
}

inline void check_status(int status, const char* call) {
  if (status != 0) require(false, std::string(call) + " (status " + std::to_string(status) + ")");
}

using Shape = std::vector<int64_t>;

inline int64_t count_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

inline std::string shape_text(const Shape& shape) {
  std::string text;
  for (const int64_t extent : shape) text += (text.empty() ? "" : "x") + std::to_string(extent);
  return text;
}

struct Problem {
  std::string name;
  std::string kind;
  std::vector<Shape> shapes;

  explicit Problem(const std::string& text) {
    std::istringstream words(text);
    words >> name >> kind;
    for (std::string word; words >> word;) {
      std::istringstream extents(word);
      shapes.emplace_back();
      for (std::string n; std::getline(extents, n, 'x');) shapes.back().push_back(std::stoll(n));
    }
  }

  // tools/peers/compare keeps each peer's fastest variant.
  void report(const std::string& peer, const std::string& variant, double ms) const {
    std::printf("{\"name\": \"%s\", \"peer\": \"%s\", \"variant\": \"%s\", \"ms\": %.6f}\n",
                name.c_str(), peer.c_str(), variant.c_str(), ms);
    std::fflush(stdout);
  }
};

// A problem that fails leaves a note, and the rest go on.
inline int solve_each(int argc, char** argv, const std::function<void(const Problem&)>& solve) {
  int status = 0;
  for (int i = 1; i < argc; ++i) {
    try {
      solve(Problem(argv[i]));
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s: %s\n", argv[i], error.what());
      status = 1;
    }
  }
  return status;
}

// A seeded array of uniform values. Any element can be had without the others, so a device can
// fill its own memory and the host can still check results.
struct Random {
  uint32_t seed;
  float low = -1;
  float high = 1;

  ANYWHERE float operator[](int64_t index) const {
    uint64_t z = (index + (uint64_t{seed} << 48)) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 31)) * 0xbf58476d1ce4e5b9U;
    return low + (high - low) * (static_cast<int32_t>(z >> 40) * 0x1p-24F);
  }

  template <class T = float>
  std::vector<T> first(int64_t count) const {
    std::vector<T> values(count);
    for (int64_t i = 0; i < count; ++i) values[i] = (*this)[i];
    return values;
  }
};

class Stopwatch {
 public:
  double ms() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// The median time of a call over batches of about `wanted_ms`, each of which ends in `sync`.
inline double median_ms(
    const std::function<void()>& call, const std::function<void()>& sync = [] {},
    double wanted_ms = 10) {
  const auto time_batch = [&](int calls) {
    const Stopwatch watch;
    for (int i = 0; i < calls; ++i) call();
    sync();
    return watch.ms() / calls;
  };
  time_batch(1);
  const double estimate = time_batch(1);
  if (estimate > 2000) return estimate;
  const int calls = static_cast<int>(std::clamp(wanted_ms / estimate, 1.0, 500.0));
  std::vector<double> times(estimate > 200 ? 3 : 7);
  for (double& time : times) time = time_batch(calls);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}
