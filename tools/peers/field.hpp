// The problem that the field's peers solve, with k = 1.
#pragma once

#include <complex>

#include "peers.hpp"

template <class Real>
struct alignas(16) Source {
  Real x, y, z, re, im;
};

template <class Real>
struct Scene {
  int target_count;
  int source_count;
  std::vector<Real> targets;
  std::vector<Source<Real>> sources;

  // The counts are rounded down to whole tiles.
  // The targets are always 20/k away: at 1e4/k a float32 phase would be too wrong to check.
  explicit Scene(const Problem& problem)
      : target_count(problem.shapes.at(0)[0] / 1024 * 1024),
        source_count(problem.shapes.at(1)[0] / 1024 * 1024),
        targets(Random{1, 20, 30}.first<Real>(3 * int64_t{target_count})) {
    const Random v{2};
    for (int64_t i = 0; i < 5 * int64_t{source_count}; i += 5) {
      sources.push_back({5 * v[i], 5 * v[i + 1], 5 * v[i + 2], v[i + 3], v[i + 4]});
    }
  }

  void check_last(std::complex<double> got) const {
    const Real* t = &targets[targets.size() - 3];
    std::complex<double> sum;
    for (const Source<Real>& s : sources) {
      const std::complex<double> phase(0, std::hypot(t[0] - s.x, t[1] - s.y, t[2] - s.z));
      sum += std::complex<double>(s.re, s.im) * std::exp(phase) / phase;
    }
    // A typical sum is that of a random walk whose steps are about 1/50.
    require(std::abs(got - sum) < 1e-3 * std::sqrt(source_count) / 50, "the field's check");
  }
};
