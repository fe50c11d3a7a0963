// The field as an OpenMP loop, for -O3 -march=native -ffast-math and glibc's vector sine and
// cosine.
#include "field.hpp"

// Sines and cosines have a loop each: together the compiler merges them into a scalar sincos.
template <class Real>
void add_block(const Real* t, const Real* x, const Real* y, const Real* z, const Real* w_re,
               const Real* w_im, Real* out) {
  constexpr int block = 256;
  Real r[block], inverse[block], sine[block], re = 0, im = 0;
#pragma omp simd
  for (int j = 0; j < block; ++j) {
    const Real dx = t[0] - x[j], dy = t[1] - y[j], dz = t[2] - z[j];
    const Real square = dx * dx + dy * dy + dz * dz;
    inverse[j] = 1 / std::sqrt(square);
    r[j] = square * inverse[j];
    sine[j] = std::sin(r[j]);
  }
#pragma omp simd reduction(+ : re, im)
  for (int j = 0; j < block; ++j) {
    const Real cosine = std::cos(r[j]);
    re += inverse[j] * (w_re[j] * sine[j] + w_im[j] * cosine);
    im += inverse[j] * (w_im[j] * sine[j] - w_re[j] * cosine);
  }
  out[0] += re;
  out[1] += im;
}

template <class Real>
void solve(const Problem& problem) {
  const Scene<Real> scene(problem);
  require(scene.source_count % 256 == 0, "splitting the sources into whole blocks");
  std::vector<Real> x, y, z, re, im, out(2 * scene.target_count);
  for (const Source<Real>& s : scene.sources) {
    x.push_back(s.x), y.push_back(s.y), z.push_back(s.z), re.push_back(s.re), im.push_back(s.im);
  }
  const double ms = median_ms([&] {
#pragma omp parallel for schedule(dynamic, 64)
    for (int i = 0; i < scene.target_count; ++i) {
      out[2 * i] = out[2 * i + 1] = 0;
      for (int j = 0; j < scene.source_count; j += 256) {
        add_block(&scene.targets[3 * i], &x[j], &y[j], &z[j], &re[j], &im[j], &out[2 * i]);
      }
    }
  });
  scene.check_last({out[out.size() - 2], out.back()});
  problem.report("OpenMP loop", "", ms);
}

int main(int argc, char** argv) {
  return solve_each(argc, argv, [](const Problem& problem) {
    problem.name == "field-double" ? solve<double>(problem) : solve<float>(problem);
  });
}
